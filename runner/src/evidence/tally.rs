//! From the outcomes of cells to a verdict.

use std::fmt;

use serde::Serialize;

use super::ablation::{Ablation, must_miss};
use super::grade::CellGrade;
use crate::project::cell::{Budget, Cell};
use crate::project::exit::Exit;
use crate::project::registry::{NoAblation, Proof};
use crate::record::Outcome;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Tally {
    pub met: usize,
    pub not_met: usize,
    /// Those of `not_met` that fail only checks with a `known_miss`.
    pub excused: usize,
    /// Those of `not_met` that must miss and do not.
    #[serde(skip)]
    pub survived: usize,
    /// Cells whose current records are all errors.
    pub errors: usize,
    /// Cells with no current record: stale ones too.
    pub missing: usize,
    /// Files of the proof that could not be read. They are not cells.
    pub damaged: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GateVerdict {
    Pass,
    Miss,
    /// A miss that the registry expects.
    KnownMiss,
    /// A pass where the registry expects a miss.
    UnexpectedPass,
    /// An error, a missing cell, an unreadable file, an unjudged mean or the lack of an ablation
    /// stands in the way of a verdict.
    Incomplete,
}

impl Tally {
    /// Counts one cell.
    pub(crate) fn add(&mut self, grade: CellGrade) {
        self.excused += usize::from(grade.excused);
        self.survived += usize::from(grade.ablation.is_some_and(Ablation::is_survival));
        match grade.outcome {
            Some(Outcome::Met) => self.met += 1,
            Some(Outcome::NotMet) => self.not_met += 1,
            Some(Outcome::Error) => self.errors += 1,
            None => self.missing += 1,
        }
    }

    /// The cells of two groups of one proof, which share its damaged files.
    pub(super) fn merge(self, other: Self) -> Self {
        Self {
            met: self.met + other.met,
            not_met: self.not_met + other.not_met,
            excused: self.excused + other.excused,
            survived: self.survived + other.survived,
            errors: self.errors + other.errors,
            missing: self.missing + other.missing,
            damaged: self.damaged.max(other.damaged),
        }
    }

    /// The cells with a current record, errors included.
    pub(crate) fn current(&self) -> usize {
        self.cells() - self.missing
    }

    /// Whether enough cells would be met, if all but the unexcused misses were.
    pub(super) fn can_reach(&self, min_pass: f64) -> bool {
        (self.cells() - self.not_met + self.excused) as f64 / self.cells() as f64 >= min_pass
    }

    /// The denominator.
    pub(crate) fn cells(&self) -> usize {
        self.met + self.not_met + self.errors + self.missing
    }

    /// The verdict on the group that `first` stands for. `min_pass` and `known_miss` speak of
    /// evidence: every smoke or ladder cell has to pass. Neither covers for a `must_miss` cell that
    /// is met, which shows that the checks can pass without the behaviour.
    pub(crate) fn verdict(&self, proof: &Proof, first: &Cell, min_pass: f64) -> GateVerdict {
        if self.cells() == 0 || self.errors + self.missing + self.damaged > 0 {
            return GateVerdict::Incomplete;
        }
        let full = first.budget == Budget::Full;
        let needed = if full { min_pass } else { 1.0 };
        let passes = self.met as f64 / self.cells() as f64 >= needed;
        let excusable = full && !must_miss(proof, first);
        let as_a_whole = excusable && proof.known_miss.is_some();
        let mut checks = proof.checks.iter().filter(|check| excusable && check.over.is_seed());
        let in_part = checks.any(|check| check.known_miss.is_some());
        match passes {
            _ if self.survived > 0 => GateVerdict::Miss,
            true if as_a_whole || (in_part && self.not_met == 0) => GateVerdict::UnexpectedPass,
            true => GateVerdict::Pass,
            false if as_a_whole || self.can_reach(needed) => GateVerdict::KnownMiss,
            false => GateVerdict::Miss,
        }
    }
}

impl GateVerdict {
    /// The verdict on a single run, which leaves any mean to a matrix.
    pub(crate) fn of_run(grade: CellGrade, proof: &Proof, cell: &Cell) -> Self {
        Tally::from_iter([grade]).verdict(proof, cell, 1.0)
    }

    /// A matrix of ablations cannot pass a proof that has none, unless the registry waives them.
    pub(super) fn given(self, no_ablation: Option<NoAblation>) -> Self {
        let is_unshown = no_ablation == Some(NoAblation::Undeclared) && self.exit() == Exit::Pass;
        if is_unshown { Self::Incomplete } else { self }
    }

    /// The pass, miss or incomplete that the verdicts of several groups come to.
    pub(super) fn overall(verdicts: impl IntoIterator<Item = Self>) -> Self {
        match verdicts.into_iter().map(Self::exit).max() {
            None | Some(Exit::Pass) => Self::Pass,
            Some(Exit::Miss) => Self::Miss,
            Some(_) => Self::Incomplete,
        }
    }

    pub(crate) fn exit(self) -> Exit {
        match self {
            Self::Pass | Self::KnownMiss | Self::UnexpectedPass => Exit::Pass,
            Self::Miss => Exit::Miss,
            Self::Incomplete => Exit::Incomplete,
        }
    }
}

impl FromIterator<CellGrade> for Tally {
    fn from_iter<I: IntoIterator<Item = CellGrade>>(grades: I) -> Self {
        let mut tally = Self::default();
        grades.into_iter().for_each(|grade| tally.add(grade));
        tally
    }
}

impl fmt::Display for GateVerdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Pass => "pass",
            Self::Miss => "miss",
            Self::KnownMiss => "known miss",
            Self::UnexpectedPass => "unexpected pass",
            Self::Incomplete => "incomplete",
        })
    }
}
