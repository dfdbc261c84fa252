//! What a fixture reads and lists, as an input of the proofs that need it.

use crate::inputs::{self, report};
use crate::project::{Project, Ran, STEERED, meanwhile, score};

/// X001 and X002 do what `$SCRIPT` says, and their fixture what `$BUILD` says.
fn project(sources: &str) -> Project {
    let project = inputs::project("sources = ['X001.sh']\nneeds = ['model']");
    project.add_proof("X002", &project.read("X001.sh"));
    project.write("train.sh", "eval \"$BUILD\"\necho >> .builds\n: > \"$PROOF_DIRECTORY/model\"\n");
    let fixture = format!("[fixture.model]\ncommand = ['sh', 'train.sh']\n{STEERED}{sources}\n");
    project.append("registry.toml", &format!("needs = ['model']\n{fixture}"));
    project
}

fn run(project: &Project, arguments: &str, build: &str, script: &str) -> Ran {
    Ran::of(project.command(arguments).env("BUILD", build).env("SCRIPT", script))
}

#[test]
fn a_miss_outlasts_an_edit_to_what_its_fixture_was_built_from() {
    for sources in ["", "sources = ['train.sh', 'a']"] {
        let (project, build) = (project(sources), report("inputs", "a"));
        let _colleague = project.colleague();
        run(&project, "run X001", &build, &(score("0") + &meanwhile("printf 2 > a"))).exits(1);
        run(&project, "run X001", &build, &score("1")).exits(0);
        project.write("a", "1");
        run(&project, "run X001", &build, &score("1")).exits(1).notes("unstable");
    }
}

#[test]
fn what_a_miss_writes_to_a_folder_that_its_fixture_lists_leaves_it_current() {
    for reported in [report("created", "mistakes.txt"), String::new()] {
        let (project, build) = (project(""), report("listed", "."));
        run(&project, "run X001", &build, &(reported + ": > mistakes.txt\n" + &score("0")))
            .exits(1);
        run(&project, "run X001 --force", &build, &score("1")).exits(1).notes("unstable");
    }
}

#[test]
fn what_a_pass_is_seen_to_write_there_is_no_change() {
    let (project, build) = (project(""), report("listed", "."));
    let script = report("created", "plot.png") + ": > plot.png\n" + &score("1");
    run(&project, "run X001", &build, &script).exits(0);
    run(&project, "sweep", &build, &score("1")).exits(0);
    assert_eq!(project.read(".builds").lines().count(), 1);
}

#[test]
fn what_builds_add_to_a_folder_that_they_list_makes_nothing_stale() {
    let project = project("");
    let log =
        r#"echo "{\"created\": [\"$PROOF_SEED.log\"]}" >> "$PROOF_INPUTS"; : > $PROOF_SEED.log"#;
    let build = report("listed", ".") + log;
    for arguments in ["run X001", "sweep --seeds 1,2,3 --jobs 1", "run X002 --seed 2"] {
        run(&project, arguments, &build, &score("1")).exits(0);
    }
    assert_eq!(project.read(".builds").lines().count(), 3);
    project.run("gate --seeds 1,2,3").exits(0);
    project.write("c", "");
    project.run("gate --seeds 1,2,3").exits(3);
}

#[test]
fn a_rerun_is_current_though_its_build_adds_to_a_folder_that_only_an_earlier_one_listed() {
    let (project, a) = (project(""), report("inputs", "a"));
    run(&project, "run X001", &(a.clone() + &report("listed", ".")), &score("1")).exits(0);
    project.write("c", "");
    let build = a + &report("created", "log") + ": > log";
    run(&project, "sweep X001", &build, &score("1")).exits(0);
}
