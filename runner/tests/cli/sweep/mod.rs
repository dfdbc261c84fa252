//! `sweep` and `gate`. `ci/slurm` covers what needs a real cluster.

mod gpus;
mod reports;
mod scheduling;
mod shards;
mod slurm;
mod verdicts;

use std::process::Command;

use crate::project::{Project, Ran, score};

const MATRICES: &str = "
[matrix.core]
count = 3

[matrix.promotion]
count = 10
min_pass = 0.9

[variant.narrow]
width = 16
";

/// Logs each start, and then misses or crashes if an excluded file says so for its seed.
fn obedient() -> String {
    let orders = "echo \"$PROOF_ID:$PROOF_SEED\" >> starts\nvalue=0.9\n\
        [ -e \"miss-$PROOF_SEED\" ] && value=0.1\n\
        [ -e \"crash-$PROOF_SEED\" ] && { echo boom >&2; exit 7; }\n";
    orders.to_owned() + &score("$value")
}

/// Keys appended to the registry belong to X001.
fn project(orders: &[&str]) -> Project {
    let project = Project::new();
    project.append("registry.toml", MATRICES);
    project.add_proof("X001", &obedient());
    project.exclude(&["miss-*", "crash-*"]);
    project.write("starts", "");
    orders.iter().for_each(|order| project.write(order, ""));
    project
}

fn remove(project: &Project, file: &str) {
    std::fs::remove_file(project.path(file)).unwrap();
}

/// The cells that have started since the last call, in order.
fn take_starts(project: &Project) -> String {
    let starts = project.read("starts");
    project.write("starts", "");
    starts.trim_end().replace('\n', " ")
}

/// The binary, with each named program replaced by a shell script.
fn with_programs(project: &Project, arguments: &str, programs: &[(&str, &str)]) -> Command {
    for (name, script) in programs {
        // Had this process written it, another test's child could inherit it open and keep it from running.
        let install =
            r#"mkdir -p bin && printf '#!/bin/sh\n%s\n' "$1" > "bin/$0" && chmod +x "bin/$0""#;
        Ran::of(Command::new("sh").args(["-c", install, name, script]).current_dir(&project.root))
            .exits(0);
    }
    let mut command = project.command(arguments);
    command.env(
        "PATH",
        format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap()),
    );
    command
}
