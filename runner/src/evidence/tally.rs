//! From the outcomes of cells to a verdict.

use std::fmt;

use serde::Serialize;

use crate::project::cell::Mode;
use crate::project::exit::Exit;
use crate::project::registry::Proof;
use crate::record::Outcome;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Tally {
    pub met: usize,
    pub not_met: usize,
    /// Cells whose current records are all errors.
    pub errors: usize,
    /// Cells with no current record: stale ones too.
    pub missing: usize,
    /// Files of the proof that could not be read. They are not cells.
    pub damaged: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Pass,
    Miss,
    /// A miss that the registry expects.
    KnownMiss,
    /// A pass where the registry expects a miss.
    UnexpectedPass,
    /// An error, a missing cell or an unreadable file stands in the way of a verdict.
    Incomplete,
}

impl Tally {
    /// Counts one cell. `None` is a cell with no current record.
    pub(crate) fn add(&mut self, outcome: Option<Outcome>) {
        match outcome {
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
            errors: self.errors + other.errors,
            missing: self.missing + other.missing,
            damaged: self.damaged.max(other.damaged),
        }
    }

    /// The cells with a current record, errors included.
    pub(crate) fn current(&self) -> usize {
        self.cells() - self.missing
    }

    /// Whether enough cells would be met, if every one that has not missed were.
    pub(super) fn can_reach(&self, min_pass: f64) -> bool {
        (self.cells() - self.not_met) as f64 / self.cells() as f64 >= min_pass
    }

    /// The denominator.
    pub(crate) fn cells(&self) -> usize {
        self.met + self.not_met + self.errors + self.missing
    }

    /// `min_pass` and `known_miss` speak of evidence: every smoke or ladder cell has to pass.
    pub(crate) fn verdict(&self, proof: &Proof, mode: Mode, min_pass: f64) -> Verdict {
        if self.cells() == 0 || self.errors + self.missing + self.damaged > 0 {
            return Verdict::Incomplete;
        }
        let full = mode == Mode::Full;
        let needed = if full { min_pass } else { 1.0 };
        let passes = self.met as f64 / self.cells() as f64 >= needed;
        match (passes, full && proof.known_miss.is_some()) {
            (true, false) => Verdict::Pass,
            (true, true) => Verdict::UnexpectedPass,
            (false, false) => Verdict::Miss,
            (false, true) => Verdict::KnownMiss,
        }
    }
}

impl Verdict {
    /// The verdict on a single run.
    pub(crate) fn of_run(outcome: Outcome, proof: &Proof, mode: Mode) -> Self {
        let mut tally = Tally::default();
        tally.add(Some(outcome));
        tally.verdict(proof, mode, 1.0)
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

impl FromIterator<Option<Outcome>> for Tally {
    fn from_iter<I: IntoIterator<Item = Option<Outcome>>>(outcomes: I) -> Self {
        let mut tally = Self::default();
        outcomes.into_iter().for_each(|outcome| tally.add(outcome));
        tally
    }
}

impl fmt::Display for Verdict {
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
