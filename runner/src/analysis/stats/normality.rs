//! Shapiro and Wilk's test of normality, by Royston's approximations (Applied Statistics, 1995, AS R94).

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_3, PI};

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::evaluate::polynomial;

use super::sample;

/// The chance that normal values would look this far from normal. `None` for fewer than three, or no spread.
pub(super) fn p_value(sorted: &[f64]) -> Option<f64> {
    let deviation = sample::deviation(sorted).filter(|&sd| sorted.len() > 2 && sd > 0.0)?;
    let (n, mean) = (sorted.len() as f64, sample::mean(sorted));
    let weighted = weights(sorted.len()).into_iter().zip(sorted);
    let slope: f64 = weighted.map(|(weight, value)| weight * (value - mean) / deviation).sum();
    let w = (slope * slope / (n - 1.0)).min(1.0);
    let misfit = (1.0 - w).ln();
    let z = match sorted.len() {
        3 => return Some((6.0 / PI * (w.sqrt().asin() - FRAC_PI_3)).max(0.0)),
        4..=11 => {
            let centre = polynomial(n, &[0.544, -0.39978, 0.025054, -6.714e-4]);
            let width = polynomial(n, &[1.3822, -0.77857, 0.062767, -0.0020322]).exp();
            (-(0.459 * n - 2.273 - misfit).ln() - centre) / width
        }
        _ => {
            let centre = polynomial(n.ln(), &[-1.5861, -0.31082, -0.083751, 0.0038915]);
            (misfit - centre) / polynomial(n.ln(), &[-0.4803, -0.082676, 0.0030302]).exp()
        }
    };
    Some(Normal::standard().sf(z))
}

/// The weight of each value in order: normal scores, with the outermost corrected.
fn weights(count: usize) -> Vec<f64> {
    const CORRECTIONS: [[f64; 6]; 2] = [
        [0.0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056],
        [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ];
    if count == 3 {
        return vec![-FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    }
    let n = count as f64;
    let score = |rank: usize| Normal::standard().inverse_cdf((rank as f64 - 0.375) / (n + 0.25));
    let mut weights = Vec::from_iter((1..=count).map(score));
    let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
    let (length, ends) = (squares(&weights).sqrt(), if count > 5 { 2 } else { 1 });
    for (end, correction) in CORRECTIONS.iter().enumerate().take(ends) {
        weights[end] = weights[end] / length - polynomial(n.sqrt().recip(), correction);
        weights[count - 1 - end] = -weights[end];
    }
    let left = 1.0 - 2.0 * squares(&weights[..ends]);
    let middle = &mut weights[ends..count - ends];
    let scale = (left / squares(middle)).sqrt();
    middle.iter_mut().for_each(|weight| *weight *= scale);
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_match_scipy_stats_shapiro() {
        let powers = |count, power| Vec::from_iter((0..count).map(|i| f64::from(i).powi(power)));
        for (sorted, expected) in [
            (vec![1.0, 2.0, 4.0], 0.636_886_845),
            (vec![1.0, 2.0, 4.0, 9.0], 0.405_147_211),
            (vec![0.1, 0.2, 0.3, 0.4, 1.9], 0.008_542_218),
            (vec![0.9, 1.0, 1.0, 1.0, 1.0, 1.0], 2.072_924_437e-5),
            (powers(11, 2), 0.176_313_179),
            (powers(12, 3), 0.017_076_183),
            (powers(200, 2), 1.120_342_539e-10),
        ] {
            let found = p_value(&sorted).unwrap();
            assert!((found / expected - 1.0).abs() < 1e-4, "{} values: {found}", sorted.len());
        }
        assert_eq!((p_value(&[1.0, 2.0]), p_value(&[1.0; 5])), (None, None));
    }
}
