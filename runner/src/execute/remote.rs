//! Runs cells on a Slurm cluster, and learns from the results folder how each ended.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::slurm::{Array, Request, Work};
use crate::evidence::{Attempts, Ending};
use crate::project::cell::{Cell, Mode};
use crate::project::plan::Plan;
use crate::record::project::Project;
use crate::record::results::{RecordId, ResultsFolder, Stored};

/// A cell's attempt is the record that appears for it while the array runs.
pub(crate) fn run(
    project: &Project,
    plan: &Plan,
    work: Work,
    request: &Request,
    cancel: &AtomicBool,
) -> Result<Attempts> {
    let smoke = work.cells.iter().any(|cell| cell.budget.mode() == Mode::Smoke);
    let load = if smoke { ResultsFolder::load_smoke } else { ResultsFolder::load };
    let records = || plan.proofs().flat_map(|proof| load(&project.results, &proof.id).records);
    let old: HashSet<RecordId> = records().map(|stored| stored.id).collect();
    let array = Array::submit(project, &work, request)?;
    array.wait(cancel)?;

    let new = records().filter(|stored| !old.contains(&stored.id));
    let mut new: BTreeMap<Cell, Stored> =
        new.map(|stored| (stored.record.cell(), stored)).collect();
    if !cancel.load(Ordering::Relaxed) {
        array.clean_up(&Vec::from_iter(
            (0..work.cells.len()).filter(|&place| !new.contains_key(&work.cells[place])),
        ));
    }
    let attempt = |cell| {
        let ending = new
            .remove(&cell)
            .map_or(Ending::Interrupted, |stored| Ending::Recorded(Box::new(stored)));
        (cell, ending)
    };
    Ok(work.cells.into_iter().map(attempt).collect())
}
