//! `doctor`: checks the project, lists the devices, and compares each with the CPU.

use anyhow::Result;
use serde_json::json;

use super::App;
use crate::execute::doctor::{self, Examined, SameBits};
use crate::execute::programs::{self, Program};
use crate::present::terminal::{self, Table, coloured};
use crate::project::device::Accelerator;
use crate::project::exit::Exit;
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

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let devices = doctor::devices(app.suite, self.accelerator, self.backend.as_deref())?;
        let project = app.project();
        let programs = project.as_ref().map(programs::examine).unwrap_or_default();
        let (summary, mut problems) = match &project {
            Ok(project) => (describe(project), doctor::problems(project)),
            Err(error) if error.is::<NoProject>() => (error.to_string(), Vec::new()),
            Err(error) => (
                "the registry cannot be read".to_owned(),
                vec![(Exit::Usage, format!("{error:#}"))],
            ),
        };
        problems.extend(programs.iter().filter_map(Program::problem).map(|why| (Exit::Usage, why)));
        let same_bits = project.as_ref().map(doctor::same_bits).unwrap_or_default();
        problems.extend(same_bits.iter().filter_map(SameBits::problem));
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
                &json!({ "ok": problems.is_empty(), "problems": problems, "devices": devices, "programs": programs, "same_bits": same_bits, "hint": hint }),
            )?;
        } else {
            print(&devices);
            hint.inspect(|hint| {
                terminal::write_block(&format!("Hint: {}", text::plain_lines(hint)))
            });
            programs.iter().for_each(|program| say!("{}", plain(&introduce(program))));
            same_bits.iter().filter_map(assure).for_each(|line| say!("{}", plain(&line)));
            say!("Project: {}", plain(&summary));
            // It is the first problem, and may quote lines of the registry.
            let unopened = project.err().filter(|error| !error.is::<NoProject>());
            unopened.iter().for_each(terminal::failure);
            let others = problems.iter().skip(unopened.iter().len());
            others.for_each(|(_, problem)| terminal::error(problem));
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

fn introduce(Program { command, path, python, used_by, .. }: &Program) -> String {
    let found = match (python, path) {
        (Some(python), _) => format!(
            "Python {} at {}, {} proof_runner",
            python.version,
            python.executable,
            if python.package { "with" } else { "without" }
        ),
        (None, Some(path)) => path.display().to_string(),
        (None, None) => "not found".to_owned(),
    };
    format!("`{}` ({}) is {found}", command.join(" "), text::some_of(used_by))
}

/// A failure is shown among the problems.
fn assure(SameBits { used_by, checked, error, .. }: &SameBits) -> Option<String> {
    let finding = match checked {
        None => "the library is here, and only a run can show whether the command starts a Python"
            .into(),
        Some(names) if names.is_empty() => {
            "the library loads, and there is no PyTorch or NumPy to check".into()
        }
        Some(names) => format!("the library takes the calls of {}", names.join(" and ")),
    };
    error.is_none().then(|| format!("`same_bits` ({}): {finding}", text::some_of(used_by)))
}

fn describe(project: &Project) -> String {
    let origin =
        project.registry_path.as_deref().map_or("the compiled-in registry".to_owned(), text::path);
    format!("{} in {origin}", count(project.registry.proofs.len(), "proof"))
}
