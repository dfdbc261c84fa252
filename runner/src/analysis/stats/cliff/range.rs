//! The cutoffs that cannot be told apart by the flags they give.

use std::fmt;

use serde::Serialize;

use crate::project::registry::{Better, Bound};

/// An interval of cutoffs. An unbounded end is infinite, and serialises as `null`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CutoffRange {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Whether `low` itself belongs to the interval.
    pub includes_low: bool,
    /// Whether `high` itself belongs to the interval.
    pub includes_high: bool,
}

/// 1 if higher scores pass, and −1 if lower ones do. A band has no direction.
pub(super) fn sign(cutoff: Bound) -> Option<f64> {
    cutoff.better().map(|better| match better {
        Better::Higher => 1.0,
        Better::Lower => -1.0,
    })
}

impl CutoffRange {
    /// The cutoffs of the same kind as `like`, within `domain`, that the score `failing` fails and
    /// the score `passing` passes, if there are any. Either score may be infinite.
    pub(super) fn separating(
        like: Bound,
        failing: f64,
        passing: f64,
        domain: [f64; 2],
    ) -> Option<Self> {
        let (low, high) = match like.better()? {
            Better::Higher => (failing, passing),
            Better::Lower => (passing, failing),
        };
        let holds_at_low = matches!(like, Bound::Above(_) | Bound::AtMost(_));
        let (from, to) = (low.max(domain[0]), high.min(domain[1]));
        let range = Self {
            low: from,
            high: to,
            includes_low: from.is_finite() && (holds_at_low || from > low),
            includes_high: to.is_finite() && (!holds_at_low || to < high),
        };
        let is_one_value = from == to && range.includes_low && range.includes_high;
        (from < to || is_one_value).then_some(range)
    }

    /// In interval notation, with the ends written by `number`.
    pub(crate) fn notation(&self, number: impl Fn(f64) -> String) -> String {
        let open = if self.includes_low { '[' } else { '(' };
        let close = if self.includes_high { ']' } else { ')' };
        format!("{open}{}, {}{close}", number(self.low), number(self.high))
    }
}

impl fmt::Display for CutoffRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.notation(|end| end.to_string()))
    }
}
