//! Runs one cell in a process of its own, and turns what comes back into a record.
//!
//! A worker is this same binary, started again as the leader of a new process group. It runs a
//! compiled proof itself and a command proof as its child. In the runner, [`process`] holds the
//! deadline; in the worker, [`serve`] ends the group when the runner dies; and between the two, a
//! [`keeper`] ends whatever has left the group. Where its backend allows it, a worker that has come
//! through a cell stays for the next, and [`reuse`] keeps the two apart.

mod command;
mod compiled;
mod end;
mod examples;
mod fixtures;
mod inputs;
mod keeper;
mod line;
mod memory;
mod messages;
mod meta;
mod output;
mod parity_pass;
mod process;
mod protocol;
mod ranks;
mod redact;
mod reuse;
mod same_bits;
mod serve;
mod share;
mod signals;
mod streams;
mod tail;
mod unread_params;
mod untrained;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use chrono::{SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

pub(crate) use self::fixtures::{Outdated, outdated_fixtures};
use self::messages::Messages;
pub(crate) use self::parity_pass::ParityPass;
use self::process::{Assignment, Stop};
pub(crate) use self::process::{Spare, own_binary};
pub(crate) use self::protocol::ARGUMENT;
use self::protocol::{CommandTask, Folders, Message, Request, Task};
use self::redact::Redactor;
pub(crate) use self::serve::serve;
use super::cores::{Demand, Seat};
use super::events::{Event, Reporter};
use crate::evidence::{DIVERGED_LOSS, Ending, RunJudgement};
use crate::inputs::Manifest;
use crate::inputs::capture::{ParamsRead, SourceStamps};
use crate::inputs::made::Maker;
use crate::project::cell::{Cell, Mode};
use crate::project::curve::Curve;
use crate::project::registry::{Kind, Params, Proof, is_untrained};
use crate::record::fingerprint::Fingerprint;
use crate::record::project::Project;
use crate::record::{self, Environment, Outcome, Printed, Record};

/// How to run a cell, apart from what the cell itself says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Options {
    pub threads: usize,
    /// In place of `threads`, for a cell whose results cannot depend on their number.
    pub takes_idle_cores: bool,
    #[serde(skip)]
    pub seat: Seat,
    #[serde(skip)]
    pub spare: Spare,
    /// In place of the proof's own.
    pub timeout: Option<Duration>,
    /// Added to the worker's environment, such as its share of the GPUs.
    pub env: Vec<(String, String)>,
    /// Passes what the proof prints on to standard error.
    pub no_capture: bool,
    /// For a command. `None` leaves the variable as it is, as it was for older records.
    pub python_hash_seed: Option<String>,
    /// Builds each fixture anew, once.
    pub rebuilds_fixtures: bool,
    #[serde(skip)]
    pub built: fixtures::BuiltHere,
    #[serde(skip)]
    pub earlier_misses: inputs::EarlierMisses,
}

/// One cell to run, as its proof and its fixtures all see it.
#[derive(Clone, Copy)]
struct Job<'a> {
    project: &'a Project<'a>,
    cell: &'a Cell,
    params: &'a Params,
    options: &'a Options,
    cancel: &'a AtomicBool,
    reporter: &'a dyn Reporter,
}

/// A record, and the scratch folder of its command.
struct Finished {
    record: Record,
    scratch: Option<TempDir>,
    asked_for_steps: bool,
    params_read: ParamsRead,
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
    let finished = project.registry.variants.params(&cell.variant).and_then(|params| {
        fixtures::run(Job { project, cell, params: &params, options, cancel, reporter })
    });
    let ending = match finished {
        Ok(Some(Finished { mut record, scratch, .. })) => {
            // Without it the cell stays stale, which is better than losing what may be a miss.
            let _ = options.earlier_misses.inherit(project, &mut record);
            project.digests().save();
            let staged = scratch.as_ref().map(|it| it.path().join(written::ARTIFACTS_FOLDER));
            super::save::save(project, record, staged.as_deref())
        }
        Ok(None) => Ending::Interrupted,
        Err(error) => Ending::Unrecorded(format!("{error:#}")),
    };
    reporter.report(Event::CellFinished { cell, ending: &ending });
    ending
}

/// Runs a cell, reporting only its progress, and stores nothing. `None` means it was cancelled
/// before it had missed.
pub(crate) fn execute(
    project: &Project,
    cell: &Cell,
    params: &Params,
    options: &Options,
    cancel: &AtomicBool,
    reporter: &dyn Reporter,
) -> Result<Option<Record>> {
    let finished = fixtures::run(Job { project, cell, params, options, cancel, reporter })?;
    Ok(finished.map(|finished| finished.record))
}

/// Runs a proof, or one of its fixtures, in one worker. `before` has the inputs that it starts with.
fn run_once(
    job: Job,
    proof: &Proof,
    folders: &Folders,
    before: Manifest,
) -> Result<Option<Finished>> {
    let Job { project, cell, params, options, cancel, reporter } = job;
    let is_fixture = folders.to_build.is_some();
    if cancel.load(Ordering::Relaxed) {
        return Ok(None);
    }
    // A compiled smoke run is so short that the wait would show. Any other run may leave files
    // behind, or be evidence, so git is asked before it starts.
    let is_brief = proof.module().is_some() && cell.budget.mode() == Mode::Smoke;
    let git = (!is_brief).then(|| project.git());
    let is_elastic = options.takes_idle_cores && project.suite.takes_any_threads(&cell.target);
    let threads = options.seat.ask(if is_elastic {
        Demand::IdleCores
    } else {
        Demand::Threads(options.threads)
    });
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let maker = Maker {
        cell: Cell { proof: proof.id.clone(), ..cell.clone() },
        started: SystemTime::now(),
    };
    let task = match &proof.kind {
        Kind::Compiled { module } => Task::Compiled {
            module: module.clone(),
            build: project.suite.build_digest(),
            scratch: scratch.path().to_owned(),
        },
        Kind::Command { command, reads, .. } => Task::Command(Box::new(CommandTask {
            command: command.clone(),
            scratch: scratch.path().to_owned(),
            folders: folders.clone(),
            python_hash_seed: options.python_hash_seed.clone(),
            layout: project.layout(),
            reads: reads.clone(),
            maker: maker.clone(),
        })),
    };
    let is_untrained = is_untrained(params);
    let request = Request {
        cell: maker.cell.clone(),
        params: if is_untrained { Params::new() } else { params.clone() },
        cap: if is_untrained { Some(0) } else { cell.budget.cap() },
        threads,
        share: options.seat.share(),
        task,
    };

    let stamps = SourceStamps::take(&project.root, &before);
    let (started_at, started) = (Utc::now().trunc_subsecs(6), Instant::now());
    let mut messages = Messages::default();
    let timeout = options.timeout.or(proof.timeout);
    let listen = |message| {
        if let Message::Progress(progress) = &message {
            reporter.report(Event::CellProgressed { cell, progress });
        }
        messages.take(message);
    };
    let assignment =
        Assignment { request: &request, folder: &project.root, options, timeout, cancel };
    let supervise = || process::supervise(assignment, listen);
    let ended = if is_brief { project.looking_at_checkout(supervise) } else { supervise() };
    let ended = ended.context("cannot start a worker")?;
    let duration_seconds = started.elapsed().as_micros() as f64 / 1e6;
    let mut report = messages.settle(&ended, started_at.into())?;
    ended.writes.into_iter().for_each(|writes| writes.finish(&mut report));
    let mut manifest = before;
    let examples = examples::read(scratch.path(), project, proof, is_fixture, &mut report);
    if let Kind::Command { command, .. } = &proof.kind {
        written::read_meta(scratch.path(), cell.target.accelerator, &mut report);
        if !(is_fixture || examples.is_some()) || scratch.path().join(written::OUTPUT_FILE).exists()
        {
            written::read_output(scratch.path(), &proof.checks, &mut report);
        }
        let started = inputs::Started {
            project,
            proof,
            command,
            maker,
            stamps,
            scratch: scratch.path(),
            params,
        };
        manifest = started.capture(manifest, &mut report);
    }
    let same_bits = proof.has_same_bits().then(|| same_bits::settle(scratch.path(), &mut report));
    if let Some((_, loss)) = report.curves.iter().find_map(Curve::divergence) {
        report.measurements.insert(DIVERGED_LOSS.to_owned(), loss);
    }
    let redactor = Redactor::new(&project.root);
    redactor.mask_names(&mut report, &proof.checks);
    report.notes.iter().for_each(|note| warn_once!("{}: {note}", proof.id));

    if proof.module().is_some() && report.device.is_some() {
        for (name, version) in project.suite.sources()?.versions(Some(&cell.target.backend)) {
            report.versions.entry(name).or_insert(version);
        }
    }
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
        python_hash_seed: options.python_hash_seed.clone().filter(|_| proof.module().is_none()),
        same_bits: same_bits.flatten(),
        ..Environment::here(&cell.target, threads)
    };
    let mut record = Record {
        schema: record::SCHEMA,
        proof: proof.id.clone(),
        variant: cell.variant.clone(),
        recorded_variant: None,
        params: params.clone(),
        seed: cell.seed,
        mode: cell.budget.mode(),
        steps_override: cell.budget.cap(),
        started_at,
        duration_seconds,
        outcome: Outcome::Error,
        error: None,
        error_kind: None,
        unfinished: None,
        measurements: report.measurements,
        examples,
        checks: Vec::new(),
        fingerprint: Fingerprint::new(manifest, params, &proof.checks, &environment),
        environment,
        git: git.unwrap_or_else(|| project.git()),
        peak_memory_bytes: report.peak_memory_bytes,
        models: report.models,
        output: None,
        artifacts: BTreeMap::new(),
        links: report.links,
        digest: None,
        curves: report.curves,
    };
    let stderr = redactor.clean(&ended.stderr);
    report.end.map_cause(|cause| redactor.clean(cause)).conclude(&mut record, proof, &stderr);
    if RunJudgement::of(&record, &proof.checks).counts_as(record.mode) == Outcome::NotMet {
        let stdout = redactor.clean(&ended.stdout);
        let printed =
            Printed { stdout: stdout.trim_end().into(), stderr: stderr.trim_end().into() };
        record.output = Some(printed).filter(|it| it.stdout.len() + it.stderr.len() > 0);
    }
    let cancelled = ended.stopped == Some(Stop::Cancelled);
    let is_kept = !cancelled || record.outcome == Outcome::NotMet;
    let scratch = proof.module().is_none().then_some(scratch);
    Ok(is_kept.then_some(Finished {
        record,
        scratch,
        asked_for_steps: report.asked_for_steps,
        params_read: report.params_read,
    }))
}
