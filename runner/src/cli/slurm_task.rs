//! The hidden command that each task of `sweep --slurm` runs.

use std::collections::btree_map::Entry;
use std::path::PathBuf;

use anyhow::Result;

use super::App;
use crate::events::Ending;
use crate::evidence::Evidence;
use crate::exit::Exit;
use crate::record::Outcome;
use crate::sweep::output::{Live, Rerun};
use crate::sweep::plan::Library;
use crate::sweep::schedule::{self, Scheduler};
use crate::sweep::slurm::Frozen;
use crate::worker;

#[derive(clap::Args)]
pub(super) struct Args {
    index: usize,
    plan: PathBuf,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let mut work = Frozen::thaw(&self.plan, self.index, &project)?;
        let mut library = Library::new();
        for cell in &work.cells {
            let proof = project.registry.proof(&cell.proof)?;
            if let Entry::Vacant(entry) = library.entry(&proof.id) {
                entry.insert(Evidence::load(&project, proof)?);
            }
        }
        // A task that was pre-empted and requeued goes on where it stopped.
        work.cells.retain(|cell| schedule::must_run(cell, &library[&cell.proof], work.force));
        schedule::check_devices(&project, &work.cells)?;
        schedule::check_writable(&project, &work.cells)?;

        let rerun = Rerun(Vec::new());
        let scheduler = Scheduler {
            project: &project,
            options: work.options.clone(),
            jobs: Some(work.jobs),
            cancel: &*worker::cancel_on_signals()?,
            reporter: &Live::new(work.cells.len(), &library, &rerun, work.options.no_capture),
            fail_fast: None,
        };
        let is_complete = |ending: &Ending| matches!(ending, Ending::Recorded(stored) if stored.record.outcome != Outcome::Error);
        Ok(if scheduler.run(&work.cells).values().all(is_complete) {
            Exit::Pass
        } else {
            Exit::Incomplete
        })
    }
}
