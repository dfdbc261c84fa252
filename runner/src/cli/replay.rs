//! `replay`: the same cell again, compared bit for bit. It writes no evidence.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::App;
use super::flags::WorkerFlags;
use crate::difference::Difference;
use crate::events::{Event, Reporter};
use crate::evidence::Evidence;
use crate::exit::{Exit, Fault};
use crate::project::Project;
use crate::record::{Mode, Outcome};
use crate::store::Stored;
use crate::terminal::progress::Bars;
use crate::terminal::{self, coloured, some_of};
use crate::worker;

#[derive(clap::Args)]
#[command(mut_arg("threads", |arg| arg.help("Threads [default: as recorded]")))]
pub(super) struct Args {
    /// A record's file, or a proof's ID for its latest full record, preferring one that is current and whose device is here
    #[arg(value_name = "RECORD|ID")]
    record: String,
    #[command(flatten)]
    workers: WorkerFlags,
}

#[derive(Serialize)]
struct Replayed<'a> {
    identical: bool,
    record: String,
    #[serde(flatten)]
    difference: &'a Difference,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let Stored { path, record, .. } = self.find(&project)?;
        let path = terminal::path(&path);
        ensure!(
            record.finished(),
            "{path} is the record of an error, with no measurements to compare"
        );
        let proof = project.registry.proof(&record.proof)?;
        let changed = record
            .fingerprint
            .changed_code(&*project.code(proof, Some(&record.environment.backend))?);
        if !changed.is_empty() {
            warn!("the record is stale ({} changed), so this runs other code", some_of(&changed));
        }
        let mut cell = record.cell();
        cell.target = project.target(proof, cell.target.accelerator, Some(&cell.target.backend))?;
        if proof.module().is_some() {
            project.suite.open(&cell.target)?;
            project.outdated().inspect(|outdated| warn!("{outdated}"));
        }

        note!("{}", terminal::plain(&format!("Replaying {cell} from {path}")));
        let threads = self.workers.threads.unwrap_or(record.environment.threads);
        let options = worker::Options { threads, ..self.workers.options() };
        let (cancel, bars) = (worker::cancel_on_signals()?, Bars::default());
        if !options.no_capture {
            bars.report(Event::CellStarted { cell: &cell });
        }
        let again = worker::execute(&project, &cell, &record.params, &options, &cancel, &bars);
        drop(bars);
        let Some(again) = again.context(Fault("the replay could not run".to_owned()))? else {
            return Ok(Exit::Interrupted);
        };
        if let Some(error) = again.error.as_ref().filter(|_| !again.finished()) {
            bail!(Fault(format!("the replay failed: {error}")));
        }

        let difference = Difference::between(&record, &again);
        let identical = difference.moved.is_empty();
        if app.global.json {
            terminal::json(&Replayed { identical, record: path, difference: &difference })?;
        } else {
            terminal::difference::print(&difference, ["Recorded", "Replayed"]);
            let (word, colour) = if identical {
                ("is identical", Outcome::Met)
            } else {
                ("differs", Outcome::NotMet)
            };
            say!("{}", coloured(format!("The replay {word}"), colour).bold());
        }
        Ok(if identical { Exit::Pass } else { Exit::Miss })
    }

    fn find(&self, project: &Project) -> Result<Stored> {
        let path = Path::new(&self.record);
        if self.record.contains('/')
            || path.extension().is_some_and(|extension| extension == "json")
        {
            return Stored::open(path);
        }
        let proof = project.registry.proof(&self.record)?;
        let evidence = Evidence::load(project, proof)?;
        evidence.damaged.iter().for_each(|damaged| warn!("{damaged}"));
        let usable = |stored: &&Stored| {
            stored.retraction.is_none()
                && stored.record.mode == Mode::Full
                && stored.record.finished()
        };
        let mut devices = BTreeMap::new();
        // Of equals the last is taken, which is the newest.
        let latest = evidence.records.iter().filter(usable).max_by_key(|stored| {
            let record = &stored.record;
            // Committed evidence may come from a GPU that this machine lacks.
            let can_run =
                *devices.entry(record.environment.target()).or_insert_with_key(|target| {
                    proof.module().is_none() || project.suite.open(target).is_ok()
                });
            let code = project.code(proof, Some(&record.environment.backend));
            (
                can_run,
                code.is_ok_and(|code| record.fingerprint.code == code.digest),
                evidence.is_current(record),
            )
        });
        latest.cloned().with_context(|| {
            format!("{0} has no complete full record to replay; start with `run {0}`", proof.id)
        })
    }
}
