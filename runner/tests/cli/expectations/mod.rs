//! What the registry can expect of a proof beyond each check at each seed.

mod ablations;
mod drafts;
mod known_misses;
mod means;
mod reasons;
mod untrained;

use crate::project::{Project, Ran};

/// A project whose proof has `checks`, and measures whatever [`measuring`] tells it to.
fn with_checks(checks: &str) -> Project {
    let project = Project::with_script("echo \"{${VALUES:?crashed}}\" > \"$PROOF_OUTPUT\"\n");
    project.replace("registry.toml", r#"{ measurement = "score", at_least = 0.5 }"#, checks);
    project
}

/// `values` are such as `score=1 casing=NaN`. With none, the proof crashes.
fn measuring(project: &Project, values: &str, arguments: &str) -> Ran {
    let pairs = values.split_whitespace().map(|pair| format!("\"{}", pair.replace('=', "\": ")));
    Ran::of(project.command(arguments).env("VALUES", Vec::from_iter(pairs).join(", ")))
}

fn page(project: &Project) -> String {
    project.run("report --out site").exits(0);
    project.read("site/proofs/X001.html")
}
