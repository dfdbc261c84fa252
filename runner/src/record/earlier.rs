//! What a proof's stored records say of its observed inputs, for the runs that follow them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use super::fingerprint::Fingerprint;
use super::input::Input;
use super::store::Stored;
use crate::project::cell::Cell;

#[derive(Default)]
pub(crate) struct Earlier {
    /// Of the unretracted records that observed anything.
    pub by_cell: BTreeMap<Cell, Vec<Fingerprint>>,
    /// Every input that any of those observed.
    pub names: BTreeSet<String>,
    /// It grows with the runs of this process.
    created: Mutex<BTreeSet<String>>,
}

impl Earlier {
    pub(super) fn of(records: Vec<Stored>) -> Self {
        let mut earlier = Self::default();
        for Stored { record, retraction, .. } in records {
            earlier.add_created(&record.fingerprint.created);
            if retraction.is_none() && !record.fingerprint.observed.is_empty() {
                earlier.names.extend(record.fingerprint.observed.iter().cloned());
                earlier.by_cell.entry(record.cell()).or_default().push(record.fingerprint);
            }
        }
        earlier
    }

    /// A fixture leaves no records, but its inputs are in those of the proofs that used it.
    pub(super) fn of_fixture(name: &str, records: impl Iterator<Item = Stored>) -> Self {
        let mut earlier = Self::default();
        for Stored { record, .. } in records {
            earlier.add_created(&record.fingerprint.created);
            let own = record.fingerprint.observed.iter().filter_map(|it| match Input::named(it) {
                Input::OfFixture { fixture, input } if fixture == name => Some(input.to_owned()),
                _ => None,
            });
            earlier.names.extend(own);
        }
        earlier
    }

    /// As [`Fingerprint::created`].
    pub(crate) fn created(&self) -> BTreeSet<String> {
        self.created.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn add_created(&self, paths: &BTreeSet<String>) {
        self.created.lock().unwrap_or_else(PoisonError::into_inner).extend(paths.iter().cloned());
    }
}
