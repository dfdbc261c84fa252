//! A file that one run made must not answer for other code, or for another seed.

use super::{assert_changed, commit, disk, project, run_with, shell};
use crate::project::{Project, Ran};

const CACHES: &str = "test -e cache/x || { mkdir -p cache; cat data/x > cache/x; }; cat cache/x";
const REFUSAL: &str = "it read what another run made (X001 seed 1 on cpu)";

#[test]
fn only_the_same_cell_trusts_it_and_takes_over_the_inputs_that_it_skipped() {
    let project = project(CACHES);
    project.run("run X001").exits(0);
    project
        .run("run X001 --seed 2")
        .exits(3)
        .prints(REFUSAL)
        .prints(": cache/;")
        .prints("`downloads`");
    let first = project.files("results/X001").into_iter().find(|it| it.contains("seed1")).unwrap();
    project.run("run X001").exits(0);
    project.run(&format!("retract {first} --reason 'only the rerun is to count'")).exits(0);
    assert_changed(&project, &[]);
    project.write("data/x", "2");
    assert_changed(&project, &["data/x"]);
    project.run("run X001").exits(3).prints(REFUSAL);
    shell(&project, "rm -r cache");
    project.run("run X001").exits(0);
}

#[test]
fn it_is_refused_in_a_copy_of_the_project_and_outside_it() {
    let project = project(CACHES);
    project.run("run X001").exits(0);
    shell(&project, "cp -r . ../copy");
    project.run("--root ../copy run X001 --seed 2").exits(3).prints(REFUSAL);

    let project = self::project("cd \"$CACHE\"; test -e y || echo $PROOF_SEED > y; cat y");
    let cache = disk(&project, "cache");
    run_with(&project, "sweep --seeds 1,2 --jobs 1", &[("CACHE", &cache)])
        .exits(3)
        .prints("$CACHE/y");
}

#[test]
fn it_is_refused_while_its_maker_runs_and_after_that_was_killed() {
    let project = project("test -e y || { echo 1 > y; echo $$ > ready; sleep 60; }; cat y");
    let mut runner = project.spawn(&mut project.command("run X001"));
    project.pid("ready");
    project.run("run X001 --seed 2").exits(3).prints(REFUSAL);
    runner.kill().unwrap();
    drop(Ran::from(runner.wait_with_output().unwrap()));
    project.run("run X001").exits(3).prints(REFUSAL);
}

#[test]
fn a_download_a_tracked_file_and_an_edited_one_are_plain_data() {
    let cures: [fn(&Project); 3] = [
        |it| it.append("registry.toml", "downloads = ['cache']\n"),
        commit,
        |it| it.write("cache/x", "mine"),
    ];
    for cure in cures {
        let project = project(CACHES);
        project.run("run X001 --seed 2").exits(0);
        cure(&project);
        project.run("run X001").exits(0);
        project.write("cache/x", "other");
        assert_changed(&project, &["cache/x"]);
    }
}

#[test]
fn downloads_count_for_the_run_that_fetched_them_and_are_unchecked_where_they_are_absent() {
    let project = project(CACHES);
    project.append("registry.toml", "downloads = ['cache']\n");
    project.run("sweep --seeds 1,2 --jobs 1").exits(0);
    project.write("cache/x", "other");
    assert_changed(&project, &["cache/x"]);
    shell(&project, "rm -r cache");
    project.run("gate --seeds 1,2").exits(0).prints("unchecked: cache");
}

#[test]
fn a_sweep_whose_seeds_all_give_the_same_values_offers_no_interval() {
    let project = project("");
    project
        .run("sweep --seeds 1,2,3")
        .exits(0)
        .prints("every seed gave the same values")
        .omits("0.29 to");
    assert!(project.run("gate --seeds 1,2,3 --json").json()["groups"][0]["interval"].is_null());
    let project = self::project("SCORE=$PROOF_SEED");
    project.run("sweep --seeds 1,2,3").exits(0).prints("0.29 to 1.00").omits("same values");
}
