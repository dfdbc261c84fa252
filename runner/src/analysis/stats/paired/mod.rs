//! Changes between runs that share their seeds. A [`Paired`] holds one measurement's differences and
//! their noise, and [`judge`] gives each of a family its interval and its verdict.

mod examples;
mod judge;
#[cfg(test)]
mod tests;

use self::examples::Sampled;
pub(crate) use self::examples::{ExampleChanges, PairedExample};
pub(crate) use self::judge::{Doubt, Question, Verdict, judge};
use super::sample;

/// The differences of one measurement.
#[derive(Debug)]
pub(crate) struct Paired {
    /// NaN without a pair.
    pub mean: f64,
    /// Some pair differs by more than rounding.
    pub moved: bool,
    /// Each seed's value before and after.
    seeds: Vec<(f64, f64)>,
    /// The independent sources of noise in the mean. Empty if there is too little to estimate it from.
    noise: Vec<Noise>,
    /// `None` unless it is paired example by example.
    sampled: Option<Sampled>,
}

/// An estimate of what one source adds to the variance of a mean.
#[derive(Clone, Copy, Debug)]
struct Noise {
    standard_error: f64,
    degrees_of_freedom: usize,
}

impl Paired {
    /// From each seed's finite values before and after.
    pub(crate) fn of(seeds: &[(f64, f64)]) -> Self {
        let differences = Vec::from_iter(seeds.iter().copied().map(difference));
        let deviation = sample::deviation(&differences)
            .filter(|sd| sd.is_finite())
            .map(|sd| if sample::is_rounding(sd, seeds[0].0) { unseen_noise(seeds) } else { sd });
        let noise = deviation.map(|sd| Noise {
            standard_error: sd / (seeds.len() as f64).sqrt(),
            degrees_of_freedom: seeds.len() - 1,
        });
        Self {
            mean: sample::mean(&differences),
            moved: differences.iter().any(|&difference| difference != 0.0),
            seeds: seeds.to_vec(),
            noise: Vec::from_iter(noise),
            sampled: None,
        }
    }

    fn before(&self) -> Vec<f64> {
        self.seeds.iter().map(|&(before, _)| before).collect()
    }

    /// Whether there are several seeds, and all give the same value on each side.
    pub(crate) fn repeats(&self) -> bool {
        self.seeds.len() > 1 && self.seeds.iter().all(|seed| *seed == self.seeds[0])
    }
}

fn difference((before, after): (f64, f64)) -> f64 {
    if sample::is_rounding(after - before, before) { 0.0 } else { after - before }
}

/// The deviation to assume where every pair moved alike. Counts and accuracies move in steps, so
/// if the seeds differ that can be chance, and it is the deviation of rounding to the smallest step.
fn unseen_noise(pairs: &[(f64, f64)]) -> f64 {
    let before = Vec::from_iter(pairs.iter().map(|pair| pair.0));
    if sample::deviation(&before) == Some(0.0) {
        return 0.0;
    }
    let mut values = Vec::from_iter(pairs.iter().flat_map(|&(before, after)| [before, after]));
    values.sort_by(f64::total_cmp);
    let steps = values.windows(2).map(|two| (two[1] - two[0], two[0]));
    let steps = steps.filter(|&(step, size)| !sample::is_rounding(step, size));
    steps.map(|(step, _)| step).reduce(f64::min).unwrap_or(0.0) / 12_f64.sqrt()
}
