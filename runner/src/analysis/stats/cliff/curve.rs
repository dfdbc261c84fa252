//! One score at each scale.

use serde::Serialize;

use super::range::sign;
use super::{CutoffRange, Error};
use crate::project::registry::Bound;

/// Finite scores at two or more strictly rising scales.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Curve {
    scales: Vec<f64>,
    scores: Vec<f64>,
    /// The values that a score or a cutoff can take.
    #[serde(skip)]
    domain: [f64; 2],
}

/// What one cutoff makes of a curve.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Flags {
    /// At each scale, 1 if the score passes and 0 if not.
    pub thresholded_scores: Vec<u8>,
    /// How often the flag changes between neighbours, up or down.
    pub crossing_count: usize,
    /// The smallest scale that passes.
    pub first_pass: Option<f64>,
    /// All the cutoffs that give these same flags, where they form one interval.
    pub cutoff_range: Option<CutoffRange>,
}

/// Where the first pass falls for a range of cutoffs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct FirstPass {
    pub cutoffs: CutoffRange,
    /// The smallest scale that passes them, or `None` if none does.
    pub scale: Option<f64>,
}

impl Curve {
    /// A curve of scores in any unit.
    pub fn new(scales: Vec<f64>, scores: Vec<f64>) -> Result<Self, Error> {
        Self::within(scales, scores, [f64::NEG_INFINITY, f64::INFINITY])
    }

    /// A curve of scores that must lie in [0, 1].
    pub(crate) fn of_rates(scales: Vec<f64>, scores: Vec<f64>) -> Result<Self, Error> {
        Self::within(scales, scores, [0.0, 1.0])
    }

    fn within(scales: Vec<f64>, scores: Vec<f64>, domain: [f64; 2]) -> Result<Self, Error> {
        if scales.len() != scores.len() {
            return Err(Error::Lengths(scales.len(), scores.len()));
        }
        if scales.len() < 2 {
            return Err(Error::TooShort(scales.len()));
        }
        let ([low, high], mut previous) = (domain, f64::NEG_INFINITY);
        for (index, (&scale, &score)) in scales.iter().zip(&scores).enumerate() {
            let problem = if !scale.is_finite() {
                format!("the scale {scale} is not finite")
            } else if !score.is_finite() {
                format!("the score {score} is not finite")
            } else if scale == previous {
                format!("the scale {scale} repeats; give one score for each scale")
            } else if scale < previous {
                format!("the scale falls from {previous} to {scale}; list scales in rising order")
            } else if !(low..=high).contains(&score) {
                format!("the score {score} is outside [{low}, {high}]")
            } else {
                previous = scale;
                continue;
            };
            return Err(Error::Point { index, problem });
        }
        Ok(Self { scales, scores, domain })
    }

    /// The scales, in rising order.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The score at each scale.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The change in score over the change in scale, for each adjacent pair.
    pub fn slopes(&self) -> Vec<f64> {
        (self.scales.windows(2).zip(self.scores.windows(2)))
            .map(|(scale, score)| (score[1] - score[0]) / (scale[1] - scale[0]))
            .collect()
    }

    /// The slope of the largest magnitude, with its sign. Of equals, the first.
    pub fn max_slope(&self) -> f64 {
        let steeper = |best: f64, next: f64| if next.abs() > best.abs() { next } else { best };
        self.slopes().into_iter().fold(0.0, steeper)
    }

    /// Whether every score is 0 or 1, so that the scores are flags already.
    pub(crate) fn is_binary(&self) -> bool {
        self.scores.iter().all(|&score| score == 0.0 || score == 1.0)
    }

    /// Reads each score as the chance q of getting one token right, and gives the chance qⁿ of
    /// getting `length` independent tokens right.
    pub(crate) fn whole_answer_rates(&self, length: u32) -> Vec<f64> {
        self.scores.iter().map(|q| q.powf(length.into())).collect()
    }

    /// Applies a cutoff that a score passes by reaching it.
    pub fn flags(&self, threshold: f64) -> Flags {
        self.flags_for(Bound::AtLeast(threshold))
    }

    pub(crate) fn flags_for(&self, cutoff: Bound) -> Flags {
        let flags: Vec<u8> = self.scores.iter().map(|&s| cutoff.admits(s).into()).collect();
        let cutoff_range = sign(cutoff).and_then(|sign| {
            let merits = |passes: bool| {
                let on_side = self.scores.iter().filter(move |&&s| cutoff.admits(s) == passes);
                on_side.map(move |score| sign * score)
            };
            let best_failing = merits(false).fold(f64::NEG_INFINITY, f64::max);
            let worst_passing = merits(true).fold(f64::INFINITY, f64::min);
            CutoffRange::separating(cutoff, sign * best_failing, sign * worst_passing, self.domain)
        });
        Flags {
            crossing_count: flags.windows(2).filter(|pair| pair[0] != pair[1]).count(),
            first_pass: flags.iter().position(|&flag| flag == 1).map(|at| self.scales[at]),
            thresholded_scores: flags,
            cutoff_range,
        }
    }

    /// Where the first pass falls for every cutoff of the same kind as `like`, from the easiest
    /// to the hardest. Empty for a band.
    pub(crate) fn first_passes(&self, like: Bound) -> Vec<FirstPass> {
        let Some(sign) = sign(like) else {
            return Vec::new();
        };
        let points = self.scales.iter().zip(&self.scores).map(|(&x, &y)| (Some(x), y));
        let mut best = sign * f64::NEG_INFINITY;
        let mut passes = Vec::new();
        for (scale, score) in points.chain([(None, sign * f64::INFINITY)]) {
            if sign * score > sign * best {
                let range = CutoffRange::separating(like, best, score, self.domain);
                passes.extend(range.map(|cutoffs| FirstPass { cutoffs, scale }));
                best = score;
            }
        }
        passes
    }
}
