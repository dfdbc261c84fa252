//! Runs a command proof, as a child of its worker.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use nix::sys::resource::UsageWho;
use signal_hook::consts::SIGTERM;

use super::memory::peak_memory;
use super::process;
use super::protocol::{Failure, Report, Request};
use super::reported::INPUTS_FILE;
use super::written::{META_FILE, OUTPUT_FILE};
use crate::record::ErrorKind;

pub(super) fn run(command: &[String], scratch: &Path, request: &Request) -> Result<Report> {
    // The worker outlasts a SIGTERM to the group, so that its lifeline holds while the command winds down.
    signal_hook::flag::register(SIGTERM, Arc::new(AtomicBool::new(false)))?;
    let failure = attempt(command, scratch, request).err();
    let peak_memory_bytes = peak_memory(UsageWho::RUSAGE_CHILDREN).filter(|bytes| *bytes > 0);
    Ok(Report { failure, peak_memory_bytes, ..Report::default() })
}

fn attempt(command: &[String], scratch: &Path, request: &Request) -> Result<(), Failure> {
    let status = prepare(command, scratch, request)?.status().with_context(|| {
        let hint = if command[0].contains(' ') {
            " (there is no shell: give each word as its own string)"
        } else {
            ""
        };
        format!("cannot start `{}`{hint}", command[0])
    })?;
    if !status.success() {
        return Err(Failure {
            kind: ErrorKind::Crash,
            cause: format!("the command {}", process::describe(status)),
        });
    }
    Ok(())
}

fn prepare(
    words: &[String],
    scratch: &Path,
    Request { cell, params, threads, .. }: &Request,
) -> Result<Command> {
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .env("PROOF_ID", &*cell.proof)
        .env("PROOF_SEED", cell.seed.to_string())
        .env("PROOF_ACCELERATOR", cell.target.accelerator.to_string())
        .env("PROOF_THREADS", threads.to_string())
        .env("PROOF_PARAMS", serde_json::to_string(params)?)
        .env("PROOF_OUTPUT", scratch.join(OUTPUT_FILE))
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
