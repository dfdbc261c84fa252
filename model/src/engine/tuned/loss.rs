//! Losses and their slopes. There is one row per answer, too few to be worth vectorising.

use libm::{exp, log, log1p};

use super::{Loss, Value};
use crate::engine::Objective;

/// The loss, and its gradient with respect to `output`.
pub(super) fn evaluate(loss: &Loss, output: &Value) -> (f64, Vec<f32>) {
    let mut total = 0.0;
    let mut slopes = Vec::with_capacity(output.numbers.len());
    let rows = output.numbers.chunks(output.columns).zip(loss.truth.chunks(output.columns));
    for ((row, truth), &weight) in rows.zip(&loss.weights) {
        let normaliser = match loss.objective {
            Objective::CrossEntropy => log_sum_exp(row),
            _ => 0.0,
        };
        for (&x, &truth) in row.iter().zip(truth) {
            let (x, truth) = (f64::from(x) - normaliser, f64::from(truth));
            let (value, slope) = match loss.objective {
                Objective::SquaredError => ((x - truth).powi(2), 2.0 * (x - truth)),
                Objective::AbsoluteError => ((x - truth).abs(), (x - truth).signum()),
                Objective::BinaryCrossEntropy => {
                    (x.max(0.0) - x * truth + log1p(exp(-x.abs())), 1.0 / (1.0 + exp(-x)) - truth)
                }
                Objective::CrossEntropy => (-x * truth, exp(x) - truth),
            };
            total += value * f64::from(weight);
            slopes.push(slope as f32 * weight);
        }
    }
    (total, slopes)
}

fn log_sum_exp(logits: &[f32]) -> f64 {
    let highest = f64::from(logits.iter().copied().fold(f32::MIN, f32::max));
    highest + log(logits.iter().map(|&logit| exp(f64::from(logit) - highest)).sum())
}
