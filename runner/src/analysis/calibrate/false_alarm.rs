//! The chance that a matrix misses on fresh seeds, although nothing has changed.

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::ablation::Ablated;
use super::check::Calibrated;
use crate::analysis::scope::Subject;
use crate::evidence::{Tally, Verdict};
use crate::project::cell::Cell;
use crate::project::plan::Group;
use crate::project::registry::{Matrix, Over, Proof};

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
            let (mut each_seed, mut means, mut known) = (1.0, 1.0, false);
            for calibrated in checks.iter().filter(|one| one.check.known_miss.is_none()) {
                let chance = calibrated.chance_in(seeds);
                match (chance, calibrated.check.over) {
                    (Some(chance), Over::Seed) => each_seed *= chance,
                    (Some(chance), Over::Mean) => means *= chance,
                    (None, _) => unknown += 1,
                }
                known |= chance.is_some();
            }
            let misses = Binomial::new(1.0 - each_seed, seeds as u64).ok().filter(|_| known);
            proofs.extend(misses.map(|misses| Share {
                subject: Subject::of(group.first()),
                false_alarm: 1.0 - means * misses.cdf(misses_allowed(matrix, group) as u64),
            }));
        }
        // Whatever `min_pass` allows, one seed that does not miss fails the gate.
        for ablated in ablations.iter().filter(|one| plans(matrix, one.proof, &one.first)) {
            unknown += usize::from(ablated.chance.is_none());
            proofs.extend(ablated.chance.map(|chance| Share {
                subject: Subject::of(&ablated.first),
                false_alarm: 1.0 - chance.powf(seeds as f64),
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
        tally.verdict(group.proof, group.first(), matrix.min_pass) != Verdict::Miss
    };
    (1..=seeds).take_while(passes).count()
}
