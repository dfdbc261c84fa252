//! Losses and their slopes. There is one row for each answer, too few to be worth vectorising.

use std::f32::consts::{LN_2, LOG2_E};

use libm::fmaf;

use crate::constants::{CHUNK, EXP2_LIMIT, EXP2_ROUNDER, EXP2_SERIES, LN_SERIES};

/// How a row of outputs is held to its truth.
#[derive(Clone, Copy, Debug)]
pub enum Objective {
    /// The square of the difference.
    SquaredError,
    /// The size of the difference.
    AbsoluteError,
    /// Of one logit, against 0 or 1.
    BinaryCrossEntropy,
    /// Of a logit for each class, against a one-hot row.
    CrossEntropy,
}

impl Objective {
    /// Adds to `total` the losses of the rows of `output`, each times its weight, one sum from zero
    /// for each [`CHUNK`] of rows. Returns the gradient of `output`.
    pub fn add_loss(
        self,
        total: &mut f32,
        output: &[f32],
        truth: &[f32],
        weights: &[f32],
    ) -> Vec<f32> {
        let columns = output.len() / weights.len().max(1);
        let mut slopes = Vec::with_capacity(output.len());
        for weights in weights.chunks(CHUNK) {
            let mut sum = 0.0;
            for &weight in weights {
                let row = slopes.len()..slopes.len() + columns;
                let normaliser = match self {
                    Self::CrossEntropy => log_sum_exp(&output[row.clone()]),
                    _ => 0.0,
                };
                let mut loss = 0.0;
                for (&x, &truth) in output[row.clone()].iter().zip(&truth[row]) {
                    let (value, slope) = self.value_and_slope(x - normaliser, truth);
                    loss = fmaf(value, weight, loss);
                    slopes.push(slope * weight);
                }
                sum += loss;
            }
            *total += sum;
        }
        slopes
    }

    fn value_and_slope(self, x: f32, truth: f32) -> (f32, f32) {
        let error = x - truth;
        match self {
            Self::SquaredError => (error * error, error + error),
            Self::AbsoluteError if error < 0.0 => (-error, -1.0),
            Self::AbsoluteError => (error, if error >= 0.0 { 1.0 } else { error }),
            Self::BinaryCrossEntropy => {
                // From the odds of the less likely class, so that a confident answer keeps its slope.
                let odds = exp_plus(-x.abs(), 0.0);
                let unlikely = odds / (1.0 + odds);
                let (miss, unlikely) =
                    if x < 0.0 { (-truth, unlikely) } else { (1.0 - truth, -unlikely) };
                (fmaf(x, miss, ln_1p(odds)), miss + unlikely)
            }
            Self::CrossEntropy => (-x * truth, exp_plus(x, -truth)),
        }
    }
}

fn log_sum_exp(logits: &[f32]) -> f32 {
    let highest = logits.iter().fold(f32::MIN, |most, &x| if x > most { x } else { most });
    let total = logits.iter().fold(0.0, |total, &x| exp_plus(x - highest, total));
    let bits = total.to_bits();
    let (exponent, mantissa) = ((bits >> 23) as f32 - 127.0, bits & 0x7f_ffff | 0x3f80_0000);
    let ln = fmaf(exponent, LN_2, ln_1p(f32::from_bits(mantissa) - 1.0));
    // Taking a NaN apart would make a number of it.
    highest + if total >= 0.0 { ln } else { total }
}

/// `e^x + addend`
fn exp_plus(x: f32, addend: f32) -> f32 {
    let x = (x * LOG2_E).clamp(-EXP2_LIMIT, EXP2_LIMIT);
    let rounded = x + EXP2_ROUNDER;
    let power = polynomial(&EXP2_SERIES, x - (rounded - EXP2_ROUNDER));
    fmaf(power, f32::from_bits(rounded.to_bits() << 23), addend)
}

/// `ln(1 + x)`, for `x` from 0 to 1.
fn ln_1p(x: f32) -> f32 {
    let ratio = x / (2.0 + x);
    ratio * polynomial(&LN_SERIES, ratio * ratio)
}

fn polynomial(coefficients: &[f32], x: f32) -> f32 {
    coefficients[1..].iter().fold(coefficients[0], |sum, &next| fmaf(sum, x, next))
}
