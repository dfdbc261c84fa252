//! Runs a compiled proof, inside its worker.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, panic, process};

use anyhow::{Context as _, Result, ensure};
use nix::sys::resource::UsageWho;

use super::ParityPass;
use super::end::Failure;
use super::line::Line;
use super::memory::peak_memory;
use super::protocol::{Message, Report, Request};
use super::written::EXAMPLES_FILE;
use crate::inputs::Manifest;
use crate::project::context::{Context, Journal};
use crate::project::device::{Accelerator, Device};
use crate::project::examples::Writer;
use crate::project::measurements::Measurements;
use crate::project::suite::{Module, Suite};
use crate::record::ErrorKind;

/// The exit code of a Rust program that panicked.
const PANICKED: i32 = 101;

pub(super) fn run(
    suite: &Suite,
    module: &str,
    code: &str,
    scratch: &Path,
    request: &Request,
    line: &Line,
) {
    let refusals = line.clone();
    on_panic(move |cause| refusals.send(&Message::Refused(format!("the device check {cause}"))));
    let (module, device, versions) = match prepare(suite, module, code, request) {
        Ok(prepared) => prepared,
        Err(error) => return line.send(&Message::Refused(format!("{error:#}"))),
    };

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
                peak_memory_bytes: peak_memory(UsageWho::RUSAGE_SELF),
                ..Report::default()
            }
        }
    };
    let (crashes, crash_report) = (line.clone(), report.clone());
    on_panic(move |cause| {
        let failure = Failure { kind: ErrorKind::Crash, cause: format!("the proof {cause}") };
        crashes.finish(crash_report(Some(failure)));
    });

    let progress = line.clone();
    let context = Context {
        seed: request.cell.seed,
        cap: request.cell.budget.cap(),
        threads: request.threads,
        params: request.params.clone(),
        device,
        journal,
        examples: Writer::to(scratch.join(EXAMPLES_FILE)),
        on_progress: Box::new(move |update| progress.send(&Message::Progress(update))),
    };
    line.finish(match (module.prove)(&context).map(Measurements::into_values) {
        Ok((mut measurements, fault)) => {
            let audit = context.audit();
            // Such a run is not the experiment that was asked for, so only its divergence counts.
            measurements.retain(|_, value| audit.is_ok() || !value.0.is_finite());
            let _ = audit.is_err().then(|| fs::remove_file(scratch.join(EXAMPLES_FILE)));
            let failure = audit.err().or(fault.map(anyhow::Error::msg)).map(Failure::from);
            Report { measurements, ..report(failure) }
        }
        Err(error) => report(Some(error.into())),
    });
    // Waits for a panic that another thread is still reporting, which then ends the process.
    drop(panic::take_hook());
}

fn prepare(
    suite: &Suite,
    module: &str,
    code: &str,
    request: &Request,
) -> Result<(&'static Module, Device, BTreeMap<String, String>)> {
    let (sources, target) = (suite.sources()?, &request.cell.target);
    let backend = Some(target.backend.as_str());
    let same_code = sources
        .inputs(module, backend)
        .is_some_and(|inputs| Manifest::of_build(inputs).code() == code);
    ensure!(same_code, "the binary was rebuilt while it ran; start it again");
    let device = suite.open(target)?;
    if target.accelerator != Accelerator::Cpu {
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
    let mut versions = sources.versions(backend);
    versions.extend(suite.backends.versions(&device));
    Ok((suite.module(module)?, device, versions))
}

/// Makes a panic on any thread end the process: a library may catch one and train on over garbage.
fn on_panic(report: impl Fn(String) + Send + Sync + 'static) {
    drop(panic::take_hook());
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        print(panic);
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        report(format!("panicked{place}: {}", panic.payload_as_str().unwrap_or("no message")));
        process::exit(PANICKED);
    }));
}
