//! Runs one cell in a process of its own, and turns what comes back into a record.
//!
//! A worker is this same binary, started again as the leader of a new process group. It runs a
//! compiled proof itself and a command proof as its child. In the runner, [`process`] holds the
//! deadline; in the worker, [`serve`] ends the group when the runner dies.

mod command;
mod compiled;
mod inbox;
mod line;
mod memory;
mod output;
mod parity_pass;
mod process;
mod protocol;
mod redact;
mod serve;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::{SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};

use self::inbox::Inbox;
pub(crate) use self::parity_pass::ParityPass;
use self::process::Stop;
pub(crate) use self::process::own_binary;
pub(crate) use self::protocol::ARGUMENT;
use self::protocol::{Failure, Message, Request, Task};
use self::redact::Redactor;
pub(crate) use self::serve::serve;
use super::events::{Event, Reporter};
use crate::evidence::{Ending, Judgement};
use crate::project::cell::Cell;
use crate::project::registry::{Kind, Params, Proof};
use crate::project::text;
use crate::record::fingerprint::{self, Code, Fingerprint};
use crate::record::project::Project;
use crate::record::{self, Environment, ErrorKind, Record};

/// How to run a cell, apart from what the cell itself says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Options {
    pub threads: usize,
    /// In place of the proof's own.
    pub timeout: Option<Duration>,
    /// Added to the worker's environment, such as its share of the GPUs.
    pub env: Vec<(String, String)>,
    /// Passes what the proof prints on to standard error.
    pub no_capture: bool,
}

/// A flag that Ctrl-C and SIGTERM set from now on, in place of ending the process.
/// SIGHUP is left alone, or `nohup` would not work.
pub(crate) fn cancel_on_signals() -> Result<Arc<AtomicBool>> {
    let cancel = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&cancel))?;
    }
    Ok(cancel)
}

/// Runs a cell and stores its record. Any number of threads may call this at once.
pub(crate) fn run(
    project: &Project,
    cell: &Cell,
    options: &Options,
    cancel: &AtomicBool,
    reporter: &dyn Reporter,
) -> Ending {
    reporter.report(Event::CellStarted { cell });
    let stored = project
        .registry
        .variant(&cell.variant)
        .and_then(|params| execute(project, cell, params, options, cancel, reporter))
        .and_then(|record| record.map(|record| project.store.save(record)).transpose());
    let ending = match stored {
        Ok(Some(stored)) => Ending::Recorded(Box::new(stored)),
        Ok(None) => Ending::Interrupted,
        Err(error) => Ending::Unrecorded(format!("{error:#}")),
    };
    reporter.report(Event::CellFinished { cell, ending: &ending });
    ending
}

/// Runs a cell, reporting only its progress, and stores nothing. `None` means it was cancelled.
pub(crate) fn execute(
    project: &Project,
    cell: &Cell,
    params: &Params,
    options: &Options,
    cancel: &AtomicBool,
    reporter: &dyn Reporter,
) -> Result<Option<Record>> {
    if cancel.load(Ordering::Relaxed) {
        return Ok(None);
    }
    let proof = project.registry.proof(&cell.proof)?;
    let code = project.code_now(proof, Some(&cell.target.backend))?;
    let git = project.git();
    let scratch;
    let task = match &proof.kind {
        Kind::Compiled { module } => {
            Task::Compiled { module: module.clone(), code: code.digest.clone() }
        }
        Kind::Command { command, .. } => {
            scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
            Task::Command { command: command.clone(), scratch: scratch.path().to_owned() }
        }
    };
    let request =
        Request { cell: cell.clone(), params: params.clone(), threads: options.threads, task };

    let (started_at, started) = (Utc::now().trunc_subsecs(6), Instant::now());
    let mut inbox = Inbox::default();
    let timeout = options.timeout.or(proof.timeout);
    let listen = |message| {
        if let Message::Progress(progress) = &message {
            reporter.report(Event::CellProgressed { cell, progress });
        }
        inbox.take(message);
    };
    let ended = process::supervise(&request, &project.root, options, timeout, cancel, listen);
    let ended = ended.context("cannot start a worker")?;
    let duration_seconds = started.elapsed().as_micros() as f64 / 1e6;
    if ended.stopped == Some(Stop::Cancelled) {
        return Ok(None);
    }
    let mut report = inbox.settle(&ended)?;
    if let Err(error) = sources_held(project, proof, &code) {
        report.failure = Some(error.into());
    }

    let redactor = Redactor::new(&project.root);
    let environment = Environment {
        accelerator_verified: report.accelerator_verified,
        device: report.device.map(|device| redactor.clean(&device)),
        versions: report
            .versions
            .into_iter()
            .map(|(name, version)| (name, redactor.clean(&version)))
            .collect(),
        build: match proof.kind {
            Kind::Compiled { .. } => project.suite.sources()?.compilation(),
            Kind::Command { .. } => BTreeMap::new(),
        },
        ..Environment::here(&cell.target, options.threads)
    };
    let judgement = Judgement::of_values(&report.measurements, &proof.checks);
    let mut record = Record {
        schema: record::SCHEMA,
        proof: cell.proof.clone(),
        variant: cell.variant.clone(),
        params: params.clone(),
        seed: cell.seed,
        mode: cell.budget.mode(),
        steps_override: cell.budget.cap(),
        started_at,
        duration_seconds,
        outcome: judgement.outcome,
        error: None,
        error_kind: None,
        measurements: report.measurements,
        checks: if report.failure.is_none() { judgement.checks } else { Vec::new() },
        fingerprint: Fingerprint::new(&code, params, &proof.checks, &environment),
        environment,
        git,
        peak_memory_bytes: report.peak_memory_bytes,
        models: report.models,
        curves: report.curves,
    };
    let unjudged =
        judgement.error.map(|cause| Failure { kind: ErrorKind::MissingMeasurement, cause });
    if let Some(Failure { kind, cause }) = report.failure.or(unjudged) {
        record.fail(kind, &redactor.clean(&cause), &redactor.clean(&ended.stderr));
    }
    Ok(Some(record))
}

/// A command reads its sources while it runs, so an edit meanwhile leaves it unknown what ran.
fn sources_held(project: &Project, proof: &Proof, before: &Code) -> Result<()> {
    if proof.module().is_none() {
        let changed =
            fingerprint::differing(&before.inputs, &project.code_now(proof, None)?.inputs);
        ensure!(
            changed.is_empty(),
            "sources changed while the command ran: {}",
            text::some_of(&changed)
        );
    }
    Ok(())
}
