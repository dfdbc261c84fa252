//! AdamW (Loshchilov and Hutter, 2019) in one pass over the weights.

use fearless_simd::prelude::*;

use crate::{
    instructions::vectorised,
    lanes::{LANES, Vector, load, splat, store},
};

/// How much of the running mean of the gradient each step keeps.
pub const MEAN_DECAY: f32 = 0.9;

/// One update, with the bias corrections folded in:
/// `weight = weight × kept − rate × mean / (√square + epsilon)`.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    /// The corrected learning rate.
    pub rate: f32,
    /// The corrected guard against dividing by zero.
    pub epsilon: f32,
    /// The share of each weight that its decay leaves.
    pub kept: f32,
    /// How much of the running mean of the gradient's square the step keeps.
    pub square_decay: f32,
}

impl Update {
    /// The update of step number `step`, counted from 1.
    pub fn new(step: usize, learning_rate: f64, weight_decay: f64, square_decay: f32) -> Self {
        let warmed = |decay: f32| 1.0 - libm::pow(decay.into(), step as f64);
        let root = warmed(square_decay).sqrt();
        Self {
            rate: (learning_rate * root / warmed(MEAN_DECAY)) as f32,
            epsilon: (1e-8 * root) as f32,
            kept: (1.0 - learning_rate * weight_decay) as f32,
            square_decay,
        }
    }

    /// Moves `weights` and both running means, and zeroes `gradient` for the next step.
    pub fn apply(
        self,
        weights: &mut [f32],
        gradient: &mut [f32],
        mean: &mut [f32],
        square: &mut [f32],
    ) {
        vectorised!(simd => {
            for at in (0..weights.len()).step_by(LANES) {
                let slope = load(simd, &gradient[at..]);
                let first = load(simd, &mean[at..]).fma(MEAN_DECAY, slope * (1.0 - MEAN_DECAY));
                let second = load(simd, &square[at..])
                    .fma(self.square_decay, slope * slope * (1.0 - self.square_decay));
                let change = first * self.rate / (second.sqrt() + self.epsilon);
                store(load(simd, &weights[at..]).fma(self.kept, -change), &mut weights[at..]);
                store(first, &mut mean[at..]);
                store(second, &mut square[at..]);
                store(splat(simd, 0.0), &mut gradient[at..]);
            }
        });
    }
}
