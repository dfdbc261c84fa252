//! What the runner sees of a command that reports nothing, in any language.

mod caches;
mod files;
mod roots;
mod suspects;
mod unwatched;

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::project::{Project, Ran, STEERED, score};

/// A project whose proof lists no `sources`, runs `script` and then passes. It has the file `data/x`.
fn project(script: &str) -> Project {
    let project = Project::with_script(&format!("{script}\n{}", score("${SCORE:-1}")));
    project.replace("registry.toml", "sources = [\"X001.sh\"]\n", "");
    project.replace("registry.toml", STEERED, "");
    project.write("data/x", "1");
    project
}

/// A folder beside the project that holds the file `x`.
fn disk(project: &Project, name: &str) -> PathBuf {
    let folder = project.root.with_file_name(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("x"), "1").unwrap();
    folder
}

fn run_with(
    project: &Project,
    arguments: &str,
    variables: &[(&str, &dyn AsRef<std::ffi::OsStr>)],
) -> Ran {
    Ran::of(
        project
            .command(arguments)
            .envs(variables.iter().map(|(name, value)| (name, value.as_ref()))),
    )
}

/// Runs shell text in the project, as its user would.
fn shell(project: &Project, text: &str) {
    let mut shell = std::process::Command::new("sh");
    Ran::of(
        shell.args(["-ec", text]).current_dir(&project.root).env("GIT_CONFIG_GLOBAL", "/dev/null"),
    )
    .exits(0);
}

fn commit(project: &Project) {
    shell(
        project,
        "git init -q .; git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm a",
    );
}

#[track_caller]
fn assert_changed(project: &Project, names: &[&str]) {
    assert_eq!(project.run("status --json").json()[0]["changed"], json!(names));
}
