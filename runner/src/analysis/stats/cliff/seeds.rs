//! Several seeds at each scale, and whether a change of flag stands out from their noise.

use serde::Serialize;
use statrs::statistics::Statistics;

use crate::analysis::stats::student;
use crate::project::registry::Bound;

/// The scores of the seeds at one scale.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Rung {
    pub scale: f64,
    /// Each seed's score. One that is not finite passes nothing, and is left out of the figures below.
    pub scores: Vec<f64>,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
    /// Student's 95% interval for the mean. NaN with fewer than two scores.
    pub ci: [f64; 2],
}

impl Rung {
    /// Summarises the seeds at `scale`.
    pub(crate) fn new(scale: f64, scores: Vec<f64>) -> Self {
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
    pub(crate) fn passing(&self, cutoff: Bound) -> usize {
        let passes = |score: &&f64| score.is_finite() && cutoff.admits(**score);
        self.scores.iter().filter(passes).count()
    }

    /// The flag, if every seed and the whole interval of the mean agree on it.
    fn settled_flag(&self, cutoff: Bound) -> Option<bool> {
        let ([low, high], flag) = (self.ci, cutoff.admits(self.mean));
        let seeds_agree = self.passing(cutoff) == if flag { self.scores.len() } else { 0 };
        let interval_agrees = !low.is_nan()
            && [low, high].iter().all(|&end| cutoff.admits(end) == flag)
            && !cutoff.thresholds().iter().any(|&edge| low < edge && edge < high);
        (seeds_agree && interval_agrees).then_some(flag)
    }
}

/// How well the seeds place a crossing, from the best case to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Resolution {
    /// On both sides, every seed and the whole interval of the mean agree with the flag.
    Resolved,
    /// Other seeds could have put it elsewhere.
    WithinSeedNoise,
    /// A side has fewer than two scores, so the noise is unknown.
    TooFewSeeds,
}

/// A change in the flag of the mean, between two neighbouring rungs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Crossing {
    /// The two scales.
    pub between: [f64; 2],
    /// Whether the larger scale is the one that passes.
    pub to_pass: bool,
    pub resolution: Resolution,
    /// The nearest scales below and above it at which the seeds do settle the old and the new flag.
    pub settled_between: [Option<f64>; 2],
}

/// Every crossing of `cutoff` by the means of `rungs`, which are in rising order of scale.
pub(crate) fn crossings(rungs: &[Rung], cutoff: Bound) -> Vec<Crossing> {
    let settled: Vec<(usize, bool)> = (rungs.iter().enumerate())
        .filter_map(|(at, rung)| Some((at, rung.settled_flag(cutoff)?)))
        .collect();
    let crossing = |after: usize| {
        let sides = [&rungs[after - 1], &rungs[after]];
        let [from, to_pass] = sides.map(|rung| cutoff.admits(rung.mean));
        if from == to_pass {
            return None;
        }
        let (below, above) = settled.split_at(settled.partition_point(|&(at, _)| at < after));
        let [below, above] = [below.last(), above.first()]
            .map(|nearest| nearest.map(|&(at, flag)| (rungs[at].scale, flag)));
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
        Some(Crossing { between, to_pass, resolution, settled_between })
    };
    (1..rungs.len()).filter_map(crossing).collect()
}
