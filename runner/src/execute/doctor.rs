//! Checks a project, and compares each device with the CPU.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use super::worker::ParityPass;
use super::{load, same_bits};
use crate::project::cell::Target;
use crate::project::device::{Accelerator, Parity};
use crate::project::exit::Exit;
use crate::project::suite::Suite;
use crate::project::text::some_of;
use crate::record::project::Project;

#[derive(Serialize)]
pub(crate) struct Examined {
    #[serde(flatten)]
    pub target: Target,
    /// `None` where no device opened.
    pub device: Option<String>,
    pub ok: bool,
    pub parity: Option<Parity>,
    pub error: Option<String>,
    pub versions: BTreeMap<String, String>,
}

/// Whether the proofs with `same_bits` that start one Python can have it.
#[derive(Serialize)]
pub(crate) struct SameBits {
    /// The words that start it, if they can be told.
    pub command: Option<Vec<String>>,
    pub used_by: Vec<String>,
    /// The distributions that passed their check.
    pub checked: Option<Vec<String>>,
    pub error: Option<String>,
}

impl SameBits {
    pub(crate) fn problem(&self) -> Option<Problem> {
        let (users, why) = (some_of(&self.used_by), self.error.as_ref()?);
        Some((Exit::Usage, format!("{users}: `same_bits` cannot hold: {why}")))
    }
}

/// What is wrong, and the exit code that it earns.
pub(crate) type Problem = (Exit, String);

/// Every device, or those of the accelerator and backend that were asked for.
pub(crate) fn devices(
    suite: &Suite,
    accelerator: Option<Accelerator>,
    backend: Option<&str>,
) -> Result<Vec<Examined>> {
    if suite.modules.is_empty() {
        return Ok(Vec::new());
    }
    let backends = backend.map_or_else(|| suite.backends.names(), |backend| vec![backend]);
    let accelerators =
        accelerator.map_or(Accelerator::ALL.to_vec(), |accelerator| vec![accelerator]);
    let pairs = backends.iter().flat_map(|backend| {
        accelerators.iter().rev().map(move |accelerator| (*accelerator, *backend))
    });
    // A pair that is asked for by name is tried anyway, so that its refusal is shown.
    let named = backend.is_some() && accelerator.is_some();
    pairs
        .filter(|(accelerator, backend)| named || suite.backends.runs_on(backend, *accelerator))
        .map(|(accelerator, backend)| Ok(examine(suite, suite.target(accelerator, Some(backend))?)))
        .collect()
}

fn examine(suite: &Suite, target: Target) -> Examined {
    let mut examined = Examined {
        target,
        device: None,
        ok: false,
        parity: None,
        error: None,
        versions: BTreeMap::new(),
    };
    let result = without_panic(|| {
        suite.backends.open(examined.target.accelerator, &examined.target.backend)
    })
    .and_then(|device| {
        examined.device = Some(device.name().to_owned());
        examined.versions.extend(suite.backends.versions(&device));
        let checked = without_panic(|| suite.backends.parity(&device)).and_then(|parity| {
            examined.parity = Some(parity);
            ensure!(parity.holds(), "fails parity with the CPU: {parity}");
            Ok(())
        });
        checked.inspect_err(|_| ParityPass::of(suite, &device).revoke())
    });
    examined.ok = result.is_ok();
    examined.error = result.err().map(|error| format!("{error:#}"));
    examined
}

/// Fails if `work` panics, or if any thread does meanwhile, as a worker would.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static PANICKED: AtomicBool = AtomicBool::new(false);
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PANICKED.store(true, Ordering::SeqCst);
        print(panic);
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    drop(panic::take_hook());
    match (result, PANICKED.swap(false, Ordering::SeqCst)) {
        (Ok(Ok(value)), false) => Ok(value),
        (Ok(Err(error)), _) => Err(error),
        _ => Err(anyhow!("the backend panicked")),
    }
}

pub(crate) fn same_bits(project: &Project) -> Vec<SameBits> {
    let mut users = BTreeMap::<_, Vec<String>>::new();
    for proof in project.registry.proofs.iter().filter(|proof| proof.has_same_bits()) {
        for launcher in BTreeSet::from_iter(same_bits::launchers(project, proof)) {
            users.entry(launcher).or_default().push(proof.id.to_string());
        }
    }
    let examine = |(command, used_by): (Option<Vec<String>>, _)| {
        let check = |launcher| same_bits::check_libraries(launcher, &project.root);
        let found =
            same_bits::check_machine().and_then(|()| command.as_deref().map(check).transpose());
        let error = found.as_ref().err().map(|error| format!("{error:#}"));
        let checked = found.ok().flatten().map(|account| account.checked.into_keys().collect());
        SameBits { command, used_by, checked, error }
    };
    users.into_iter().map(examine).collect()
}

pub(crate) fn problems(project: &Project) -> Vec<Problem> {
    let mut wrong = Vec::from_iter(project.outdated());
    if !project.suite.modules.is_empty() {
        wrong.extend(project.suite.out_of_step(&project.registry));
    }
    let mut faults = Vec::from_iter(
        project.results.check_root_writable().err().map(|error| format!("{error:#}")),
    );
    for proof in &project.registry.proofs {
        let unfit = [
            project.story(proof).err(),
            proof.module().is_none().then(|| project.declared(proof, None).err()).flatten(),
        ];
        wrong.extend(unfit.into_iter().flatten().map(|error| format!("{error:#}")));
        let damaged = load::evidence_if_any(project, proof).map(|evidence| evidence.damaged);
        let damaged = damaged.unwrap_or_else(|_| project.results.load(&proof.id).damaged);
        faults.extend(damaged.iter().map(ToString::to_string));
    }
    let wrong = wrong.into_iter().map(|problem| (Exit::Usage, problem));
    wrong.chain(faults.into_iter().map(|problem| (Exit::Incomplete, problem))).collect()
}
