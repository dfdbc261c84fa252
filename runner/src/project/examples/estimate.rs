//! The mean of some examples, and how far it may be from that of all examples like them.
//!
//! Values that are all 0 or 1 get Wilson's interval (Journal of the American Statistical
//! Association, 1927), and any others get Student's. Clusters widen both through the cluster-robust
//! standard error (Miller, "Adding Error Bars to Evals", 2024).

use std::cell::RefCell;

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::project::number::Number;
use crate::project::student;

/// The one-sided confidence of each end of a two-sided 95% interval.
const EACH_END: f64 = 0.975;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub examples: usize,
    /// Equal to `examples` where each example is on its own.
    pub clusters: usize,
    pub mean: Number,
    #[serde(flatten)]
    precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Precision {
    /// For values of 0 and 1: how many independent examples would be as precise.
    EffectiveExamples(f64),
    StandardError(Number),
}

impl Estimate {
    /// Of one or more values. `clusters` has a number beside each, which is shared by those that
    /// are not independent.
    pub(crate) fn of(values: &[f64], clusters: Option<&[usize]>) -> Self {
        let (count, mean) = (values.len() as f64, mean(values));
        // The size of each cluster, and how far its total is from what the mean predicts.
        let totals = clusters.map(|clusters| totals(values, clusters, mean));
        let (groups, squares) = match &totals {
            Some(totals) => (totals.len(), sum(totals.iter().map(|(_, total)| total * total))),
            None => (values.len(), sum(values.iter().map(|value| (value - mean) * (value - mean)))),
        };
        let variance = match groups {
            1 => f64::INFINITY,
            _ => groups as f64 / (groups - 1) as f64 * squares / (count * count),
        };
        let is_binary = values.iter().all(|&value| value == 0.0 || value == 1.0);
        let precision = match (is_binary, &totals) {
            (false, _) => Precision::StandardError(Number(variance.sqrt())),
            (true, None) => Precision::EffectiveExamples(count),
            // Nothing shows how alike a cluster's examples are, so they are taken to be the same.
            (true, Some(totals)) if groups == 1 || mean == 0.0 || mean == 1.0 => {
                let sizes = totals.iter().map(|(size, _)| size * size);
                Precision::EffectiveExamples(count * count / sum(sizes))
            }
            (true, Some(_)) => {
                Precision::EffectiveExamples((mean * (1.0 - mean) / variance).min(count))
            }
        };
        Self { examples: values.len(), clusters: groups, mean: Number(mean), precision }
    }

    /// The two-sided 95% interval.
    pub(crate) fn interval(&self) -> [f64; 2] {
        self.limits(EACH_END)
    }

    /// The lower and the upper limit, each of which holds on its own with this confidence.
    pub(crate) fn limits(&self, confidence: f64) -> [f64; 2] {
        let mean = self.mean.0;
        match self.precision {
            Precision::EffectiveExamples(count) => {
                let z = Normal::standard().inverse_cdf(confidence);
                let reach = z * (mean * (1.0 - mean) * count + z * z / 4.0).sqrt();
                // The upper limit is worked out from the failures, so that it is exactly 1 for none.
                let lower = |share: f64| match share {
                    0.0 => 0.0,
                    _ => (share * count + z * z / 2.0 - reach) / (count + z * z),
                };
                [lower(mean), 1.0 - lower(1.0 - mean)]
            }
            Precision::StandardError(Number(error)) => {
                let reach = match self.clusters {
                    ..2 => f64::INFINITY,
                    clusters => critical_value(confidence, clusters - 1) * error,
                };
                [mean - reach, mean + reach]
            }
        }
    }

    /// About how many examples like these would bring the limit of this confidence, or else the 95%
    /// interval, to the mean's side of `threshold`. `None` if no number would.
    pub(crate) fn examples_to_clear(&self, threshold: f64, confidence: Option<f64>) -> Option<u64> {
        let confidence = confidence.unwrap_or(EACH_END);
        let z = Normal::standard().inverse_cdf(confidence);
        let squared_gap = (self.mean.0 - threshold).powi(2);
        let needed = match self.precision {
            Precision::EffectiveExamples(count) => {
                let effective = z * z * threshold * (1.0 - threshold) / squared_gap;
                effective * self.examples as f64 / count
            }
            Precision::StandardError(Number(error)) => {
                // The second term allows for Student's wider tails (Guenther, The American
                // Statistician, 1981).
                let clusters = self.clusters as f64;
                let needed = z * z * (error * error * clusters / squared_gap + 0.5);
                needed * self.examples as f64 / clusters
            }
        };
        // Past this, the gap is within the rounding of the mean.
        (needed < 1e15).then(|| (needed.ceil() as u64).max(self.examples as u64 + 1))
    }
}

/// Rounding must not take the mean of values off a bound that each of them meets.
pub(super) fn mean(values: &[f64]) -> f64 {
    let ends = |(low, high): (f64, f64), &value| (low.min(value), high.max(value));
    let (low, high) = values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), ends);
    let mean = sum(values.iter().copied()) / values.len() as f64;
    if mean.is_finite() { mean.clamp(low, high) } else { f64::NAN }
}

/// Compensated, so that its error does not grow with the number of values (Neumaier, 1974).
fn sum(values: impl Iterator<Item = f64>) -> f64 {
    let (total, lost) = values.fold((0.0, 0.0), |(total, lost): (f64, f64), value| {
        let next = total + value;
        let (large, small) =
            if total.abs() >= value.abs() { (total, value) } else { (value, total) };
        (next, lost + ((large - next) + small))
    });
    total + lost
}

/// In order of first appearance, so that their sum does not depend on a hash.
fn totals(values: &[f64], clusters: &[usize], mean: f64) -> Vec<(f64, f64)> {
    let (mut places, mut totals) = (HashMap::new(), Vec::new());
    for (value, cluster) in values.iter().zip(clusters) {
        let place = *places.entry(cluster).or_insert_with(|| {
            totals.push((0.0, 0.0));
            totals.len() - 1
        });
        totals[place] = (totals[place].0 + 1.0, totals[place].1 + (value - mean));
    }
    totals
}

/// Remembered, because a gate asks for the same few again for every record.
fn critical_value(confidence: f64, degrees: usize) -> f64 {
    thread_local!(static KNOWN: RefCell<HashMap<(u64, usize), f64>> = RefCell::default());
    let find = || student::critical_value(2.0 * (1.0 - confidence), degrees as f64);
    KNOWN
        .with_borrow_mut(|known| *known.entry((confidence.to_bits(), degrees)).or_insert_with(find))
}
