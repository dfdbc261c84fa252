//! A number is shown in two lanes, itself and its signed logarithm, and as waves of both.

use std::f32::consts::PI;

use proof_kernels::waves::Waves;

use crate::engine::Matrix;

const OCTAVES: std::ops::RangeInclusive<i32> = -8..=4;
/// Each faster wave has half the amplitude of the last, so that all are equally steep. At full
/// strength the fast ones memorise the training values and are noise between and beyond them.
const LAST_FULL_OCTAVE: i32 = -2;
/// A sine and a cosine for each octave of each lane.
pub(crate) const FOURIER_FEATURES: usize = 4 * (*OCTAVES.end() - *OCTAVES.start() + 1) as usize;
/// Keeps an outlier within half a period of the slowest wave.
const MOST_DEVIATIONS: f64 = 199.0;

/// The mean and population standard deviation of training values.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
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

    pub(super) fn standardise(self, value: f64) -> f64 {
        (value - self.mean) / self.deviation
    }

    pub(crate) fn restore(self, standardised: f64) -> f64 {
        self.mean + self.deviation * standardised
    }
}

pub(crate) struct NumberCodec {
    pub scale: Scale,
    log_scale: Scale,
}

fn signed_log(value: f64) -> f64 {
    libm::log1p(value.abs()).copysign(value)
}

impl NumberCodec {
    pub(super) fn fit(values: &[f64]) -> Self {
        let logs = Vec::from_iter(values.iter().copied().map(signed_log));
        Self { scale: Scale::fit(values), log_scale: Scale::fit(&logs) }
    }

    /// The Fourier features and the two lanes of each value. No value counts as the mean.
    pub(super) fn features(&self, values: impl Iterator<Item = Option<f64>>) -> (Matrix, Matrix) {
        let lanes = Vec::from_iter(values.flat_map(|value| {
            let both = |value| {
                [self.scale.standardise(value), self.log_scale.standardise(signed_log(value))]
            };
            value
                .map_or([0.0; 2], both)
                .map(|lane| lane.clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS) as f32)
        }));
        let waves = Waves::new(OCTAVES.map(|octave| libm::ldexpf(PI, octave)));
        let mut fourier = vec![0.0; lanes.len() * waves.width()];
        for (&lane, out) in lanes.iter().zip(fourier.chunks_mut(waves.width())) {
            waves.add(lane, out);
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
