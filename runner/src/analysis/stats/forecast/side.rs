//! One tail of the predictive distribution: how far below, or above, the seeds a fresh one may fall.

use statrs::distribution::{ContinuousCDF, Normal};

use super::worlds::{Distribution, Worlds};
use crate::analysis::stats::{sample, student};

/// Values crowd a limit if their mean is within so many deviations of it.
const CROWDED: f64 = 2.0;
/// An exponential tail is fitted to at least so many of the worst values, if there are more.
const TAIL: usize = 10;

/// It works on the values times `sign`, so that its tail is always the upper one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    sign: f64,
    centre: f64,
    deviation: f64,
    scale: f64,
    df: f64,
    long: Option<Exponential>,
}

/// The prediction of an exponential value from others (Lawless, Technometrics, 1977), beyond `start`.
#[derive(Clone, Copy, Debug)]
struct Exponential {
    start: f64,
    /// The chance of passing `start`, whatever the distribution.
    share: f64,
    /// How many values lie beyond `start`, and by how much in all.
    count: f64,
    excess: f64,
}

impl Side {
    /// A score that saturates, as a share or a percentage or a log-likelihood does, trails downwards.
    pub(super) fn low(sorted: &[f64], fresh: usize, not_normal: bool) -> Self {
        let values = Vec::from_iter(sorted.iter().rev().map(|value| -value));
        Self::new(&values, -1.0, &[0.0, -1.0, -100.0], fresh, not_normal)
    }

    /// An error that nears zero trails upwards.
    pub(super) fn high(sorted: &[f64], fresh: usize, not_normal: bool) -> Self {
        Self::new(sorted, 1.0, &[0.0], fresh, not_normal)
    }

    fn new(sorted: &[f64], sign: f64, limits: &[f64], fresh: usize, not_normal: bool) -> Self {
        let (n, centre) = (sorted.len() as f64, sample::mean(sorted));
        let deviation = sample::deviation(sorted).unwrap_or(f64::NAN);
        let skew: f64 = sorted.iter().map(|value| ((value - centre) / deviation).powi(3)).sum();
        let crowds = |&limit: &f64| limit <= sorted[0] && centre - limit < CROWDED * deviation;
        let is_long = (not_normal && skew > 0.0) || limits.iter().any(crowds);
        Self {
            sign,
            centre,
            deviation,
            scale: deviation * (1.0 / fresh as f64 + 1.0 / n).sqrt(),
            df: n - 1.0,
            long: (is_long && fresh == 1).then(|| Exponential::fit(sorted)),
        }
    }

    pub(super) fn is_long(&self) -> bool {
        self.long.is_some()
    }

    /// The chance of falling beyond a threshold.
    pub(super) fn risk(&self, threshold: f64) -> f64 {
        let at = self.sign * threshold;
        let normal = student::upper_tail((at - self.centre) / self.scale, self.df);
        self.long.as_ref().map_or(normal, |tail| tail.risk(at).max(normal))
    }

    /// The chance of one value falling beyond a threshold in each of the [`Worlds`]. Their mean is
    /// [`Self::risk`].
    pub(super) fn risks(&self, threshold: f64, worlds: &mut Worlds) -> Vec<f64> {
        let (at, risk) = (self.sign * threshold, self.risk(threshold));
        if let Some(tail) = self.long.filter(|tail| tail.risk(at) >= risk) {
            let distance = ((at - tail.start) / tail.excess).max(0.0);
            let rates = worlds.quantiles(Distribution::ChiSquared(2 * tail.count as usize));
            return rates.iter().map(|rate| tail.share * (-distance * rate / 2.0).exp()).collect();
        }
        let chi_squares = worlds.quantiles(Distribution::ChiSquared(self.df as usize));
        let errors = worlds.quantiles(Distribution::Normal);
        let in_world = |(chi_square, error): (&f64, &f64)| {
            let deviations = (at - self.centre) / self.deviation * (chi_square / self.df).sqrt();
            Normal::standard().sf(deviations - self.sign * error / (self.df + 1.0).sqrt())
        };
        chi_squares.iter().zip(errors.iter()).map(in_world).collect()
    }

    /// The inverse of [`Self::risk`].
    pub(super) fn threshold(&self, risk: f64) -> f64 {
        let normal = self.centre + self.scale * student::critical_value(2.0 * risk, self.df);
        self.sign * self.long.as_ref().map_or(normal, |tail| tail.threshold(risk).max(normal))
    }
}

impl Exponential {
    fn fit(sorted: &[f64]) -> Self {
        // With many values, the tail must still hold more than the share that may miss.
        let count = TAIL.max(sorted.len() / 50).min(sorted.len() - 1);
        let tail = &sorted[sorted.len() - 1 - count..];
        Self {
            start: tail[0],
            share: (count + 1) as f64 / (sorted.len() + 1) as f64,
            count: count as f64,
            excess: tail.iter().map(|value| value - tail[0]).sum(),
        }
    }

    fn risk(&self, at: f64) -> f64 {
        self.share * (1.0 + ((at - self.start) / self.excess).max(0.0)).powf(-self.count)
    }

    fn threshold(&self, risk: f64) -> f64 {
        self.start + self.excess * ((self.share / risk).powf(self.count.recip()) - 1.0)
    }
}
