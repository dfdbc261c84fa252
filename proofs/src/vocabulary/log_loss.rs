use proof_runner::math::ln;

use crate::support::metrics::mean;

/// The mean cross-entropy of `probabilities` against `rates`, which may be outcomes.
pub fn log_loss(probabilities: &[f64], rates: &[f64]) -> f64 {
    mean(&Vec::from_iter(probabilities.iter().zip(rates).map(|(p, q)| {
        let p = p.clamp(1e-7, 1.0 - 1e-7);
        -q * ln(p) - (1.0 - q) * ln(1.0 - p)
    })))
}
