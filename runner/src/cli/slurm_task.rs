//! The hidden command that each task of `sweep --slurm` runs.

use std::collections::btree_map::Entry;
use std::path::PathBuf;

use anyhow::Result;

use super::{App, store_flags};
use crate::evidence::{Ending, EvidenceByProof};
use crate::execute::events::{Event, Reporter};
use crate::execute::pushing::Pushing;
use crate::execute::schedule::{self, Scheduler};
use crate::execute::slurm::{Frozen, Ledger};
use crate::execute::{load, worker};
use crate::present::summary::{Live, Rerun};
use crate::project::exit::Exit;
use crate::record::Outcome;
use crate::store::Store;

#[derive(clap::Args)]
pub(super) struct Args {
    index: usize,
    plan: PathBuf,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let mut work = Frozen::thaw(&self.plan, self.index, &project)?;
        let mut by_proof = EvidenceByProof::new();
        for cell in &work.cells {
            let proof = project.registry.proof(&cell.proof)?;
            if let Entry::Vacant(entry) = by_proof.entry(&proof.id) {
                entry.insert(load::evidence(&project, proof)?);
            }
        }
        // A task that was pre-empted and requeued goes on where it stopped.
        let ledger = Ledger::of(&self.plan, self.index);
        let finished = ledger.finished();
        work.cells.retain(|cell| {
            !finished.contains(cell) && schedule::must_run(cell, &by_proof[&cell.proof], work.force)
        });
        schedule::check_devices(&project, &work.cells)?;
        schedule::check_writable(&project, &work.cells)?;

        let store = work.store.as_ref().map(|it| Store::open(it, &project.results)).transpose()?;
        let pushing = store.as_ref().map(Pushing::to);
        let rerun = Rerun::default();
        let live = Live::new(work.cells.len(), &by_proof, &rerun, work.options.no_capture);
        let cancel = worker::cancel_on_signals()?;
        let scheduler = Scheduler {
            project: &project,
            options: work.options.clone(),
            jobs: Some(work.jobs),
            cancel: &cancel,
            reporter: &|event: Event<'_>| {
                ledger.report(event);
                pushing.iter().for_each(|pushing| pushing.report(event));
                live.report(event);
            },
            fail_fast: None,
        };
        let is_complete = |ending: &Ending| matches!(ending, Ending::Recorded(stored) if stored.record.outcome != Outcome::Error);
        let are_complete = scheduler.run(&work.cells).values().all(is_complete);
        let pushed = store_flags::finish(pushing, &cancel);
        Ok(if are_complete { pushed } else { Exit::Incomplete })
    }
}
