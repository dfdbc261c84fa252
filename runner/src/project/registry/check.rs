//! A check: one bound on one measurement, or on the mean of a column of examples.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::project::examples::Query;
use crate::project::text::{label, rounded};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Check {
    /// As given, or else [`Self::statement`].
    pub name: String,
    pub measurement: String,
    #[serde(flatten)]
    pub bound: Bound,
    /// Its `cluster` is the proof's, and means nothing to a check on a single measurement.
    #[serde(flatten)]
    pub query: Query,
    /// The one-sided interval of this level must meet the bound, and not only the mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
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
            query: Query::default(),
            confidence: None,
            over: Over::Seed,
            known_miss: None,
        }
    }

    /// Whether one seed's value can fail it, with no excuse.
    pub(crate) fn is_ordinary(&self) -> bool {
        self.over == Over::Seed && self.known_miss.is_none()
    }

    /// Whether only a column of examples can meet it.
    pub(crate) fn needs_column(&self) -> bool {
        self.query.is_sliced() || self.confidence.is_some()
    }

    /// What it bounds, such as `correct [lang=en] by template`.
    pub(crate) fn subject(&self) -> String {
        let by = self.query.by.as_ref().map(|column| format!(" by {column}"));
        self.query.filter.qualify(&self.measurement) + &by.unwrap_or_default()
    }

    /// Such as `correct by template >= 0.7`, or `correct >= 0.85 with 95% confidence`.
    pub(crate) fn statement(&self) -> String {
        format!("{} {}", self.subject(), self.bound.with_confidence(self.confidence))
    }

    /// The name, with its statement unless that is the name.
    pub(crate) fn name_and_bound(&self) -> String {
        match self.statement() {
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

    /// The value with the least margin, and NaN before any other.
    pub(crate) fn worst(self, values: impl IntoIterator<Item = f64>) -> Option<f64> {
        let rank = |value: &f64| (!value.is_nan(), self.margin(*value));
        values
            .into_iter()
            .reduce(|worst, next| if rank(&next) < rank(&worst) { next } else { worst })
    }

    /// Such as `>= 0.85 with 95% confidence`.
    pub(crate) fn with_confidence(self, confidence: Option<f64>) -> String {
        match confidence {
            Some(level) => format!("{self} with {}% confidence", label(100.0 * level)),
            None => self.to_string(),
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
