//! Runs a command proof, as a child of its worker.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use nix::sys::resource::UsageWho;

use super::memory::peak_memory;
use super::protocol::{Failure, Folders, Report, Request};
use super::ranks::{self, Writes};
use super::reported::INPUTS_FILE;
use super::written::{ARTIFACTS_FOLDER, EXAMPLES_FILE, META_FILE, OUTPUT_FILE};
use super::{process, signals};
use crate::record::{ErrorKind, HASH_SEED_VARIABLE};

pub(super) fn run(command: Result<Command>, scratch: &Path) -> Report {
    let (mut report, writes) = (Report::default(), Writes::watch(scratch));
    report.failure = attempt(command, &mut report).err();
    writes.finish(&mut report);
    report.peak_memory_bytes = peak_memory(UsageWho::RUSAGE_CHILDREN).filter(|bytes| *bytes > 0);
    report
}

fn attempt(command: Result<Command>, report: &mut Report) -> Result<(), Failure> {
    let mut command = command?;
    let program = command.get_program().display().to_string();
    let status;
    (status, report.signalled_at) = signals::run(&mut command).with_context(|| {
        let hint = if program.contains(' ') {
            " (there is no shell: give each word as its own string)"
        } else {
            ""
        };
        format!("cannot start `{program}`{hint}")
    })?;
    if !status.success() {
        return Err(Failure {
            kind: ErrorKind::Crash,
            cause: format!("the command {}", process::describe(status)),
        });
    }
    Ok(())
}

pub(super) fn prepare(
    words: &[String],
    scratch: &Path,
    folders: &Folders,
    python_hash_seed: &Option<String>,
    Request { cell, params, threads, .. }: &Request,
) -> Result<Command> {
    let directory = folders.to_build.clone().unwrap_or_else(|| scratch.join("directory"));
    let artifacts = scratch.join(ARTIFACTS_FOLDER);
    [&directory, &artifacts].into_iter().try_for_each(fs::create_dir_all)?;
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .env("PROOF_ID", &*cell.proof)
        .env("PROOF_SEED", cell.seed.to_string())
        .env("PROOF_ACCELERATOR", cell.target.accelerator.to_string())
        .env("PROOF_THREADS", threads.to_string())
        .env("PROOF_PARAMS", serde_json::to_string(params)?)
        .env("PROOF_NEEDS", serde_json::to_string(&folders.needs)?)
        .env("PROOF_DIRECTORY", directory)
        .env("PROOF_ARTIFACTS", artifacts)
        .env("PROOF_INHERITED_RANKS", serde_json::to_string(&ranks::inherited())?)
        .envs(python_hash_seed.iter().map(|seed| (HASH_SEED_VARIABLE, seed)))
        .env("PROOF_OUTPUT", scratch.join(OUTPUT_FILE))
        .env("PROOF_EXAMPLES", scratch.join(EXAMPLES_FILE))
        .env("PROOF_ROOT", std::env::current_dir()?)
        .env("PROOF_INPUTS", scratch.join(INPUTS_FILE))
        .env("PROOF_META", scratch.join(META_FILE));
    match cell.budget.cap() {
        Some(steps) => command.env("PROOF_STEPS", steps.to_string()),
        // One left over in the user's shell would shorten a run that is recorded as full.
        None => command.env_remove("PROOF_STEPS"),
    };
    Ok(command)
}
