//! Which records a revision stands for.

use std::fs;

use super::{changes, commit, run_git, scoring, sweep};
use crate::project::{Project, score};

#[test]
fn a_revision_stands_for_the_records_that_were_current_there() {
    let project = Project::with_script("");
    sweep(&project, &scoring(727));
    // Newer records of an experiment that was then undone.
    sweep(&project, &scoring(605));
    project.write("X001.sh", scoring(727));
    let first = commit(&project);
    sweep(&project, &scoring(605));
    project.run("prune").exits(0);
    let status = run_git(&project, "status --porcelain");

    project.run("regress --baseline HEAD").exits(1).prints(&format!("HEAD ({first:.12})"));
    assert_eq!(run_git(&project, "status --porcelain"), status);
    assert_eq!(fs::read_dir(project.temporary()).unwrap().count(), 0);

    commit(&project);
    assert_eq!(changes(&project, "--baseline HEAD", 0)[0]["verdict"], "identical");
    assert_eq!(changes(&project, "--baseline HEAD~1", 1)[0]["pairs"], 5);
    project.add_proof("X002", &score("1"));
    project.run("regress --baseline HEAD").exits(0).prints("it was not in the registry");

    fs::create_dir(project.path("HEAD~1")).unwrap();
    project.run("regress --baseline HEAD~1").exits(2).notes("both a folder and a revision");
    for odd in ["^HEAD", "--all", "HEAD:X001.sh", ""] {
        project.run(&format!("regress --baseline='{odd}'")).exits(2);
    }
}

#[test]
fn records_and_data_that_git_ignores_are_taken_from_today() {
    let project = Project::empty();
    project.write(".gitignore", "results/\ndata/\n");
    commit(&project);
    project.write("ml/registry.toml", format!("schema = 1\n{}", crate::project::entry("X001")));
    project.replace("ml/registry.toml", "sources = [", "sources = [\"../data/*.csv\", ");
    project.write("data/train.csv", "1\n");
    for level in [727, 605] {
        commit(&project);
        project.write("ml/X001.sh", scoring(level));
        project.run("--root ml sweep --seeds 1..=5").exits(0);
    }
    assert_eq!(changes(&project, "--root ml --baseline HEAD", 1)[0]["verdict"], "worse");
    project.run("--root ml regress --baseline HEAD~2").exits(2).notes("no registry.toml");
    assert_eq!(project.read("data/train.csv"), "1\n");
}

#[test]
fn todays_records_do_not_stand_in_for_those_of_other_data() {
    let project = Project::with_script("");
    project.replace("registry.toml", "sources = [", "sources = [\"level\", ");
    project.write(".gitignore", "level\n");
    project.write("level", "0.9");
    sweep(&project, &score("$(cat level)"));
    commit(&project);
    project.write("level", "0.6");
    project.run("sweep --seeds 1..=5").exits(0);
    project
        .run("regress --baseline HEAD")
        .exits(3)
        .prints("its records were stale (level changed)");
}

#[test]
fn a_rerun_of_the_same_code_is_compared_and_a_retracted_record_is_not() {
    let project = Project::with_script("");
    project.write("level", "0.9");
    sweep(&project, &score("$(cat level)"));
    commit(&project);
    let first = project.files("results/X001").remove(0);
    project.write("level", "0.6");
    project.run("sweep --seeds 1..=5 --force").exits(0);
    let change = &changes(&project, "--baseline HEAD", 1)[0];
    assert_eq!((change["before"].as_f64(), change["after"].as_f64()), (Some(0.9), Some(0.6)));
    project.run(&format!("retract {first} --reason 'bad driver'")).exits(0);
    assert_eq!(changes(&project, "--baseline HEAD", 1)[0]["pairs"], 4);
}

#[test]
fn observed_inputs_may_differ_by_seed_and_lie_outside_the_repository() {
    let observes = r#"echo "{\"inputs\": [\"level\", \"../data/$PROOF_SEED\"]}" > "$PROOF_META"; "#;
    let project = Project::with_script(&format!("{observes}{}", score("$(cat level)")));
    (1..=5).for_each(|seed| project.write(&format!("../data/{seed}"), "rows"));
    for level in ["0.9", "0.8"] {
        project.write("level", level);
        project.run("sweep --seeds 1..=5").exits(0);
    }
    commit(&project);
    run_git(&project, "clone . ../other");
    project.write("level", "0.6");
    project.run("sweep --seeds 1..=5").exits(0);
    for baseline in ["HEAD", "../other"] {
        let change = &changes(&project, &format!("--baseline {baseline}"), 1)[0];
        assert_eq!((change["pairs"].as_u64(), change["before"].as_f64()), (Some(5), Some(0.8)));
    }
    assert_eq!(project.read("../data/1"), "rows");
}
