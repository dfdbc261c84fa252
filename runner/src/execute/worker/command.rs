//! Runs a command proof, as a child of its worker.

use std::fs;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use nix::sys::resource::UsageWho;
use nix::sys::signal::{Signal, kill};

use super::end::Failure;
use super::memory::peak_memory;
use super::protocol::{CommandTask, Report, Request};
use super::written::{ARTIFACTS_FOLDER, EXAMPLES_FILE, META_FILE, OUTPUT_FILE};
use super::{process, ranks, signals};
use crate::execute::same_bits;
use crate::inputs::Scope;
use crate::inputs::trace::REPORTS_FILE;
use crate::inputs::watch::Watch;
use crate::project::processes;
use crate::project::registry::{PARAMS_VARIABLE, STEPS_VARIABLE};
use crate::record::{ErrorKind, HASH_SEED_VARIABLE};

pub(super) fn run(task: &CommandTask, request: &Request) -> Report {
    let mut report = Report::default();
    report.end = attempt(task, request, &mut report).err().into();
    report.peak_memory_bytes = peak_memory(UsageWho::RUSAGE_CHILDREN).filter(|bytes| *bytes > 0);
    report
}

fn attempt(task: &CommandTask, request: &Request, report: &mut Report) -> Result<(), Failure> {
    let (mut command, stopped) = (prepare(task, request)?, Arc::new(OnceLock::new()));
    let reason = Arc::clone(&stopped);
    let watch = Watch {
        scope: Scope::new(task.layout.clone(), task.reads.clone(), None)?.ignoring(&task.scratch),
        maker: task.maker.clone(),
        scratch: task.scratch.clone(),
        stop: Box::new(move |cause| {
            let _ = reason.set(cause);
            processes::descendants().for_each(|process| _ = kill(process, Signal::SIGKILL));
        }),
    };
    let (program, status) = (&task.command[0], signals::run(|| watch.spawn(&mut command)));
    let hint = if program.contains(' ') {
        " (there is no shell: give each word as its own string)"
    } else {
        ""
    };
    let (status, signalled_at) =
        status.with_context(|| format!("cannot start `{program}`{hint}"))?;
    report.signalled_at = signalled_at;
    match stopped.get() {
        Some(cause) => Err(Failure { kind: ErrorKind::Failed, cause: cause.clone() }),
        None if status.success() => Ok(()),
        None => Err(Failure {
            kind: ErrorKind::Crash,
            cause: format!("the command {}", process::describe(status)),
        }),
    }
}

fn prepare(
    CommandTask { command: words, scratch, folders, python_hash_seed, reads, .. }: &CommandTask,
    Request { cell, params, cap, threads, .. }: &Request,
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
        .env(PARAMS_VARIABLE, serde_json::to_string(params)?)
        .env("PROOF_NEEDS", serde_json::to_string(&folders.needs)?)
        .env("PROOF_DIRECTORY", directory)
        .env("PROOF_ARTIFACTS", artifacts)
        .env("PROOF_INHERITED_RANKS", serde_json::to_string(&ranks::inherited())?)
        .envs(python_hash_seed.iter().map(|seed| (HASH_SEED_VARIABLE, seed)))
        .env("PROOF_OUTPUT", scratch.join(OUTPUT_FILE))
        .env("PROOF_EXAMPLES", scratch.join(EXAMPLES_FILE))
        .env("PROOF_ROOT", std::env::current_dir()?)
        .env("PROOF_INPUTS", scratch.join(REPORTS_FILE))
        .env("PROOF_META", scratch.join(META_FILE));
    if reads.same_bits {
        same_bits::pin(&mut command, scratch)?;
    }
    match cap {
        Some(steps) => command.env(STEPS_VARIABLE, steps.to_string()),
        // One left over in the user's shell would shorten a run that is recorded as full.
        None => command.env_remove(STEPS_VARIABLE),
    };
    Ok(command)
}
