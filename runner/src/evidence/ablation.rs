//! Whether a variant breaks a proof, which is what `must_miss` demands of it.
//!
//! A miss proves that the checks can notice the variant only if it comes for the right reason: a
//! whole run, with finite numbers, fails an ordinary check at a seed that the base variant meets.

use std::fmt;

use serde::Serialize;

use super::counting::{Evidence, JudgedRecord};
use super::judgement::non_finite;
use crate::project::cell::{Budget, Cell};
use crate::project::registry::{BASE_VARIANT, Proof};
use crate::record::Outcome;

/// What a variant does to a proof at one seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ablation {
    /// Some run meets every ordinary check.
    Survived,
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

impl Ablation {
    /// From the runs of a complete cell, before the base variant is looked at.
    pub(super) fn of_runs(proof: &Proof, runs: &[JudgedRecord]) -> Self {
        let diverged = |run: &JudgedRecord| non_finite(&run.stored.record, &proof.checks) > 0;
        // By its values, since a rerun must not erase the pass of a run that then went wrong.
        let survives = |run: &JudgedRecord| {
            let mut ordinary = proof.checks.iter().filter(|check| check.is_ordinary());
            let value = |check| run.stored.record.deciding_value(check);
            !diverged(run)
                && ordinary.all(|check| value(check).is_some_and(|it| check.bound.admits(it)))
        };
        // A run that leaves out a measurement finishes too, as an error.
        let misses_whole = |run: &JudgedRecord| {
            run.stored.record.finished() && !run.is_partial() && run.counts_as() == Outcome::NotMet
        };
        if runs.iter().any(survives) {
            Self::Survived
        } else if runs.iter().any(diverged) {
            Self::Diverged
        } else if runs.iter().any(misses_whole) {
            Self::Unpaired
        } else {
            Self::Unfinished
        }
    }

    /// What a `must_miss` cell counts as in a gate. `None` is a missing cell.
    pub(super) fn counts_as(self) -> Option<Outcome> {
        match self {
            Self::Broken => Some(Outcome::Met),
            Self::Survived | Self::Diverged | Self::BaseMisses => Some(Outcome::NotMet),
            Self::Unfinished => Some(Outcome::Error),
            Self::Unpaired => None,
        }
    }
}

impl Evidence<'_> {
    /// For a complete, full cell of any variant but the base.
    pub(crate) fn ablation(&self, cell: &Cell) -> Option<Ablation> {
        let varied = cell.variant != BASE_VARIANT && cell.budget == Budget::Full;
        if !varied || !self.standing(cell).is_complete() {
            return None;
        }
        let alone = Ablation::of_runs(self.proof, &self.current_runs(cell));
        let base = self.standing(&Cell { variant: BASE_VARIANT.to_owned(), ..cell.clone() });
        Some(match base.counted().filter(|_| alone == Ablation::Unpaired) {
            Some(run) if run.judgement.meets_ordinary_checks() => Ablation::Broken,
            Some(_) => Ablation::BaseMisses,
            None => alone,
        })
    }
}

impl fmt::Display for Ablation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Survived => "it must miss, but no ordinary check fails",
            Self::Diverged => "it must miss with finite numbers, but a measurement is not finite",
            Self::Unfinished => "it must miss in a whole run, but none finished",
            Self::BaseMisses => "it must miss where base is met, but base misses too",
            Self::Unpaired => "it must miss where base is met, but base has no complete run there",
            Self::Broken => "it misses, as it must",
        })
    }
}
