//! The chance that a matrix misses on fresh seeds, although nothing has changed.

use serde::Serialize;

use super::ablation::Ablated;
use super::check::Calibrated;
use crate::analysis::scope::Subject;
use crate::analysis::stats::forecast::Chances;
use crate::evidence::{GateVerdict, Tally};
use crate::project::cell::Cell;
use crate::project::plan::Group;
use crate::project::registry::{Matrix, Proof};

#[derive(Serialize)]
pub(crate) struct FalseAlarm<'a> {
    pub matrix: &'a str,
    pub seeds: usize,
    pub min_pass: f64,
    /// That any of `proofs` misses. `None` if no check has a chance to go by.
    pub false_alarm: Option<f64>,
    /// The likeliest to miss first.
    pub proofs: Vec<Share>,
    /// How many checks and ablations it leaves out, because they have one seed or none, or the same value on all.
    pub unknown: usize,
}

#[derive(Serialize)]
pub(crate) struct Share {
    #[serde(flatten)]
    pub subject: Subject,
    pub false_alarm: f64,
}

impl<'a> FalseAlarm<'a> {
    /// Takes checks and proofs to fail independently. `None` if the matrix plans none of the groups.
    pub(super) fn of(
        name: &'a str,
        matrix: &Matrix,
        groups: &[(&Group, Vec<Calibrated>)],
        ablations: &[Ablated],
    ) -> Option<Self> {
        let seeds = matrix.seeds.len();
        let mut planned =
            groups.iter().filter(|(group, _)| plans(matrix, group.proof, group.first())).peekable();
        planned.peek()?;
        let (mut proofs, mut unknown) = (Vec::new(), 0);
        for (group, checks) in planned.filter(|(group, _)| group.proof.known_miss.is_none()) {
            let guards = Vec::from_iter(checks.iter().filter(|one| one.check.known_miss.is_none()));
            let each_seed = Vec::from_iter(guards.iter().filter_map(|one| one.chances.as_ref()));
            let means = Vec::from_iter(guards.iter().filter_map(|one| one.chance_of_mean(seeds)));
            let known = each_seed.len() + means.len();
            unknown += guards.len() - known;
            proofs.extend((known > 0).then(|| {
                let allowed = misses_allowed(matrix, group);
                let enough_seeds = Chances::of_all(each_seed).of_at_most(allowed, seeds);
                let passes = enough_seeds * means.iter().product::<f64>();
                Share { subject: Subject::of(group.first()), false_alarm: 1.0 - passes }
            }));
        }
        // Whatever `min_pass` allows, one seed that does not miss fails the gate.
        for ablated in ablations.iter().filter(|one| plans(matrix, one.proof, &one.first)) {
            unknown += usize::from(ablated.chances.is_none());
            proofs.extend(ablated.chances.as_ref().map(|chances| Share {
                subject: Subject::of(&ablated.first),
                false_alarm: 1.0 - chances.of_at_most(0, seeds),
            }));
        }
        proofs.sort_by(|a, b| b.false_alarm.total_cmp(&a.false_alarm));
        let none: f64 = proofs.iter().map(|share| 1.0 - share.false_alarm).product();
        let false_alarm = (!proofs.is_empty()).then_some(1.0 - none);
        Some(Self { matrix: name, seeds, min_pass: matrix.min_pass, false_alarm, proofs, unknown })
    }
}

fn plans(matrix: &Matrix, proof: &Proof, cell: &Cell) -> bool {
    let Matrix { accelerators, backends, .. } = matrix;
    let any_backend = backends.is_empty() || proof.module().is_none();
    matrix.variants_of(proof).contains(cell.variant.as_str())
        && (accelerators.is_empty() || accelerators.contains(&cell.target.accelerator))
        && (any_backend || backends.contains(&cell.target.backend))
}

/// Asks the gate's own rule.
fn misses_allowed(matrix: &Matrix, group: &Group) -> usize {
    let seeds = matrix.seeds.len();
    let passes = |&not_met: &usize| {
        let tally = Tally { met: seeds - not_met, not_met, ..Tally::default() };
        tally.verdict(group.proof, group.first(), matrix.min_pass) != GateVerdict::Miss
    };
    (1..=seeds).take_while(passes).count()
}
