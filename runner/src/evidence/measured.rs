//! The runs whose measurements stand for each cell, today or in a baseline.

use std::collections::BTreeMap;

use super::counting::{Evidence, is_emulated};
use crate::project::cell::{Budget, Cell};
use crate::record::fingerprint::Fingerprint;
use crate::record::store::Stored;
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

    /// Whether this run has been withdrawn here, wherever else a copy of it lies.
    pub(crate) fn retracts(&self, record: &Record) -> bool {
        self.retracted().any(|retracted| retracted.record == Some(record))
    }
}

fn counting(records: &[Stored]) -> impl DoubleEndedIterator<Item = &Record> {
    let kept = records.iter().filter(|stored| stored.retraction.is_none());
    kept.map(|stored| &stored.record)
        .filter(|record| record.budget() == Budget::Full && !is_emulated(record))
}

/// For one proof's records with no sources beside them, oldest first: those of the newest code on
/// each backend, with the newest parameters of each variant.
pub(crate) fn of_newest_fingerprint(records: &[Stored]) -> Measured {
    let (mut codes, mut params, mut measured) = (BTreeMap::new(), BTreeMap::new(), Measured::new());
    for record in counting(records).rev() {
        let (own, backend) = (&record.fingerprint, &record.environment.backend);
        // Seeds of one version may each observe other inputs, and so differ in `code`.
        let newest: &mut BTreeMap<&str, &Fingerprint> = codes.entry(backend).or_default();
        if !newest.contains_key(&*own.code) && !newest.values().all(|newer| newer.agrees_with(own))
        {
            continue;
        }
        newest.insert(&own.code, own);
        let params = params.entry((backend, &record.variant)).or_insert(&own.params);
        if **params == own.params && has_result(record) {
            measured.entry(record.cell()).or_default().insert(0, record.clone());
        }
    }
    measured
}
