//! A number is shown in two lanes, itself and its signed logarithm, and as waves of both.

use std::f32::consts::PI;

use proof_kernels::waves::Waves;
use serde::{Deserialize, Serialize};

use super::ranks::Ranks;
use crate::{Field, engine::Matrix, schema::Kind};

const OCTAVES: std::ops::RangeInclusive<i32> = -8..=4;
/// Each faster wave has half the amplitude of the last, so that all are equally steep. At full
/// strength the fast ones memorise the training values and are noise between and beyond them.
const LAST_FULL_OCTAVE: i32 = -2;
/// A sine and a cosine for each octave of each lane.
pub(crate) const FOURIER_FEATURES: usize = 4 * (*OCTAVES.end() - *OCTAVES.start() + 1) as usize;
/// Keeps an outlier within half a period of the slowest wave.
const MOST_DEVIATIONS: f64 = 199.0;
/// How much better a normal curve must fit the logarithms than the values, in log likelihood for
/// each value, before a tail counts as heavy.
const HEAVY_TAIL: f64 = 0.1;

/// The mean and population standard deviation of training values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Scale {
    mean: f64,
    deviation: f64,
}

impl Scale {
    fn fit(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let deviation = (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>()
            / count)
            .sqrt();
        // What a constant field has for a spread is rounding in its mean.
        let constant = deviation <= mean.abs() * 1e-12;
        Self { mean, deviation: if constant { 1.0 } else { deviation } }
    }

    fn standardise(self, value: f64) -> f64 {
        (value - self.mean) / self.deviation
    }

    fn restore(self, standardised: f64) -> f64 {
        self.mean + self.deviation * standardised
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NumberCodec {
    /// A Quantile is a Number whose values are first replaced by their percentiles.
    pub ranks: Option<Ranks>,
    scale: Scale,
    log_scale: Scale,
    /// Only ever for a median, which is the same on either scale.
    answers_in_logs: bool,
}

fn signed_log(value: f64) -> f64 {
    libm::log1p(value.abs()).copysign(value)
}

impl NumberCodec {
    pub(super) fn fit(field: &Field, mut values: Vec<f64>) -> Self {
        let ranks = (field.kind == Kind::Quantile).then(|| Ranks::fit(&values));
        if let Some(ranks) = &ranks {
            values.iter_mut().for_each(|value| *value = ranks.percentile(*value));
        }
        let logs = Vec::from_iter(values.iter().copied().map(signed_log));
        let (scale, log_scale) = (Scale::fit(&values), Scale::fit(&logs));
        let stretch = logs.iter().map(|log| log.abs()).sum::<f64>() / logs.len() as f64;
        let heavy = libm::log(scale.deviation / log_scale.deviation) - stretch > HEAVY_TAIL;
        let answers_in_logs = field.absolute_error && ranks.is_none() && heavy;
        Self { ranks, scale, log_scale, answers_in_logs }
    }

    /// Answers on the plain scale from now on, and leaves zero in the lane of the logarithm.
    pub(crate) fn forget_logs(&mut self) {
        (self.answers_in_logs, self.log_scale.deviation) = (false, f64::MAX);
    }

    fn lanes(&self, value: f64) -> [f64; 2] {
        let value = self.ranks.as_ref().map_or(value, |ranks| ranks.percentile(value));
        [self.scale.standardise(value), self.log_scale.standardise(signed_log(value))]
    }

    /// What the head should give for `value`.
    pub(super) fn answer(&self, value: f64) -> f32 {
        self.lanes(value)[usize::from(self.answers_in_logs)] as f32
    }

    /// The value that an output of the head stands for.
    pub(crate) fn restore(&self, output: f64) -> f64 {
        if self.answers_in_logs {
            let log = self.log_scale.restore(output);
            return libm::expm1(log.abs()).copysign(log);
        }
        let value = self.scale.restore(output);
        self.ranks.as_ref().map_or(value, |ranks| ranks.value(value))
    }

    /// The Fourier features and the two lanes of each value. No value counts as the mean.
    pub(super) fn features(&self, values: impl Iterator<Item = Option<f64>>) -> (Matrix, Matrix) {
        let lanes = Vec::from_iter(values.flat_map(|value| {
            value
                .map_or([0.0; 2], |value| self.lanes(value))
                .map(|lane| lane.clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS) as f32)
        }));
        let waves = Waves::new(OCTAVES.map(|octave| libm::ldexpf(PI, octave)));
        let mut fourier = vec![0.0; lanes.len() * waves.width()];
        for (&lane, out) in lanes.iter().zip(fourier.chunks_mut(waves.width())) {
            waves.add(&[lane], out);
            for (pair, octave) in out.chunks_mut(2).zip(OCTAVES) {
                let amplitude = 1.0 / (1 << (octave - LAST_FULL_OCTAVE).max(0)) as f32;
                pair.iter_mut().for_each(|feature| *feature *= amplitude);
            }
        }
        (
            Matrix { values: fourier, columns: FOURIER_FEATURES },
            Matrix { values: lanes, columns: 2 },
        )
    }
}
