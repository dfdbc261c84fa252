//! The runs whose measurements stand for each cell, today or in a baseline.

use std::collections::{BTreeMap, HashSet};

use super::counting::{Evidence, is_emulated};
use crate::inputs::Version;
use crate::project::cell::{Budget, Cell};
use crate::record::results::Stored;
use crate::record::{Outcome, Record};

/// The full runs of each cell that came to a result, oldest first. No list is empty.
pub(crate) type Measured = BTreeMap<Cell, Vec<Record>>;

fn has_result(record: &Record) -> bool {
    record.finished() || record.outcome == Outcome::NotMet
}

impl Evidence<'_> {
    /// The current runs of a cell that came to a result. It may lack a measurement that is checked.
    pub(crate) fn results(&self, cell: &Cell) -> Vec<&Record> {
        let runs = self.current_runs(cell).into_iter();
        runs.filter(|run| has_result(&run.stored.record) || run.counts_as() == Outcome::NotMet)
            .map(|run| &run.stored.record)
            .collect()
    }

    /// The [`Self::results`] of every full cell.
    pub(crate) fn measured(&self) -> Measured {
        let full = self.cells().filter(|cell| cell.budget == Budget::Full);
        let cells =
            full.map(|cell| (cell.clone(), self.results(cell).into_iter().cloned().collect()));
        cells.filter(|(_, runs): &(_, Vec<_>)| !runs.is_empty()).collect()
    }

    /// The unretracted full runs of any variant and device, stale ones too.
    pub(crate) fn history(&self) -> impl Iterator<Item = &Record> {
        counting(&self.records)
    }

    /// Whether these cells are two or more, and all their runs measured and learned the very same.
    /// Such a proof may ignore its seed, so its seeds are not independent evidence.
    pub(crate) fn seeds_repeat<'c>(&self, cells: impl IntoIterator<Item = &'c Cell>) -> bool {
        let mut seeds = cells.into_iter().map(|cell| self.results(cell));
        let Some(&first) = seeds.next().as_ref().and_then(|runs| runs.first()) else {
            return false;
        };
        let table = |run: &Record| run.examples.as_ref().map(|examples| examples.digest.clone());
        let is_same = |run: &&Record| {
            run.measurements == first.measurements
                && run.curves == first.curves
                && table(run) == table(first)
        };
        let mut others = seeds.peekable();
        others.peek().is_some() && others.all(|runs| runs.iter().all(is_same))
    }

    /// Drops the runs that have been withdrawn here, wherever else their copies lie.
    pub(crate) fn drop_retracted(&self, cell: &Cell, runs: &mut Vec<Record>) {
        let retracted = self.status(cell).retracted;
        runs.retain(|run| !retracted.iter().any(|stored| stored.record == *run));
    }
}

fn counting(records: &[Stored]) -> impl DoubleEndedIterator<Item = &Record> {
    let kept = records.iter().filter(|stored| stored.retraction.is_none());
    kept.map(|stored| &stored.record)
        .filter(|record| record.budget() == Budget::Full && !is_emulated(record))
}

/// For one proof's records with no sources beside them, oldest first: those of the newest code that
/// came to a result on each backend, with the newest parameters of each variant.
pub(crate) fn of_newest_fingerprint(records: &[Stored]) -> Measured {
    let (mut versions, mut params, mut measured) =
        (BTreeMap::new(), BTreeMap::new(), Measured::new());
    for record in counting(records).rev().filter(|record| has_result(record)) {
        let (own, backend, cell) =
            (&record.fingerprint, &record.environment.backend, record.cell());
        // Seeds of one version may each observe other inputs, and so differ in `code`.
        let (version, codes): &mut (Version, HashSet<_>) = versions.entry(backend).or_default();
        if !codes.contains(&own.code) && !version.admit(&own.manifest) {
            continue;
        }
        codes.insert(&own.code);
        if **params.entry((backend, &record.variant)).or_insert(&own.params) == own.params {
            measured.entry(cell).or_default().push(record.clone());
        }
    }
    measured.values_mut().for_each(|runs| runs.reverse());
    measured
}
