//! What the seeds so far say of a fresh one: its chance of meeting a bound, and a bound that it would meet.

mod side;
#[cfg(test)]
mod tests;
mod worlds;

use serde::Serialize;

use self::side::Side;
pub(crate) use self::worlds::{Chances, Worlds};
use super::{normality, sample, student};
use crate::project::registry::{Better, Bound};

/// The chance that a fresh seed misses a proposed bound.
const RISK: f64 = 0.01;
/// The level of the test of normality.
const ALPHA: f64 = 0.05;

#[derive(Debug)]
pub(crate) struct Forecast {
    /// `None` for fewer than two values.
    pub chance: Option<f64>,
    /// Of the same kind as the bound. `None` unless the values are finite and differ.
    pub proposed: Option<Bound>,
    pub method: Method,
    /// The values fail the test of normality, or crowd a limit so that a long tail faces the bound.
    pub far_from_normal: bool,
    basis: Basis,
}

/// What a chance was worked out from, which says how far off it may be.
#[derive(Debug)]
enum Basis {
    Counts {
        met: usize,
        missed: usize,
    },
    /// Each side on which the bound has a threshold, with that threshold.
    Sides(Vec<(Side, f64)>),
}

/// Where a chance comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    /// Student's predictive distribution.
    Student,
    /// The more careful of that and an exponential tail.
    LongTail,
    /// Laplace's rule of succession, on how many values meet the bound.
    Count,
}

impl Forecast {
    /// For the mean of so many `fresh` values, which is 1 for a check on each seed.
    pub(crate) fn of(values: &[f64], bound: Bound, fresh: usize) -> Self {
        let met = values.iter().filter(|&&value| value.is_finite() && bound.admits(value)).count();
        let counted = Self {
            chance: (values.len() > 1).then(|| (met + 1) as f64 / (values.len() + 2) as f64),
            proposed: None,
            method: Method::Count,
            far_from_normal: false,
            basis: Basis::Counts { met, missed: values.len() - met },
        };
        if !sample::deviation(values).is_some_and(|sd| sd > 0.0 && sd.is_finite()) {
            return counted;
        }
        let (sorted, rejected) = sort_and_test(values);
        let (low, high) =
            (Side::low(&sorted, fresh, rejected), Side::high(&sorted, fresh, rejected));
        let (sides, proposed) = match bound {
            Bound::AtLeast(at) => (vec![(low, at)], Bound::AtLeast(low.threshold(RISK))),
            Bound::Above(at) => (vec![(low, at)], Bound::Above(low.threshold(RISK))),
            Bound::AtMost(at) => (vec![(high, at)], Bound::AtMost(high.threshold(RISK))),
            Bound::Below(at) => (vec![(high, at)], Bound::Below(high.threshold(RISK))),
            Bound::Within(from, to) => (
                vec![(low, from), (high, to)],
                Bound::Within(low.threshold(RISK / 2.0), high.threshold(RISK / 2.0)),
            ),
            Bound::Equals(_) => return counted,
        };
        let is_long = sides.iter().any(|(side, _)| side.is_long());
        let (proposed, far_from_normal) = (Some(proposed), rejected || is_long);
        // The bound lies among the values, where a count needs no shape.
        if far_from_normal && fresh == 1 && (1..values.len()).contains(&met) {
            return Self { proposed, far_from_normal, ..counted };
        }
        let risk: f64 = sides.iter().map(|(side, at)| side.risk(*at)).sum();
        Self {
            chance: Some((1.0 - risk).max(0.0)),
            proposed,
            method: if is_long { Method::LongTail } else { Method::Student },
            far_from_normal,
            basis: Basis::Sides(sides),
        }
    }
}

/// The value on the worse side of two or more finite `values` that a fresh one passes with a chance
/// of `risk`, if their deviation is taken to be no less than `least_deviation`.
pub(super) fn edge(values: &[f64], better: Better, risk: f64, least_deviation: f64) -> f64 {
    let (n, centre) = (values.len() as f64, sample::mean(values));
    let fitted = sample::deviation(values).is_some_and(|sd| sd > 0.0).then(|| {
        let (sorted, rejected) = sort_and_test(values);
        let side = if better == Better::Higher { Side::low } else { Side::high };
        (side(&sorted, 1, rejected).threshold(risk) - centre).abs()
    });
    let least =
        least_deviation * (1.0 + 1.0 / n).sqrt() * student::critical_value(2.0 * risk, n - 1.0);
    let distance = fitted.unwrap_or(0.0).max(least);
    if better == Better::Higher { centre - distance } else { centre + distance }
}

/// The values in order, and whether they fail the test of normality.
fn sort_and_test(values: &[f64]) -> (Vec<f64>, bool) {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rejected = normality::p_value(&sorted).is_some_and(|p| p < ALPHA);
    (sorted, rejected)
}
