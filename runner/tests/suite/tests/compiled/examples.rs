//! The examples that a compiled proof reports.

use serde_json::json;

use crate::project::{Project, Ran};
use crate::{misbehave, project};

fn checking_examples() -> Project {
    let project = project();
    project.replace("registry.toml", r#""score", at_least = 0.5"#, r#""correct", at_least = 0.9"#);
    project
}

#[test]
fn examples_are_kept_and_judged() {
    let project = checking_examples();
    misbehave(&project, "numbered").exits(0).prints("Table of 3 examples");
    let listed = project.run("examples F002 --json").exits(0).json();
    assert_eq!(listed["examples"][2], json!({"id": 2, "correct": 1}));
    misbehave(&project, "right right").exits(3).prints("rows 1 and 2 both have the `id` `right`");
}

#[test]
fn a_miss_in_the_examples_stands_however_the_proof_ends() {
    for ending in ["", "panic", "fail", "exit", "kill"] {
        let project = checking_examples();
        misbehave(&project, &format!("right wrong {ending}")).exits(1).prints("1 example failed");
    }
}

#[test]
fn the_examples_of_another_experiment_than_was_asked_for_are_no_miss() {
    let project = checking_examples();
    project.append("registry.toml", "[variant.typo]\nunread = 1\n");
    Ran::of(project.command("run F002 --variant typo").env("MISBEHAVE", "wrong"))
        .exits(3)
        .prints("never read");
}
