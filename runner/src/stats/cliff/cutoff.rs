//! The rules that turn a score into a flag.

use std::fmt;

use serde::Serialize;

/// What a score must be to pass.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cutoff {
    /// This value or more.
    AtLeast(f64),
    /// More than this value.
    Above(f64),
    /// This value or less.
    AtMost(f64),
    /// Less than this value.
    Below(f64),
    /// From the first value to the second, both included.
    Within(f64, f64),
}

impl Cutoff {
    /// Whether `score` passes. NaN never does.
    pub fn passes(self, score: f64) -> bool {
        match self {
            Self::AtLeast(cutoff) => score >= cutoff,
            Self::Above(cutoff) => score > cutoff,
            Self::AtMost(cutoff) => score <= cutoff,
            Self::Below(cutoff) => score < cutoff,
            Self::Within(low, high) => (low..=high).contains(&score),
        }
    }

    /// The scores at which the flag changes: one, or the two ends of a band.
    pub(crate) fn edges(self) -> Vec<f64> {
        match self {
            Self::AtLeast(at) | Self::Above(at) | Self::AtMost(at) | Self::Below(at) => vec![at],
            Self::Within(low, high) => vec![low, high],
        }
    }

    /// 1 if higher scores pass, and −1 if lower ones do. A band has no direction.
    pub(super) fn sign(self) -> Option<f64> {
        match self {
            Self::AtLeast(_) | Self::Above(_) => Some(1.0),
            Self::AtMost(_) | Self::Below(_) => Some(-1.0),
            Self::Within(..) => None,
        }
    }

    /// The cutoffs of this kind within `domain` that the score `failing` fails and the score
    /// `passing` passes, if there are any. Either score may be infinite.
    pub(super) fn separating(
        self,
        failing: f64,
        passing: f64,
        domain: [f64; 2],
    ) -> Option<CutoffRange> {
        let (low, high) = match self.sign()? > 0.0 {
            true => (failing, passing),
            false => (passing, failing),
        };
        let holds_at_low = matches!(self, Self::Above(_) | Self::AtMost(_));
        let (from, to) = (low.max(domain[0]), high.min(domain[1]));
        let range = CutoffRange {
            low: from,
            high: to,
            includes_low: from.is_finite() && (holds_at_low || from > low),
            includes_high: to.is_finite() && (!holds_at_low || to < high),
        };
        let is_one_value = from == to && range.includes_low && range.includes_high;
        (from < to || is_one_value).then_some(range)
    }
}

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

impl CutoffRange {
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
