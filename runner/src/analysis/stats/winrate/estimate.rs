//! A win rate and its interval.

use serde::Serialize;

use super::NEGLIGIBLE;
use crate::analysis::stats::student;

/// One model's win rate. What cannot be estimated is NaN, which serialises as `null`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The comparisons behind it.
    pub n: u64,
    /// The clusters behind it.
    pub clusters: u64,
    /// P(win) + ½ P(tie). NaN if the model has too few comparisons in a stratum in use.
    pub win_rate: f64,
    /// The cluster-robust standard error. NaN if a stratum in use holds just one of its clusters.
    pub se: f64,
    /// The degrees of freedom of `se`, a real number.
    pub df: f64,
    /// The confidence interval. It never has zero width.
    pub ci: [f64; 2],
}

impl Estimate {
    /// Of a model with no comparisons.
    pub(super) const NONE: Self = Self {
        n: 0,
        clusters: 0,
        win_rate: f64::NAN,
        se: f64::NAN,
        df: f64::NAN,
        ci: [f64::NAN; 2],
    };
}

/// Makes estimates at one confidence level.
pub(super) struct Intervals {
    pub alpha: f64,
    /// By the bits of the degrees of freedom, which most estimates share.
    critical_values: foldhash::HashMap<u64, f64>,
}

impl Intervals {
    pub fn new(alpha: f64) -> Self {
        let critical_values = foldhash::HashMap::default();
        Self { alpha, critical_values }
    }

    /// A NaN `df` says that the variance is unknown.
    pub fn estimate(
        &mut self,
        n: u64,
        clusters: u64,
        win_rate: f64,
        variance: f64,
        df: f64,
    ) -> Estimate {
        let (se, df, ci) = match variance.sqrt() {
            _ if win_rate.is_nan() || df.is_nan() => (f64::NAN, f64::NAN, [f64::NAN; 2]),
            se if se <= NEGLIGIBLE => (0.0, df, self.when_all_agree(win_rate, df)),
            se => (se, df, self.on_logit_scale(win_rate, se, df)),
        };
        Estimate { n, clusters, win_rate, se, df, ci }
    }

    fn on_logit_scale(&mut self, rate: f64, se: f64, df: f64) -> [f64; 2] {
        let t = *(self.critical_values.entry(df.to_bits()))
            .or_insert_with(|| student::critical_value(self.alpha, df));
        let logit = (rate / (1.0 - rate)).ln();
        let reach = t * se / (rate * (1.0 - rate));
        [logit - reach, logit + reach].map(|end| 1.0 / (1.0 + (-end).exp()))
    }

    /// A Markov bound on the chance that every cluster agrees. At a rate of 0 or 1 it is the
    /// Clopper–Pearson interval on `df + 1` trials.
    fn when_all_agree(&self, rate: f64, df: f64) -> [f64; 2] {
        let shrink = (self.alpha / 2.0).powf(1.0 / (df + 1.0));
        [rate * shrink, 1.0 - (1.0 - rate) * shrink]
    }
}
