//! A check: one bound on one measurement.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::project::text::rounded;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Check {
    /// As given, or else the measurement and its bound.
    pub name: String,
    pub measurement: String,
    #[serde(flatten)]
    pub bound: Bound,
    #[serde(skip_serializing_if = "Over::is_seed")]
    pub over: Over,
    /// Why this check is expected to fail. The others still guard the proof.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_miss: Option<String>,
}

/// What a check bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Over {
    /// The value at each seed.
    #[default]
    Seed,
    /// The mean over the seeds of a named matrix.
    Mean,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bound {
    AtLeast(f64),
    AtMost(f64),
    Above(f64),
    Below(f64),
    /// Closed at both ends.
    Within(f64, f64),
    Equals(f64),
}

/// The direction in which a measurement improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Better {
    Higher,
    Lower,
}

impl Over {
    pub(crate) fn is_seed(&self) -> bool {
        *self == Self::Seed
    }
}

impl Check {
    /// An ordinary check, named after its measurement and bound.
    pub(crate) fn new(measurement: &str, bound: Bound) -> Self {
        Self {
            name: format!("{measurement} {bound}"),
            measurement: measurement.to_owned(),
            bound,
            over: Over::Seed,
            known_miss: None,
        }
    }

    /// Whether one seed's value can fail it, with no excuse.
    pub(crate) fn is_ordinary(&self) -> bool {
        self.over == Over::Seed && self.known_miss.is_none()
    }

    /// The name, with the measurement and its bound unless that is the name.
    pub(crate) fn name_and_bound(&self) -> String {
        match format!("{} {}", self.measurement, self.bound) {
            bound if bound == self.name => bound,
            bound => format!("{}: {bound}", self.name),
        }
    }
}

impl Bound {
    /// NaN meets no bound.
    pub(crate) fn admits(self, value: f64) -> bool {
        match self {
            Self::AtLeast(low) => value >= low,
            Self::AtMost(high) => value <= high,
            Self::Above(low) => value > low,
            Self::Below(high) => value < high,
            Self::Within(low, high) => (low..=high).contains(&value),
            Self::Equals(exact) => value == exact,
        }
    }

    /// The distance to the nearest threshold: positive on the side that meets it.
    pub(crate) fn margin(self, value: f64) -> f64 {
        match self {
            Self::AtLeast(low) | Self::Above(low) => value - low,
            Self::AtMost(high) | Self::Below(high) => high - value,
            Self::Within(low, high) => (value - low).min(high - value),
            Self::Equals(exact) => 0.0 - (value - exact).abs(),
        }
    }

    pub(crate) fn thresholds(self) -> Vec<f64> {
        match self {
            Self::Within(low, high) => vec![low, high],
            Self::AtLeast(x)
            | Self::AtMost(x)
            | Self::Above(x)
            | Self::Below(x)
            | Self::Equals(x) => vec![x],
        }
    }

    pub(crate) fn better(self) -> Option<Better> {
        match self {
            Self::AtLeast(_) | Self::Above(_) => Some(Better::Higher),
            Self::AtMost(_) | Self::Below(_) => Some(Better::Lower),
            Self::Within(..) | Self::Equals(_) => None,
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AtLeast(low) => write!(formatter, ">= {low:?}"),
            Self::AtMost(high) => write!(formatter, "<= {high:?}"),
            Self::Above(low) => write!(formatter, "> {low:?}"),
            Self::Below(high) => write!(formatter, "< {high:?}"),
            Self::Within(low, high) => write!(formatter, "in [{low:?}, {high:?}]"),
            Self::Equals(exact) => write!(formatter, "= {exact:?}"),
        }
    }
}

/// A bound for a reader, such as `≥ 0.95`.
pub(crate) fn rule(bound: Bound) -> String {
    let exact = |value| rounded(value, 17);
    match bound {
        Bound::AtLeast(at) => format!("≥ {}", exact(at)),
        Bound::Above(at) => format!("> {}", exact(at)),
        Bound::AtMost(at) => format!("≤ {}", exact(at)),
        Bound::Below(at) => format!("< {}", exact(at)),
        Bound::Equals(at) => format!("= {}", exact(at)),
        Bound::Within(low, high) => format!("in [{}, {}]", exact(low), exact(high)),
    }
}
