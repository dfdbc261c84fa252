//! Several seeds at each scale, and whether a change of flag stands out from their noise.

use serde::Serialize;
use statrs::statistics::Statistics;

use super::Cutoff;
use crate::stats::student;

/// The scores of the seeds at one scale.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rung {
    /// The scale.
    pub scale: f64,
    /// Each seed's score. One that is not finite passes nothing, and is left out of the figures below.
    pub scores: Vec<f64>,
    /// The mean score.
    pub mean: f64,
    /// The lowest score.
    pub min: f64,
    /// The highest score.
    pub max: f64,
    /// Student's 95% interval for the mean. NaN with fewer than two scores.
    pub ci: [f64; 2],
}

impl Rung {
    /// Summarises the seeds at `scale`.
    pub fn new(scale: f64, scores: Vec<f64>) -> Self {
        let finite = || scores.iter().filter(|score| score.is_finite());
        let (count, mean) = (finite().count() as f64, finite().mean());
        let reach = match count > 1.0 {
            true => student::critical_value(0.05, count - 1.0) * finite().std_dev() / count.sqrt(),
            false => f64::NAN,
        };
        Self {
            scale,
            mean,
            min: Statistics::min(finite()),
            max: Statistics::max(finite()),
            ci: [mean - reach, mean + reach],
            scores,
        }
    }

    /// How many seeds pass.
    pub fn passing(&self, cutoff: Cutoff) -> usize {
        let passes = |score: &&f64| score.is_finite() && cutoff.passes(**score);
        self.scores.iter().filter(passes).count()
    }

    /// The flag, if every seed and the whole interval of the mean agree on it.
    fn settled_flag(&self, cutoff: Cutoff) -> Option<bool> {
        let ([low, high], flag) = (self.ci, cutoff.passes(self.mean));
        let seeds_agree = self.passing(cutoff) == if flag { self.scores.len() } else { 0 };
        let interval_agrees = !low.is_nan()
            && [low, high].iter().all(|&end| cutoff.passes(end) == flag)
            && !cutoff.edges().iter().any(|&edge| low < edge && edge < high);
        (seeds_agree && interval_agrees).then_some(flag)
    }
}

/// How well the seeds place a crossing, from the best case to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resolution {
    /// On both sides, every seed and the whole interval of the mean agree with the flag.
    Resolved,
    /// Other seeds could have put it elsewhere.
    WithinSeedNoise,
    /// A side has fewer than two scores, so the noise is unknown.
    TooFewSeeds,
}

/// A change in the flag of the mean, between two neighbouring rungs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Crossing {
    /// The two scales.
    pub between: [f64; 2],
    /// Whether the larger scale is the one that passes.
    pub to_pass: bool,
    /// How well the seeds place it.
    pub resolution: Resolution,
    /// The nearest scales below and above it at which the seeds do settle the old and the new flag.
    pub settled_between: [Option<f64>; 2],
}

/// Every crossing of `cutoff` by the means of `rungs`, which are in rising order of scale.
pub fn crossings(rungs: &[Rung], cutoff: Cutoff) -> Vec<Crossing> {
    let crossing = |after: usize| {
        let sides = [&rungs[after - 1], &rungs[after]];
        let [from, to_pass] = sides.map(|rung| cutoff.passes(rung.mean));
        if from == to_pass {
            return None;
        }
        let settled = |rung: &Rung| Some((rung.scale, rung.settled_flag(cutoff)?));
        let below = rungs[..after].iter().rev().find_map(settled);
        let above = rungs[after..].iter().find_map(settled);
        let settled_between = [(below, from), (above, to_pass)]
            .map(|(nearest, flag)| nearest.filter(|found| found.1 == flag).map(|found| found.0));
        let between = sides.map(|rung| rung.scale);
        let resolution = if settled_between == between.map(Some) {
            Resolution::Resolved
        } else if sides.iter().any(|rung| rung.ci[0].is_nan()) {
            Resolution::TooFewSeeds
        } else {
            Resolution::WithinSeedNoise
        };
        Some(Crossing {
            between,
            to_pass,
            resolution,
            settled_between,
        })
    };
    (1..rungs.len()).filter_map(crossing).collect()
}
