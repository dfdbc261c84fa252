//! What the stored seeds say of each check's bound, and of each matrix's chance of a false alarm.

mod ablation;
mod check;
mod false_alarm;

use serde::Serialize;

use self::ablation::Ablated;
pub(crate) use self::check::{Calibrated, ENOUGH_SEEDS, FRAGILE_CHANCE, Finding};
pub(crate) use self::false_alarm::FalseAlarm;
use super::scope::Scope;
use super::stats::forecast::Worlds;
use crate::evidence::EvidenceByProof;
use crate::project::cell::Cell;
use crate::project::registry::{BASE_VARIANT, Matrix, Registry};
use crate::record::results::Damaged;

#[derive(Serialize)]
pub(crate) struct Calibration<'a> {
    pub checks: Vec<Calibrated<'a>>,
    pub matrices: Vec<FalseAlarm<'a>>,
    /// Cells that were asked for or have crashed, and have no complete, current run.
    pub left_out: Vec<&'a Cell>,
    pub damaged: Vec<&'a Damaged>,
}

impl<'a> Calibration<'a> {
    /// A check on a mean is forecast for as many seeds as `matrix` has, or else the smallest matrix.
    pub(crate) fn of(
        registry: &'a Registry,
        scope: &Scope<'a>,
        by_proof: &'a EvidenceByProof,
        matrix: Option<&Matrix>,
    ) -> Self {
        let smallest = registry.matrices.values().map(|matrix| matrix.seeds.len()).min();
        let averaged = matrix.map(|matrix| matrix.seeds.len()).or(smallest).unwrap_or(1);
        let (mut groups, mut ablations, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        let worlds = &mut Worlds::new();
        for group in scope.groups() {
            let evidence = &by_proof[&group.proof.id];
            let is_current =
                |cell: &&Cell| scope.covers(group, cell) && evidence.status(cell).outcome.is_some();
            let cells: Vec<&Cell> = match scope.every_seed {
                true => evidence.cells().filter(is_current).collect(),
                false => group.cells.iter().collect(),
            };
            let (complete, lacking): (Vec<&Cell>, Vec<&Cell>) =
                cells.into_iter().partition(|cell| evidence.status(cell).is_complete());
            left_out.extend(lacking);
            if group.first().variant == BASE_VARIANT {
                ablations.extend(Ablated::all(evidence, group.first(), &complete, worlds));
            }
            let calibrate =
                |check| Calibrated::of(evidence, group.first(), &complete, check, averaged, worlds);
            let checks = group.proof.checks.iter().zip(evidence.sensitivities());
            groups.push((group, Vec::from_iter(checks.map(calibrate))));
        }
        let false_alarm =
            |(name, matrix): (&'a String, _)| FalseAlarm::of(name, matrix, &groups, &ablations);
        Self {
            matrices: registry.matrices.iter().filter_map(false_alarm).collect(),
            checks: groups.into_iter().flat_map(|(_, checks)| checks).collect(),
            left_out,
            damaged: by_proof.values().flat_map(|evidence| &evidence.damaged).collect(),
        }
    }

    pub(crate) fn with(&self, finding: Finding) -> Vec<&Calibrated<'a>> {
        self.checks.iter().filter(|check| check.findings.contains(&finding)).collect()
    }
}
