//! Sinusoidal features, from a polynomial of our own.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use crate::{
    instructions::vectorised,
    lanes::{LANES, Lanes, Vector, load, splat, store},
};

/// A row of sine and cosine pairs, one pair for each frequency.
pub struct Waves {
    turns_per_unit: Vec<f32>,
    phases: Vec<f32>,
}

impl Waves {
    /// Frequencies are in radians for each unit of input.
    pub fn new(frequencies: impl IntoIterator<Item = f32>) -> Self {
        let pairs =
            frequencies.into_iter().flat_map(|rate| [(rate / TAU, 0.0), (rate / TAU, 0.25)]);
        let (turns_per_unit, phases) = pairs.unzip();
        Self { turns_per_unit, phases }
    }

    /// How long the row is.
    pub fn width(&self) -> usize {
        self.phases.len()
    }

    /// Adds the row for each of `inputs` to `out`, in order.
    pub fn add(&self, inputs: &[f32], out: &mut [f32]) {
        assert_eq!(out.len(), self.width());
        vectorised!(simd => {
            for at in (0..out.len()).step_by(LANES) {
                let (rates, phases) = (load(simd, &self.turns_per_unit[at..]), load(simd, &self.phases[at..]));
                let mut sum = load(simd, &out[at..]);
                for &input in inputs {
                    sum += sine(rates.fma(input, phases));
                }
                store(sum, &mut out[at..]);
            }
        });
    }
}

/// The sine of an angle given in turns.
#[inline(always)]
fn sine<S: Simd>(turns: Lanes<S>) -> Lanes<S> {
    const SERIES: [f32; 5] = [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    let within_half = turns - turns.round_ties_even();
    let size = within_half.abs();
    let within_quarter = size.simd_gt(0.25).select(splat(turns.simd, 0.5) - size, size);
    let angle = within_quarter.copysign(within_half) * TAU;
    let mut sum = splat(turns.simd, -1.0 / 39_916_800.0);
    for coefficient in SERIES {
        sum = sum.fma(angle * angle, coefficient);
    }
    sum * angle
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_sines_and_cosines() {
        let frequencies = Vec::from_iter((1..=11).map(|step| 0.37 * step as f32));
        let waves = Waves::new(frequencies.clone());
        for input in (-300..300).map(|step| step as f32 * 0.013) {
            let mut row = vec![0.0; waves.width()];
            waves.add(&[input], &mut row);
            for (pair, frequency) in row.chunks(2).zip(&frequencies) {
                let (sin, cos) = libm::sincosf(input * frequency);
                assert!((pair[0] - sin).abs() < 1e-5 && (pair[1] - cos).abs() < 1e-5, "{input}");
            }
        }
    }
}
