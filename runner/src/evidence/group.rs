//! The seeds of one variant on one device, which alone may be counted together.

use super::ablation::must_miss;
use super::counting::{CellStatus, Evidence, State};
use super::grade::CellGrade;
use super::tally::Tally;
use crate::project::cell::{Budget, Cell, Target};
use crate::project::registry::{BASE_VARIANT, Check, Over};
use crate::record::Record;

pub(crate) struct GroupStatus<'a> {
    evidence: &'a Evidence<'a>,
    pub variant: &'a str,
    pub target: &'a Target,
    /// Every full cell that has a record, even if only a retracted one, in order of seed.
    pub cells: Vec<(&'a Cell, CellStatus<'a>)>,
    /// Of the cells with an unretracted record, so that `missing` counts the stale ones. It is of
    /// their own outcomes, whether or not the variant must miss.
    pub tally: Tally,
}

impl<'a> GroupStatus<'a> {
    /// In the order of cells.
    pub(super) fn all(evidence: &'a Evidence) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for (cell, status) in evidence.statuses() {
            if cell.budget != Budget::Full {
                continue;
            }
            let mut group =
                groups.pop_if(|last| last.is_of(&cell.variant, &cell.target)).unwrap_or(Self {
                    evidence,
                    variant: &cell.variant,
                    target: &cell.target,
                    cells: Vec::new(),
                    tally: Tally::default(),
                });
            if status.state != State::Missing {
                group
                    .tally
                    .add(CellGrade { excused: status.is_excused(), ..status.outcome.into() });
            }
            group.cells.push((cell, status));
            groups.push(group);
        }
        groups
    }

    pub(crate) fn is_of(&self, variant: &str, target: &Target) -> bool {
        self.variant == variant && self.target == target
    }

    pub(crate) fn is_base(&self) -> bool {
        self.variant == BASE_VARIANT
    }

    pub(crate) fn must_miss(&self) -> bool {
        must_miss(self.evidence.proof, self.cells[0].0)
    }

    /// What each of the cells would count as in a gate.
    pub(crate) fn grades(&self) -> impl Iterator<Item = CellGrade> {
        self.cells.iter().map(|(cell, status)| self.evidence.grade(cell, status))
    }

    /// As [`Evidence::seeds_repeat`], for the seeds that have come to a result.
    pub(crate) fn seeds_repeat(&self) -> bool {
        let complete = self.cells.iter().filter(|(_, status)| status.is_complete());
        self.evidence.seeds_repeat(complete.map(|(cell, _)| *cell))
    }

    /// Whether any seed has a current record.
    pub(crate) fn has_run(&self) -> bool {
        self.tally.current() > 0
    }

    /// The value of a measurement at each seed that counts. A run that diverged may lack it.
    pub(crate) fn samples(&self, measurement: &str) -> Vec<(u64, f64)> {
        samples(&self.cells, |record| record.value(measurement))
    }

    /// As [`Self::samples`], but of the values that decide a check, or that its mean takes.
    pub(crate) fn values(&self, check: &Check) -> Vec<(u64, f64)> {
        if check.over == Over::Seed {
            return samples(&self.cells, |record| record.deciding_value(check));
        }
        let complete = self.cells.iter().filter(|(_, status)| status.is_complete());
        self.evidence.worst_values(&Vec::from_iter(complete.map(|(cell, _)| *cell)), check).1
    }
}

fn samples(
    cells: &[(&Cell, CellStatus)],
    read: impl Fn(&Record) -> Option<f64>,
) -> Vec<(u64, f64)> {
    let sample = |(cell, status): &(&Cell, CellStatus)| {
        let value = read(&status.counted()?.stored.record);
        Some((cell.seed, value.unwrap_or(f64::NAN)))
    };
    cells.iter().filter_map(sample).collect()
}
