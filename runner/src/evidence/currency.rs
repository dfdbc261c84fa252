//! Which records of a cell are current, when its runs reported different inputs.
//!
//! If a miss read a file that a pass did not, an edit to that file must not leave the pass current
//! on its own. So the edit makes the whole cell stale, until it runs again. Every record whose own
//! inputs still hold then counts once more, so that this loses no miss either.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::record::Record;
use crate::record::fingerprint::{Code, Fingerprint, Today};
use crate::record::store::Stored;

pub(super) struct Currency {
    today: Today,
    /// The changed inputs of each distinct code, by which of its inputs were observed. Records share few.
    changed: BTreeMap<String, BTreeMap<BTreeSet<String>, Vec<String>>>,
}

impl Currency {
    pub(super) fn new(records: &[Stored], code: &Code, today: Today) -> Self {
        let mut changed = BTreeMap::<_, BTreeMap<_, _>>::new();
        let fingerprints = records.iter().map(|stored| &stored.record.fingerprint);
        for then in fingerprints.filter(|then| !then.observed.is_empty()) {
            let same_code = changed.entry(then.code.clone()).or_default();
            if !same_code.contains_key(&then.observed) {
                same_code.insert(then.observed.clone(), then.changed_code(code, &today));
            }
        }
        Self { today, changed }
    }

    /// Whether any record has an input that today's `sources` do not give.
    pub(super) fn observes(&self) -> bool {
        !(self.changed.is_empty() && self.today.installed.is_empty())
    }

    /// The record's own inputs that have changed.
    pub(super) fn changed(&self, then: &Fingerprint, code: &Code) -> Cow<'_, [String]> {
        let known = self.changed.get(&then.code).and_then(|same| same.get(&then.observed));
        known.map_or_else(|| then.changed_code(code, &self.today).into(), Cow::from)
    }

    /// For a record whose own inputs hold: those of its cell that have changed, with no run since.
    /// `cell` has the unretracted records with today's parameters.
    pub(super) fn changed_in_cell(
        &self,
        record: &Record,
        cell: &[&Record],
        code: &Code,
    ) -> Vec<String> {
        let changes = Vec::from_iter(cell.iter().map(|it| self.changed(&it.fingerprint, code)));
        let unseen = |own: &Fingerprint| {
            let mut unseen = BTreeSet::new();
            for (other, changed) in cell.iter().zip(&changes) {
                // One that differs in a listed source, or in a file that both read, is of other code.
                let is_extra = |name: &String| {
                    other.fingerprint.observed.contains(name) && !own.inputs.contains_key(name)
                };
                let is_unseen = |name: &&String| {
                    own.inherited.get(*name).is_none_or(|then| !self.today.holds(name, then))
                };
                if changed.iter().all(is_extra) {
                    unseen.extend(changed.iter().filter(is_unseen));
                }
            }
            unseen
        };
        let names = unseen(&record.fingerprint);
        let ran_since = |(other, changed): (&&Record, &Cow<[String]>)| {
            changed.is_empty() && other.finished() && unseen(&other.fingerprint).is_empty()
        };
        match names.is_empty() || cell.iter().zip(&changes).any(ran_since) {
            true => Vec::new(),
            false => names.into_iter().cloned().collect(),
        }
    }
}
