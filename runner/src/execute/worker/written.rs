//! What a command left in its scratch folder. The runner reads it, and not the worker, so that a
//! miss is found however the command and its worker ended.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::end::End;
use super::meta::Meta;
use super::output::Output;
use super::protocol::Report;
use crate::project::device::Accelerator;
use crate::project::registry::Check;
use crate::project::{limits, text};

/// How far a file's time may lag behind the clock.
pub(super) const CLOCK_TICK: Duration = Duration::from_millis(10);
pub(super) const OUTPUT_FILE: &str = "output.json";
pub(super) const EXAMPLES_FILE: &str = "examples.jsonl";
pub(super) const META_FILE: &str = "meta.json";
pub(super) const ARTIFACTS_FOLDER: &str = "artifacts";

/// Adds `PROOF_META` to the report.
pub(super) fn read_meta(scratch: &Path, requested: Accelerator, report: &mut Report) {
    let path = scratch.join(META_FILE);
    if !path.exists() {
        return;
    }
    let (text, damage) = read(&path);
    let meta = Meta::read(&text);
    if let Some(used) = meta.accelerator.filter(|used| *used != requested) {
        report.end.worsen(End::Invalid(format!(
            "PROOF_META: the command used the accelerator {used}, but was asked for {requested}"
        )));
    }
    if let Some(fault) = damage.or(meta.fault) {
        fail(report, format!("PROOF_META: {fault}"));
    }
    report.accelerator_verified = meta.accelerator == Some(requested);
    report.inputs = meta.inputs;
    report.device = meta.device;
    report.versions = meta.versions;
    report.curves = meta.curves;
    report.links = meta.links;
}

/// Adds `PROOF_OUTPUT` to the report.
pub(super) fn read_output(scratch: &Path, checks: &[Check], report: &mut Report) {
    let path = scratch.join(OUTPUT_FILE);
    let Ok(written_at) = path.metadata().and_then(|file| file.modified()) else {
        let cause =
            "the command exited with code 0 but wrote nothing to PROOF_OUTPUT or PROOF_EXAMPLES";
        return fail(report, cause.to_owned());
    };
    let (text, damage) = read(&path);
    let mut output = Output::read(&text, checks);
    if let Some(fault) = damage.or(output.fault) {
        fail(report, format!("cannot read PROOF_OUTPUT: {fault}"));
    }
    if !output.ignored.is_empty() {
        let names = text::some_of(&output.ignored);
        report.notes.push(format!("ignored what is no number and has no check: {names}"));
    }
    // What a command writes as it winds down is of a training that was cut short, and may well fail.
    let wound_down = |signalled_at: SystemTime| written_at + CLOCK_TICK >= signalled_at;
    if report.signalled_at.is_some_and(wound_down) && !report.end.is_complete() {
        output.values.retain(|_, value| !value.0.is_finite());
    }
    report.measurements = output.values;
}

/// As much of a file as can be read, which may hold a miss, and what is wrong with the rest.
fn read(path: &Path) -> (String, Option<String>) {
    let text = limits::read_damaged_text(path, limits::OUTPUT_BYTES);
    text.unwrap_or_else(|error| (String::new(), Some(error.to_string())))
}

/// When the command last wrote its measurements or examples, or else its losses.
pub(super) fn result_time(scratch: &Path) -> Option<SystemTime> {
    let written_at = |name| scratch.join(name).metadata().and_then(|file| file.modified()).ok();
    written_at(OUTPUT_FILE).max(written_at(EXAMPLES_FILE)).or_else(|| written_at(META_FILE))
}

/// Makes the run no pass. A miss stands.
pub(super) fn fail(report: &mut Report, cause: String) {
    report.end.worsen(End::of_fault(cause, true));
}
