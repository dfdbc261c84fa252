//! Whether a variant breaks a proof, which is what `must_miss` demands of it.
//!
//! A miss proves that the checks can notice the variant only if it comes for the right reason: a
//! whole run, with finite numbers, fails an ordinary check at a seed that the base variant meets.
//! Where the registry names the checks to break, both halves of that rule speak of those alone.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::counting::{Evidence, JudgedRecord};
use super::judgement::non_finite;
use crate::project::cell::{Budget, Cell};
use crate::project::registry::{BASE_VARIANT, Check, Proof, UNTRAINED_VARIANT};
use crate::record::{Outcome, Record};

/// What a variant does to a proof at one seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ablation {
    /// Some run meets every ordinary check.
    Survived,
    /// Some run misses, but still meets the checks on a measurement that it must break.
    WrongReason,
    /// Some run has a measurement that is not finite.
    Diverged,
    /// It fails a check, but only in runs that then crashed or left out a measurement.
    Unfinished,
    BaseMisses,
    /// It misses, but the base variant has no complete run to hold it to.
    Unpaired,
    Broken,
}

/// Whether the registry wants this cell to miss. A capped run has only to stay finite.
pub(crate) fn must_miss(proof: &Proof, cell: &Cell) -> bool {
    cell.budget == Budget::Full && proof.must_miss.contains(&cell.variant)
}

/// Whether a run went to its end and measured all that is checked.
pub(super) fn is_whole(run: &JudgedRecord) -> bool {
    // A run that leaves out a measurement finishes too, as an error.
    run.stored.record.finished() && !run.is_partial() && run.counts_as() != Outcome::Error
}

/// Whether a run is finite, and has values that meet each of the checks that `is_chosen` picks.
fn meets(proof: &Proof, record: &Record, is_chosen: impl Fn(&Check) -> bool) -> bool {
    let is_met = |check| record.deciding_value(check).is_some_and(|it| check.bound.admits(it));
    non_finite(record, &proof.checks) == 0
        && proof.checks.iter().filter(|check| is_chosen(check)).all(is_met)
}

/// Whether a run meets every ordinary check. That goes by its values, since nothing may erase the
/// pass of a run that then went wrong.
pub(super) fn survives(proof: &Proof, record: &Record) -> bool {
    meets(proof, record, Check::is_ordinary)
}

/// The names that the registry says a run's variant must break, and that the run leaves met.
pub(super) fn spared<'p>(proof: &'p Proof, record: &Record) -> Vec<&'p str> {
    let named = proof.must_miss.named(&record.variant).iter().map(String::as_str);
    named.filter(|name| meets(proof, record, |check| check.answers_to(name))).collect()
}

impl Ablation {
    /// From the runs of a complete cell, before the base variant is looked at.
    pub(super) fn of_runs(proof: &Proof, runs: &[JudgedRecord]) -> Self {
        let diverged = |run: &JudgedRecord| non_finite(&run.stored.record, &proof.checks) > 0;
        let spares = |run: &JudgedRecord| !spared(proof, &run.stored.record).is_empty();
        let misses_whole = |run: &JudgedRecord| is_whole(run) && run.counts_as() == Outcome::NotMet;
        if runs.iter().any(|run| survives(proof, &run.stored.record)) {
            Self::Survived
        } else if runs.iter().any(spares) {
            Self::WrongReason
        } else if runs.iter().any(diverged) {
            Self::Diverged
        } else if runs.iter().any(misses_whole) {
            Self::Unpaired
        } else {
            Self::Unfinished
        }
    }

    /// Whether it shows that what the variant must break can be met without the behaviour. Nothing
    /// excuses that.
    pub(crate) fn is_survival(self) -> bool {
        matches!(self, Self::Survived | Self::WrongReason)
    }

    /// In words, with what the `runs` that it rests on add to them.
    pub(crate) fn explain(self, proof: &Proof, runs: &[JudgedRecord]) -> String {
        let records = || runs.iter().map(|run| &run.stored.record);
        let names = Vec::from_iter(BTreeSet::from_iter(records().flat_map(|it| spared(proof, it))));
        match self {
            Self::WrongReason if !names.is_empty() => {
                format!("it must break {}, but misses only other checks", names.join(" and "))
            }
            Self::Survived if records().any(|record| record.variant == UNTRAINED_VARIANT) => {
                format!("{self}, so the checks need no learning or the proof trained all the same")
            }
            _ => self.to_string(),
        }
    }

    /// What a `must_miss` cell counts as in a gate. `None` is a missing cell.
    pub(super) fn counts_as(self) -> Option<Outcome> {
        match self {
            Self::Broken => Some(Outcome::Met),
            Self::Survived | Self::WrongReason | Self::Diverged | Self::BaseMisses => {
                Some(Outcome::NotMet)
            }
            Self::Unfinished => Some(Outcome::Error),
            Self::Unpaired => None,
        }
    }
}

impl Evidence<'_> {
    /// For a complete, full cell of any variant but the base.
    pub(crate) fn ablation(&self, cell: &Cell) -> Option<Ablation> {
        let varied = cell.variant != BASE_VARIANT && cell.budget == Budget::Full;
        if !varied || !self.status(cell).is_complete() {
            return None;
        }
        let alone = Ablation::of_runs(self.proof, &self.current_runs(cell));
        let base = Cell { variant: BASE_VARIANT.to_owned(), ..cell.clone() };
        let named = self.proof.must_miss.named(&cell.variant);
        let is_named = |check: &Check| named.iter().any(|name| check.answers_to(name));
        let meets_named = |run: &JudgedRecord| {
            !named.is_empty()
                && is_whole(run)
                && self.results(&base).iter().all(|record| meets(self.proof, record, is_named))
        };
        Some(match self.status(&base).counted().filter(|_| alone == Ablation::Unpaired) {
            Some(run) if run.judgement.meets_ordinary_checks() || meets_named(run) => {
                Ablation::Broken
            }
            Some(_) => Ablation::BaseMisses,
            None => alone,
        })
    }

    /// As [`Ablation::explain`], from the current runs of a cell.
    pub(crate) fn explain(&self, cell: &Cell, ablation: Ablation) -> String {
        ablation.explain(self.proof, &self.current_runs(cell))
    }
}

impl fmt::Display for Ablation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Survived => "it must miss, but no ordinary check fails",
            Self::WrongReason => "it misses, but not on all that it must break",
            Self::Diverged => "it must miss with finite numbers, but a measurement is not finite",
            Self::Unfinished => "it must miss in a whole run, but none finished",
            Self::BaseMisses => "it must miss where base is met, but base misses too",
            Self::Unpaired => "it must miss where base is met, but base has no complete run there",
            Self::Broken => "it misses, as it must",
        })
    }
}
