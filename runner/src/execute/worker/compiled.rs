//! Runs a compiled proof, inside its worker.

use std::collections::BTreeMap;
use std::panic::{self, PanicHookInfo};
use std::sync::OnceLock;
use std::{fs, process};

use anyhow::{Context as _, Result, ensure};
use nix::sys::resource::UsageWho;

use super::ParityPass;
use super::end::Failure;
use super::line::Line;
use super::memory::peak_memory;
use super::protocol::{Message, Report, Request};
use super::reuse::{Surroundings, Turn};
use super::written::EXAMPLES_FILE;
use crate::project::context::{Context, Journal};
use crate::project::device::{Accelerator, Device};
use crate::project::examples::Writer;
use crate::project::measurements::Measurements;
use crate::project::share::Share;
use crate::project::suite::{Module, Suite};
use crate::record::ErrorKind;

/// The exit code of a Rust program that panicked.
const PANICKED: i32 = 101;

/// Returns whether the worker can take another cell.
pub(super) fn run(
    suite: &Suite,
    module: &str,
    build: &str,
    request: &Request,
    share: Share,
    turn: Turn,
    line: &Line,
) -> Result<bool> {
    let scratch = request.scratch();
    let knows_peak = turn.begin(scratch)?;
    let refusals = line.clone();
    on_panic(move |cause| refusals.send(&Message::Refused(format!("the device check {cause}"))));
    let (module, device, versions) = match prepare(suite, module, build, request, turn) {
        Ok(prepared) => prepared,
        Err(error) => {
            line.send(&Message::Refused(format!("{error:#}")));
            return Ok(false);
        }
    };
    let surroundings = Surroundings::before_proof(&*suite.backends, &device);

    let journal = Journal::default();
    let report = {
        let (journal, name) = (journal.clone(), device.name().to_owned());
        move |failure: Option<Failure>| {
            let (models, curves) = journal.models_and_curves();
            Report {
                end: failure.into(),
                device: Some(name.clone()),
                accelerator_verified: true,
                versions: versions.clone(),
                models,
                curves,
                links: journal.links(),
                asked_for_steps: journal.asked_for_steps(),
                peak_memory_bytes: peak_memory(UsageWho::RUSAGE_SELF).filter(|_| knows_peak),
                ..Report::default()
            }
        }
    };
    if turn == Turn::Later {
        line.send(&Message::Resumed);
    }
    let (crashes, crash_report) = (line.clone(), report.clone());
    on_panic(move |cause| {
        let failure = Failure { kind: ErrorKind::Crash, cause: format!("the proof {cause}") };
        crashes.finish(crash_report(Some(failure)));
    });

    let progress = line.clone();
    let context = Context {
        seed: request.cell.seed,
        cap: request.cap,
        threads: request.threads,
        share,
        params: request.params.clone(),
        device,
        journal,
        examples: Writer::to(scratch.join(EXAMPLES_FILE)),
        on_progress: Box::new(move |update| progress.send(&Message::Progress(update))),
    };
    let report = match (module.prove)(&context).map(Measurements::into_values) {
        Ok((mut measurements, fault)) => {
            let audit = context.audit();
            // Such a run is not the experiment that was asked for, so only its divergence counts.
            measurements.retain(|_, value| audit.is_ok() || !value.0.is_finite());
            let _ = audit.is_err().then(|| fs::remove_file(scratch.join(EXAMPLES_FILE)));
            let failure = audit.err().or(fault.map(anyhow::Error::msg)).map(Failure::from);
            Report { measurements, ..report(failure) }
        }
        Err(error) => report(Some(error.into())),
    };
    let surroundings = surroundings.filter(|_| report.end.is_complete());
    line.finish(report);
    let Some(surroundings) = surroundings else {
        return Ok(false);
    };
    // The report stands from here on, and the runner adds to it that the worker then died.
    on_panic(drop);
    surroundings.restore(&*suite.backends, &context.device)
}

fn prepare(
    suite: &Suite,
    module: &str,
    build: &str,
    request: &Request,
    turn: Turn,
) -> Result<(&'static Module, Device, BTreeMap<String, String>)> {
    ensure!(suite.build_digest() == build, "the binary was rebuilt while it ran; start it again");
    let target = &request.cell.target;
    let device = suite.open(target)?;
    if target.accelerator != Accelerator::Cpu && turn == Turn::First {
        ParityPass::of(suite, &device).require(|| {
            let parity = suite
                .backends
                .parity(&device)
                .with_context(|| format!("cannot check the parity of {target}"))?;
            ensure!(parity.holds(), "{target} fails parity with the CPU: {parity}");
            // Waits for a panic that another thread is still reporting, so that it leaves no pass.
            panic::set_hook(panic::take_hook());
            Ok(())
        })?;
    }
    let versions = suite.backends.versions(&device).into_iter().collect();
    Ok((suite.module(module)?, device, versions))
}

/// Makes a panic on any thread end the process: a library may catch one and train on over garbage.
fn on_panic(report: impl Fn(String) + Send + Sync + 'static) {
    type Hook = Box<dyn Fn(&PanicHookInfo) + Send + Sync>;
    // Taken only once, so that there is no moment between two hooks in which a panic is survived.
    static PRINT: OnceLock<Hook> = OnceLock::new();
    let print = PRINT.get_or_init(|| {
        drop(panic::take_hook());
        panic::take_hook()
    });
    panic::set_hook(Box::new(move |panic| {
        print(panic);
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        report(format!("panicked{place}: {}", panic.payload_as_str().unwrap_or("no message")));
        process::exit(PANICKED);
    }));
}
