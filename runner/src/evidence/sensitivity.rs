//! What has been seen to break each check of a proof, and whether it is met with no training.
//!
//! The rule is that of an [`Ablation`](super::Ablation), for one check: only current, whole runs
//! with finite numbers count, and a variant breaks the check only where the base variant meets it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::ablation::is_whole;
use super::counting::{Evidence, JudgedRecord};
use super::judgement::non_finite;
use crate::project::cell::{Budget, Cell};
use crate::project::registry::{BASE_VARIANT, Check, Over, UNTRAINED_VARIANT};
use crate::record::Record;

/// Over every device.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Sensitivity {
    /// The variants that fail it, at some seed, where the base variant meets it.
    pub broken_by: BTreeSet<String>,
    /// The variants that meet it wherever they have run.
    pub unbroken_by: BTreeSet<String>,
    /// Whether the `untrained` variant meets it at any seed. `None` until that has been tried.
    pub met_untrained: Option<bool>,
    /// The base variant itself fails it at some seed.
    pub missed_by_base: bool,
}

/// The runs of each full cell that can show anything.
type Runs<'a> = BTreeMap<&'a Cell, Vec<&'a Record>>;

/// What the runs of one cell, or the mean of several cells, come to on a check.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Met,
    Failed,
    /// It depends on which runs are taken.
    Both,
}

impl Evidence<'_> {
    /// One for each of the proof's checks, in order.
    pub(crate) fn sensitivities(&self) -> Vec<Sensitivity> {
        let full = self.cells().filter(|cell| cell.budget == Budget::Full);
        let runs = Runs::from_iter(full.filter_map(|cell| Some((cell, self.sound_runs(cell)?))));
        self.proof.checks.iter().map(|check| self.sensitivity(check, &runs)).collect()
    }

    /// `None` for a cell that has diverged, or has no whole run.
    fn sound_runs(&self, cell: &Cell) -> Option<Vec<&Record>> {
        let runs = self.current_runs(cell);
        let diverged = |run: &JudgedRecord| non_finite(&run.stored.record, &self.proof.checks) > 0;
        (runs.iter().any(is_whole) && !runs.iter().any(diverged)).then(|| self.results(cell))
    }

    fn sensitivity(&self, check: &Check, runs: &Runs) -> Sensitivity {
        let (mut found, mut failing) = (Sensitivity::default(), BTreeSet::new());
        for cells in self.units(check, runs) {
            let Some(own) = shown(check, &cells, runs) else { continue };
            let variant = cells[0].variant.clone();
            if variant == BASE_VARIANT {
                found.missed_by_base |= own != Shown::Met;
                continue;
            }
            if variant == UNTRAINED_VARIANT {
                *found.met_untrained.get_or_insert(false) |= own != Shown::Failed;
            }
            let twin = |cell: Cell| Cell { variant: BASE_VARIANT.to_owned(), ..cell };
            let base = shown(check, &Vec::from_iter(cells.into_iter().map(twin)), runs);
            match (own, base) {
                (Shown::Met, _) => found.unbroken_by.insert(variant),
                (Shown::Failed, Some(Shown::Met)) => found.broken_by.insert(variant),
                _ => failing.insert(variant),
            };
        }
        found.unbroken_by.retain(|it| !found.broken_by.contains(it) && !failing.contains(it));
        found
    }

    /// The sets of cells that a check is judged on: each alone, or for a mean those of a matrix.
    fn units(&self, check: &Check, runs: &Runs) -> Vec<Vec<Cell>> {
        if check.over == Over::Seed {
            return runs.keys().map(|&cell| vec![cell.clone()]).collect();
        }
        let groups = BTreeSet::from_iter(runs.keys().map(|&it| Cell { seed: 0, ..it.clone() }));
        let mut units = Vec::new();
        for matrix in self.registry.matrices.values().filter(|it| it.seeds.len() <= runs.len()) {
            let (variants, seeds) = (matrix.variants_of(self.proof), matrix.seeds.of(self.proof));
            for group in groups.iter().filter(|group| variants.contains(&*group.variant)) {
                units.push(seeds.iter().map(|&seed| Cell { seed, ..group.clone() }).collect());
            }
        }
        units
    }
}

/// `None` unless every cell has a value.
fn shown(check: &Check, cells: &[Cell], runs: &Runs) -> Option<Shown> {
    let (mut lowest, mut highest) = (0.0, 0.0);
    for cell in cells {
        let values = runs.get(cell)?.iter().filter_map(|run| run.deciding_value(check));
        lowest += values.clone().reduce(f64::min)?;
        highest += values.reduce(f64::max)?;
    }
    Some(match [lowest, highest].map(|sum| check.bound.admits(sum / cells.len() as f64)) {
        [true, true] => Shown::Met,
        [false, false] => Shown::Failed,
        _ => Shown::Both,
    })
}
