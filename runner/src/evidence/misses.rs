//! Which records could keep a gate from passing, now or once an edit is undone.

use std::collections::BTreeMap;

use super::counting::Evidence;
use super::judgement::non_finite;
use crate::project::cell::Mode;
use crate::project::registry::{Check, Over};
use crate::record::{Outcome, Record};

pub(crate) struct Misses<'a> {
    evidence: &'a Evidence<'a>,
    /// A record of each variant and version of the code in which a seed fails a check on a mean.
    in_means: Vec<&'a Record>,
}

impl<'a> Misses<'a> {
    pub(crate) fn of(evidence: &'a Evidence) -> Self {
        let means = || evidence.proof.checks.iter().filter(|check| check.over == Over::Mean);
        let mut in_means = BTreeMap::new();
        for stored in evidence.records.iter().filter(|stored| stored.retraction.is_none()) {
            let record @ Record { variant, fingerprint, .. } = &stored.record;
            if record.mode == Mode::Full && means().any(|check| fails(record, check)) {
                in_means.insert((variant, &fingerprint.params, &fingerprint.code), record);
            }
        }
        Self { evidence, in_means: in_means.into_values().collect() }
    }

    /// By today's checks, or by those of its day.
    pub(crate) fn include(&self, record: &Record) -> bool {
        let proof = self.evidence.proof;
        // To be met is the finding of a variant that must miss.
        let survived = record.has_result() && proof.must_miss.contains(&record.variant);
        // Were the other seeds of a mean gone, their reruns could lift it.
        let shares_mean = |other: &&Record| {
            other.variant == record.variant
                && other.fingerprint.params == record.fingerprint.params
                && other.fingerprint.agrees_with(&record.fingerprint)
        };
        let by_checks = record.outcome == Outcome::NotMet
            || survived
            || proof.checks.iter().any(|check| fails(record, check))
            || self.in_means.iter().any(shares_mean);
        non_finite(record, &proof.checks) > 0 || record.mode == Mode::Full && by_checks
    }
}

fn fails(record: &Record, check: &Check) -> bool {
    record.deciding_value(check).is_some_and(|value| !check.bound.admits(value))
}
