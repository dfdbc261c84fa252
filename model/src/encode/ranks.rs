//! The distribution function of a field's training values, and its inverse.

use serde::{Deserialize, Serialize};

/// Straight lines between the distinct training values, with ties at their middle rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ranks {
    values: Vec<f64>,
    percentiles: Vec<f64>,
}

impl Ranks {
    pub(super) fn fit(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let mut below = 0;
        let knots = sorted.chunk_by(|a, b| a == b).map(|ties| {
            below += ties.len();
            (ties[0], (below as f64 - ties.len() as f64 / 2.0) / sorted.len() as f64)
        });
        let (values, percentiles) = knots.unzip();
        Self { values, percentiles }
    }

    /// Exactly 0 below the least training value, and exactly 1 above the greatest.
    pub(crate) fn percentile(&self, value: f64) -> f64 {
        if value < self.values[0] {
            0.0
        } else if value > self.values[self.values.len() - 1] {
            1.0
        } else {
            interpolate(&self.values, &self.percentiles, value)
        }
    }

    /// Never outside the training values, unless the model has diverged.
    pub(super) fn value(&self, percentile: f64) -> f64 {
        interpolate(&self.percentiles, &self.values, percentile)
    }
}

fn interpolate(from: &[f64], to: &[f64], x: f64) -> f64 {
    if !x.is_finite() {
        return f64::NAN;
    }
    match from.partition_point(|&knot| knot <= x) {
        0 => to[0],
        next if next == from.len() => to[next - 1],
        next => {
            let share = (x - from[next - 1]) / (from[next] - from[next - 1]);
            (to[next - 1] + share * (to[next] - to[next - 1])).min(to[next])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_take_their_middle_rank_and_the_ends_saturate() {
        let ranks = Ranks::fit(&[30.0, 10.0, 20.0, 20.0]);
        let values = [9.0, 10.0, 15.0, 20.0, 30.0, 31.0];
        assert_eq!(values.map(|x| ranks.percentile(x)), [0.0, 0.125, 0.3125, 0.5, 0.875, 1.0]);
        assert_eq!([-1.0, 0.3125, 0.5, 2.0].map(|p| ranks.value(p)), [10.0, 15.0, 20.0, 30.0]);
        assert!(ranks.value(f64::INFINITY).is_nan() && ranks.value(f64::NAN).is_nan());
    }
}
