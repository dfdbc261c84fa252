//! `doctor`: checks the project, lists the devices, and compares each with the CPU.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use serde_json::json;

use super::App;
use crate::execute::worker::ParityPass;
use crate::present::terminal::{self, Table, coloured};
use crate::project::cell::Target;
use crate::project::device::{Accelerator, Parity};
use crate::project::exit::Exit;
use crate::project::suite::Suite;
use crate::project::text::{self, count, plain};
use crate::record::Outcome;
use crate::record::project::{NoProject, Project};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Try only this kind of device, and fail if there is none
    #[arg(long, value_name = "KIND", value_parser = super::flags::accelerator())]
    accelerator: Option<Accelerator>,
    /// Try only this backend, and fail if it has no device
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
}

#[derive(Serialize)]
struct Examined {
    #[serde(flatten)]
    target: Target,
    /// `None` where no device opened.
    device: Option<String>,
    ok: bool,
    parity: Option<Parity>,
    error: Option<String>,
    versions: BTreeMap<String, String>,
}

/// What is wrong, and the exit code that it earns.
type Problem = (Exit, String);

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let devices = self.devices(app.suite)?;
        let (summary, mut problems) = match app.project() {
            Ok(project) => (describe(&project), problems(&project)),
            Err(error) if error.is::<NoProject>() => (error.to_string(), Vec::new()),
            Err(error) => (
                "the registry cannot be read".to_owned(),
                vec![(Exit::Usage, format!("{error:#}"))],
            ),
        };
        for Examined { target, error, .. } in
            devices.iter().filter(|examined| examined.device.is_some() && !examined.ok)
        {
            problems.push((
                Exit::Incomplete,
                format!("{target}: {}", error.as_deref().unwrap_or_default()),
            ));
        }
        if (self.accelerator.is_some() || self.backend.is_some())
            && devices.iter().all(|examined| examined.device.is_none())
        {
            problems.push((Exit::Usage, "the device that was asked for is not there".to_owned()));
        }
        let only_cpu = devices.iter().all(|examined| {
            examined.device.is_none() || examined.target.accelerator == Accelerator::Cpu
        });
        let hint = only_cpu.then(|| app.suite.backends.hint()).flatten();

        if app.global.json {
            let problems: Vec<&String> = problems.iter().map(|(_, problem)| problem).collect();
            terminal::json(
                &json!({ "ok": problems.is_empty(), "problems": problems, "devices": devices, "hint": hint }),
            )?;
        } else {
            print(&devices);
            hint.inspect(|hint| say!("Hint: {}", text::plain_lines(hint)));
            say!("Project: {}", plain(&summary));
            problems.iter().for_each(|(_, problem)| terminal::error(problem));
            say!(
                "{} found",
                if problems.is_empty() {
                    "No problems".to_owned()
                } else {
                    count(problems.len(), "problem")
                }
            );
        }
        Ok(problems.iter().map(|(exit, _)| *exit).max().unwrap_or(Exit::Pass))
    }

    fn devices(&self, suite: &Suite) -> Result<Vec<Examined>> {
        if suite.modules.is_empty() {
            return Ok(Vec::new());
        }
        let backends =
            self.backend.as_deref().map_or_else(|| suite.backends.names(), |backend| vec![backend]);
        let accelerators =
            self.accelerator.map_or(Accelerator::ALL.to_vec(), |accelerator| vec![accelerator]);
        let pairs = backends.iter().flat_map(|backend| {
            accelerators.iter().rev().map(move |accelerator| (*accelerator, *backend))
        });
        // A pair that is asked for by name is tried anyway, so that its refusal is shown.
        let named = self.backend.is_some() && self.accelerator.is_some();
        pairs
            .filter(|(accelerator, backend)| named || suite.backends.runs_on(backend, *accelerator))
            .map(|(accelerator, backend)| {
                Ok(examine(suite, suite.target(accelerator, Some(backend))?))
            })
            .collect()
    }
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

fn print(devices: &[Examined]) {
    if devices.is_empty() {
        return say!(
            "No proofs are compiled into this binary. Command proofs choose their own devices."
        );
    }
    let mut table = Table::new(["Backend", "Accelerator", "Device", "Parity with the CPU"]);
    let mut last_absence = None;
    for Examined { target, device, ok, parity, error, .. } in devices {
        let error = plain(error.as_deref().unwrap_or_default());
        // A backend that is not built in gives the same reason for every accelerator.
        let absence = device.is_none().then(|| (&target.backend, error.clone()));
        let repeated = absence.is_some() && absence == last_absence;
        last_absence = absence;
        let finding = match (device, parity) {
            (None, _) if repeated => "likewise".to_owned(),
            (None, _) => error,
            (_, Some(parity)) if *ok => format!("{}: {parity}", coloured("ok", Outcome::Met)),
            _ => coloured(error, Outcome::NotMet).to_string(),
        };
        table.row([
            target.backend.clone(),
            target.accelerator.to_string(),
            plain(device.as_deref().unwrap_or("-")),
            finding,
        ]);
    }
    table.print();
    say!();
}

fn describe(project: &Project) -> String {
    let origin =
        project.registry_path.as_deref().map_or("the compiled-in registry".to_owned(), text::path);
    format!("{} in {origin}", count(project.registry.proofs.len(), "proof"))
}

fn problems(project: &Project) -> Vec<Problem> {
    let mut wrong = Vec::from_iter(project.outdated());
    if !project.suite.modules.is_empty() {
        wrong.extend(project.suite.out_of_step(&project.registry));
    }
    let mut faults =
        Vec::from_iter(project.store.check_root_writable().err().map(|error| format!("{error:#}")));
    for proof in &project.registry.proofs {
        let unfit = [
            project.story(proof).err(),
            proof.module().is_none().then(|| project.code(proof, None).err()).flatten(),
        ];
        wrong.extend(unfit.into_iter().flatten().map(|error| format!("{error:#}")));
        faults.extend(project.store.load(&proof.id).damaged.iter().map(ToString::to_string));
    }
    let wrong = wrong.into_iter().map(|problem| (Exit::Usage, problem));
    wrong.chain(faults.into_iter().map(|problem| (Exit::Incomplete, problem))).collect()
}
