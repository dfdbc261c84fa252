//! `replay`: recorded cells again, compared bit for bit. It writes no evidence.

use std::sync::atomic::AtomicBool;

use anyhow::Result;
use serde::Serialize;

use super::App;
use super::flags::{self, DeviceChoice, WorkerFlags};
use crate::execute::events::{Event, Reporter};
use crate::execute::replay::{Finding, Replay, Wish};
use crate::execute::{jobs, worker};
use crate::present::terminal::progress::Bars;
use crate::present::terminal::{self, coloured};
use crate::project::diagnostics::write_lines;
use crate::project::exit::Exit;
use crate::project::registry::any_compiled;
use crate::project::text::{plain, quoted};
use crate::record::difference::Difference;
use crate::record::project::Project;
use crate::record::{Outcome, Record};

#[derive(clap::Args)]
#[command(
    mut_arg("threads", |arg| arg.help("Threads [default: the idle cores if the backend has the same bits on any number, or else as recorded]")),
    mut_arg("accelerator", |arg| arg.help("Where to compute. auto is as recorded")),
    mut_arg("backend", |arg| arg.help("The backend of compiled proofs [default: as recorded, or the default of another accelerator]"))
)]
pub(super) struct Args {
    /// Records' files, or proofs' IDs. An ID means the latest full record, preferring one that is current and whose device is here, or a CPU's if a device is named
    #[arg(value_name = "RECORD|ID", required = true)]
    records: Vec<String>,
    #[command(flatten)]
    device: DeviceChoice,
    /// Replays to run at once
    #[arg(short, long, value_name = "N", default_value = "1", help_heading = "Workers", value_parser = flags::jobs())]
    jobs: usize,
    #[command(flatten)]
    workers: WorkerFlags,
}

#[derive(Serialize)]
struct Replayed<'a> {
    identical: bool,
    record: &'a str,
    #[serde(flatten)]
    finding: Finding,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let replays = match self.plan(&project) {
            Ok(replays) => replays,
            Err(exit) => return Ok(exit),
        };
        let proofs = Vec::from_iter(replays.iter().map(|replay| replay.proof));
        self.device.backend(&proofs)?;
        if any_compiled(&proofs) {
            project.warn_if_outdated();
        }
        for Replay { cell, path, .. } in &replays {
            note!("{}", plain(&format!("Replaying {cell} from {path}")));
        }

        let findings = self.execute(&project, &replays, &*worker::cancel_on_signals()?);
        let results = Vec::from_iter(replays.iter().zip(findings).map(|(replay, finding)| {
            Replayed { identical: finding.exit() == Exit::Pass, record: &replay.path, finding }
        }));
        match &results[..] {
            [only] => present_one(app, only)?,
            several => present_several(app, several)?,
        }
        Ok(results.iter().map(|result| result.finding.exit()).fold(Exit::Pass, Exit::max))
    }

    /// Reports every argument that cannot be replayed, and then gives the worst of their codes.
    fn plan<'p>(&self, project: &'p Project) -> Result<Vec<Replay<'p>>, Exit> {
        let wish =
            Wish { accelerator: self.device.accelerator(), backend: self.device.any_backend() };
        let (mut replays, mut exit) = (Vec::new(), Exit::Pass);
        for name in &self.records {
            match Replay::plan(project, name, wish) {
                Ok(replay) => replays.push(replay),
                Err(error) => {
                    exit = exit.max(Exit::of(&error));
                    let several = self.records.len() > 1;
                    let error = if several { error.context(name.clone()) } else { error };
                    terminal::failure(&error);
                }
            }
        }
        if exit == Exit::Pass { Ok(replays) } else { Err(exit) }
    }

    fn execute(&self, project: &Project, replays: &[Replay], cancel: &AtomicBool) -> Vec<Finding> {
        let threads = |replay: &Replay| self.workers.threads.unwrap_or(replay.threads(project));
        let most = replays.iter().map(threads).fold(1, usize::max);
        let options = worker::Options { threads: most, ..self.workers.options() };
        let bars = Bars::default();
        let accelerator = |replay: &Replay| replay.cell.target.accelerator;
        jobs::run(replays, accelerator, Some(self.jobs), &options, |replay, slot| {
            let cell = &replay.cell;
            let options = worker::Options { threads: threads(replay), ..slot.clone() };
            // A bar would be torn by what the proof prints.
            if !options.no_capture {
                bars.report(Event::CellStarted { cell });
            }
            let finding = replay.run(project, &options, cancel, &bars);
            bars.finish(cell);
            finding
        })
    }
}

fn present_one(app: &App, result: &Replayed) -> Result<()> {
    match &result.finding {
        Finding::Compared(_) if app.global.json => terminal::json(result)?,
        Finding::Compared(difference) => print(difference),
        Finding::Error(error) => print_error(error),
        Finding::Interrupted(_) => {}
    }
    Ok(())
}

fn present_several(app: &App, results: &[Replayed]) -> Result<()> {
    for Replayed { record, finding, .. } in results {
        match finding {
            Finding::Compared(difference) if !app.global.json => {
                say!("{}", plain(record));
                print(difference);
                say!("");
            }
            Finding::Error(error) => print_error(&format!("{record}: {error}")),
            Finding::Compared(_) | Finding::Interrupted(_) => {}
        }
    }
    if app.global.json {
        return terminal::json(&results);
    }
    let count = |exit| results.iter().filter(|result| result.finding.exit() == exit).count();
    let (identical, different) = (count(Exit::Pass), count(Exit::Miss));
    let (all, unfinished) = (results.len(), results.len() - identical - different);
    say!("{identical} of {all} replays identical, {different} different, {unfinished} unfinished");
    Ok(())
}

fn print_error(error: &str) {
    let (cause, stderr) = Record::split_error(error);
    terminal::error(cause);
    write_lines(quoted(stderr));
}

fn print(difference: &Difference) {
    terminal::difference::print(difference, ["Recorded", "Replayed"]);
    let (words, colour) = match difference.is_identical {
        true => ("is identical", Outcome::Met),
        false => ("differs", Outcome::NotMet),
    };
    say!("{}", coloured(format!("The replay {words}"), colour).bold());
}
