//! The chance that a variant that must miss does so on a fresh seed.

use crate::analysis::stats::forecast::{Chances, Forecast, Worlds};
use crate::analysis::stats::sample;
use crate::evidence::{Evidence, worst_value_by};
use crate::project::cell::Cell;
use crate::project::registry::{Bound, Check, Proof};

pub(super) struct Ablated<'a> {
    pub proof: &'a Proof,
    /// Stands for the variant and the device.
    pub first: Cell,
    /// That it fails the likeliest check on each measurement that it must break, or else the
    /// likeliest of all the ordinary checks. `None` if the seeds are too
    /// few, repeat one result, or fail a check with no noise to estimate a chance from.
    pub chances: Option<Chances>,
}

impl<'a> Ablated<'a> {
    /// Each of the proof's, on the device of `first` and at the seeds of `cells`.
    pub(super) fn all(
        evidence: &Evidence<'a>,
        first: &Cell,
        cells: &[&Cell],
        worlds: &mut Worlds,
    ) -> Vec<Self> {
        let of_variant = |variant: &String| {
            let twin = |cell: &Cell| Cell { variant: variant.clone(), ..cell.clone() };
            let twins = cells.iter().copied().map(twin);
            let twins = Vec::from_iter(twins.filter(|cell| evidence.status(cell).is_complete()));
            let mut likeliest = |is_chosen: &dyn Fn(&Check) -> bool| {
                let checks = evidence.proof.checks.iter().filter(|check| is_chosen(check));
                let all: Option<Vec<_>> =
                    checks.map(|check| failing(evidence, &twins, check)).collect();
                let (_, forecast) = all?.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
                (!evidence.seeds_repeat(&twins)).then(|| worlds.chances(&forecast))
            };
            let chances = match evidence.proof.must_miss.named(variant) {
                [] => likeliest(&Check::is_ordinary),
                names => {
                    let each = names.iter().map(|name| likeliest(&|check| check.answers_to(name)));
                    each.collect::<Option<Vec<_>>>()
                        .map(|each| Chances::of_all(each.iter().collect()))
                }
            };
            Self { proof: evidence.proof, first: twin(first), chances }
        };
        evidence.proof.must_miss.variants().map(of_variant).collect()
    }
}

fn failing(evidence: &Evidence, cells: &[Cell], check: &Check) -> Option<(f64, Forecast)> {
    let worst_by = |bound| {
        let worst = |cell| worst_value_by(bound, check, evidence.results(cell).into_iter());
        Vec::from_iter(cells.iter().map(|cell| worst(cell).unwrap_or(f64::NAN)))
    };
    let failure = opposite(check.bound, sample::mean(&worst_by(check.bound)));
    let values = worst_by(failure);
    let is_certain = sample::deviation(&values) == Some(0.0) && failure.admits(values[0]);
    let forecast = Forecast::of(&values, failure, 1);
    Some((forecast.chance.filter(|_| !is_certain)?, forecast))
}

/// The values that fail a bound. Where they lie on two sides, those on the side nearer to `centre`.
fn opposite(bound: Bound, centre: f64) -> Bound {
    match bound {
        Bound::AtLeast(at) => Bound::Below(at),
        Bound::Above(at) => Bound::AtMost(at),
        Bound::AtMost(at) => Bound::Above(at),
        Bound::Below(at) => Bound::AtLeast(at),
        Bound::Within(low, high) if centre < low.midpoint(high) => Bound::Below(low),
        Bound::Within(_, high) => Bound::Above(high),
        Bound::Equals(at) => opposite(Bound::Within(at, at), centre),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_opposite_of_a_bound_admits_a_value_just_when_the_bound_does_not() {
        let one_sided = [Bound::AtLeast, Bound::Above, Bound::AtMost, Bound::Below, Bound::Equals];
        for bound in one_sided.map(|kind| kind(1.0)).into_iter().chain([Bound::Within(1.0, 3.0)]) {
            for value in [0.0, 1.0, 2.0, 3.0, 4.0] {
                assert_ne!(opposite(bound, value).admits(value), bound.admits(value), "{bound}");
            }
        }
    }
}
