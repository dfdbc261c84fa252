//! `regress`, and what its tests share.

mod bisect;
mod comfort;
mod examples;
mod folders;
mod repositories;
mod revisions;

use std::process::Command;

use serde_json::Value;

use crate::project::{Project, Ran, score};

/// Scores near `level`, in thousandths. Seeds differ, and so does the same seed at another level.
fn scoring(level: u32) -> String {
    score(&format!("0.$(({level} + PROOF_SEED * 7 % 11 + PROOF_SEED * {level} % 3))"))
}

/// Makes `script` X001's, and runs five seeds of it.
fn sweep(project: &Project, script: &str) {
    project.write("X001.sh", script);
    project.run("sweep X001 --seeds 1..=5");
}

/// Five seeds of each script: the first in `old`, and the second as today's.
fn compared(before: &str, after: &str) -> Project {
    let project = Project::with_script("");
    sweep(&project, before);
    std::fs::rename(project.path("results"), project.path("old")).unwrap();
    sweep(&project, after);
    project
}

/// Seed N scores the Nth of `values`.
fn nth(values: &str) -> String {
    format!("set -- {values}; shift $((PROOF_SEED - 1))\n{}", score("$1"))
}

/// The arguments of the first command that was offered as a cure.
fn offered(ran: &Ran) -> &str {
    ran.stdout.split_once("proof-runner ").unwrap().1.lines().next().unwrap()
}

#[track_caller]
fn changes(project: &Project, flags: &str, exit: i32) -> Value {
    project.run(&format!("regress --json {flags}")).exits(exit).json()["changes"].take()
}

fn git(project: &Project) -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&project.root);
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    git
}

#[track_caller]
fn run_git(project: &Project, arguments: &str) -> String {
    Ran::of(git(project).args(arguments.split(' '))).exits(0).stdout
}

/// Commits all that is not ignored, and gives the commit.
fn commit(project: &Project) -> String {
    for arguments in ["init", "add --all", "commit --allow-empty -m Work"] {
        run_git(project, arguments);
    }
    run_git(project, "rev-parse HEAD").trim().to_owned()
}

/// Copies today's records to the folder `copy`.
fn copy_results(project: &Project) {
    let mut copy = std::process::Command::new("cp");
    Ran::of(copy.args(["-R", "results", "copy"]).current_dir(&project.root)).exits(0);
}
