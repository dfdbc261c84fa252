//! The model and the data. This file is no proof, so it is in the fingerprint of every proof.

use proof_runner::{Context, Result, Stream, math, metrics};

/// An input and its target.
pub type Point = (f64, f64);

/// Points of a noisy parabola, from `low` to `high`.
pub fn parabola(rng: &mut Stream, low: f64, high: f64) -> Vec<Point> {
    let point = |_| {
        let x = rng.uniform(low, high);
        (x, math::powi(x, 2) + 0.02 * rng.normal())
    };
    (0..400).map(point).collect()
}

/// Predicts the mean target of the nearest training points.
pub struct Neighbours {
    points: Vec<Point>,
    count: usize,
}

impl Neighbours {
    pub fn fit(cx: &Context, points: Vec<Point>) -> Result<Self> {
        let count = cx.param("neighbours")?.unwrap_or(5);
        Ok(Self { points, count })
    }

    fn predict(&self, x: f64) -> f64 {
        let mut points = self.points.clone();
        points.sort_by(|a, b| (a.0 - x).abs().total_cmp(&(b.0 - x).abs()));
        let nearest = points.iter().take(self.count).map(|point| point.1);
        metrics::mean(&nearest.collect::<Vec<_>>())
    }

    /// The error, where 1 is that of always answering the mean of the test targets.
    pub fn nrmse(&self, test: &[Point]) -> Result<f64> {
        let (predicted, truth): (Vec<f64>, Vec<f64>) =
            test.iter().map(|&(x, y)| (self.predict(x), y)).unzip();
        metrics::nrmse(&predicted, &truth, metrics::mean(&truth))
    }
}
