//! Runs a command proof, as a child of its worker.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::resource::UsageWho;
use serde::Deserialize;
use signal_hook::consts::SIGTERM;

use super::memory::peak_memory;
use super::protocol::{Failure, Report, Request};
use super::{output, process};
use crate::project::curve::{Curve, Point};
use crate::project::device::Accelerator;
use crate::project::limits;
use crate::project::number::{Number, quote_non_finite};
use crate::record::ErrorKind;

const OUTPUT_FILE: &str = "output.json";
const META_FILE: &str = "meta.json";

/// What a command may say about itself. Unknown keys are ignored.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    accelerator: Option<String>,
    device: Option<String>,
    versions: BTreeMap<String, serde_json::Value>,
    curves: BTreeMap<String, Losses>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a curve is a list of losses, a list of [step, loss] pairs, or an object of two such lists, `loss` and `validation_loss`"
)]
enum Losses {
    Training(Series),
    Both { loss: Series, validation_loss: Option<Series> },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Series {
    EveryStep(Vec<Number>),
    Points(Vec<Point>),
}

pub(super) fn run(command: &[String], scratch: &Path, request: &Request) -> Result<Report> {
    // The worker outlasts a SIGTERM to the group, so that its lifeline holds while the command winds down.
    signal_hook::flag::register(SIGTERM, Arc::new(AtomicBool::new(false)))?;
    let mut report = Report::default();
    report.failure = attempt(command, scratch, request, &mut report).err();
    report.peak_memory_bytes = peak_memory(UsageWho::RUSAGE_CHILDREN).filter(|bytes| *bytes > 0);
    Ok(report)
}

fn attempt(
    command: &[String],
    scratch: &Path,
    request: &Request,
    report: &mut Report,
) -> Result<(), Failure> {
    let status = prepare(command, scratch, request)?.status().with_context(|| {
        let hint = if command[0].contains(' ') {
            " (there is no shell: give each word as its own string)"
        } else {
            ""
        };
        format!("cannot start `{}`{hint}", command[0])
    })?;
    // Read even after a crash, which may have come from a loss that diverged.
    let meta = read_meta(&scratch.join(META_FILE), request.cell.target.accelerator, report);
    if !status.success() {
        return Err(Failure {
            kind: ErrorKind::Crash,
            cause: format!("the command {}", process::describe(status)),
        });
    }
    meta.context("PROOF_META")?;
    let path = scratch.join(OUTPUT_FILE);
    if !path.exists() {
        return Err(anyhow::anyhow!(
            "the command exited with code 0 but wrote nothing to PROOF_OUTPUT"
        )
        .into());
    }
    let read = || output::measurements(&limits::read_text(&path, limits::OUTPUT_BYTES)?);
    report.measurements = read().context("cannot read PROOF_OUTPUT")?;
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
        .env("PROOF_META", scratch.join(META_FILE));
    match cell.budget.cap() {
        Some(steps) => command.env("PROOF_STEPS", steps.to_string()),
        // One left over in the user's shell would shorten a run that is recorded as full.
        None => command.env_remove("PROOF_STEPS"),
    };
    Ok(command)
}

fn read_meta(path: &Path, requested: Accelerator, report: &mut Report) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    let text = limits::read_text(path, limits::OUTPUT_BYTES)?;
    let meta: Meta = serde_json::from_str(&quote_non_finite(&text))?;
    if let Some(used) = &meta.accelerator {
        let lower = used.to_lowercase();
        let accelerator = match lower.split(':').next() {
            Some("cpu") => Accelerator::Cpu,
            Some("gpu" | "cuda") => Accelerator::Gpu,
            Some("mps") => Accelerator::Mps,
            _ => bail!("the accelerator `{used:.40}` is none of cpu, gpu (or cuda) and mps"),
        };
        ensure!(
            accelerator == requested,
            "the command used the accelerator {accelerator}, but was asked for {requested}"
        );
        report.accelerator_verified = true;
    }
    ensure!(
        meta.curves.len() <= limits::CURVES,
        "there are more than the limit of {} curves",
        limits::CURVES
    );
    let text =
        |value: serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let known = meta.versions.into_iter().filter(|(_, version)| !version.is_null());
    report.versions = known.map(|(name, version)| (name, text(version))).collect();
    report.device = meta.device;
    report.curves =
        meta.curves.into_iter().map(|(stage, losses)| losses.into_curve(stage)).collect();
    Ok(())
}

impl Losses {
    fn into_curve(self, stage: String) -> Curve {
        let (loss, validation_loss) = match self {
            Self::Training(loss) => (loss.into_points(), Vec::new()),
            Self::Both { loss, validation_loss } => {
                (loss.into_points(), validation_loss.map(Series::into_points).unwrap_or_default())
            }
        };
        let steps = loss.iter().chain(&validation_loss).map(|(step, _)| *step).max().unwrap_or(0);
        Curve { stage, steps, loss, validation_loss, ..Curve::default() }
    }
}

impl Series {
    fn into_points(self) -> Vec<Point> {
        match self {
            Self::EveryStep(losses) => (1..).zip(losses).collect(),
            Self::Points(points) => points,
        }
    }
}
