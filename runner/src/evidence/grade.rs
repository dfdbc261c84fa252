//! What a cell counts as in a verdict, once the registry's expectations are applied to its outcome.

use super::ablation::{Ablation, must_miss};
use super::counting::{CellStatus, Evidence, JudgedRecord};
use crate::project::cell::Cell;
use crate::project::registry::Proof;
use crate::record::Outcome;

#[derive(Clone, Copy, Debug)]
pub(crate) struct CellGrade {
    /// `Met` for a cell that does as it should, which for a `must_miss` cell is to miss. `None` for
    /// one that lacks a current record.
    pub outcome: Option<Outcome>,
    /// A miss of nothing but checks that have a `known_miss`.
    pub excused: bool,
    /// For a complete `must_miss` cell.
    pub ablation: Option<Ablation>,
}

impl CellGrade {
    /// By one run, with no other record in view.
    pub(crate) fn of_run(proof: &Proof, run: &JudgedRecord) -> Self {
        match run.counts_as() {
            Outcome::Met | Outcome::NotMet if must_miss(proof, &run.stored.record.cell()) => {
                Ablation::of_runs(proof, std::slice::from_ref(run)).into()
            }
            outcome => {
                let excused = outcome == Outcome::NotMet && run.judgement.is_excused();
                Self { excused, ..Some(outcome).into() }
            }
        }
    }

    /// Whether it uses up some of what `min_pass` allows.
    pub(crate) fn is_unexcused_miss(self) -> bool {
        self.outcome == Some(Outcome::NotMet) && !self.excused
    }
}

impl Evidence<'_> {
    /// `status` is that of the cell, or what a failed attempt has made of it.
    pub(crate) fn grade(&self, cell: &Cell, status: &CellStatus) -> CellGrade {
        let ablated = must_miss(self.proof, cell) && status.is_complete();
        match ablated.then(|| self.ablation(cell)).flatten() {
            Some(ablation) => ablation.into(),
            None => CellGrade { excused: status.is_excused(), ..status.outcome.into() },
        }
    }
}

impl From<Option<Outcome>> for CellGrade {
    fn from(outcome: Option<Outcome>) -> Self {
        Self { outcome, excused: false, ablation: None }
    }
}

impl From<Ablation> for CellGrade {
    fn from(ablation: Ablation) -> Self {
        Self { ablation: Some(ablation), ..ablation.counts_as().into() }
    }
}
