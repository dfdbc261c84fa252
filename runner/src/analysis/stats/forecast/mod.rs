//! What the seeds so far say of a fresh one: its chance of meeting a bound, and a bound that it would meet.

mod side;
#[cfg(test)]
mod tests;

use serde::Serialize;

use self::side::Side;
use super::{normality, sample};
use crate::project::registry::Bound;

/// The share of fresh seeds that may miss a proposed bound.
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
        };
        if !sample::deviation(values).is_some_and(|sd| sd > 0.0 && sd.is_finite()) {
            return counted;
        }
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let rejected = normality::p_value(&sorted).is_some_and(|p| p < ALPHA);
        let (low, high) =
            (Side::low(&sorted, fresh, rejected), Side::high(&sorted, fresh, rejected));
        let (sides, proposed) = match bound {
            Bound::AtLeast(at) => (vec![(&low, at)], Bound::AtLeast(low.threshold(RISK))),
            Bound::Above(at) => (vec![(&low, at)], Bound::Above(low.threshold(RISK))),
            Bound::AtMost(at) => (vec![(&high, at)], Bound::AtMost(high.threshold(RISK))),
            Bound::Below(at) => (vec![(&high, at)], Bound::Below(high.threshold(RISK))),
            Bound::Within(from, to) => (
                vec![(&low, from), (&high, to)],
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
        }
    }
}
