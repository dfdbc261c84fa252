//! Rows of eight values whose variance or covariance is known exactly, and is unrelated to their
//! mean.

use crate::support::{
    Stream,
    draws::{standard_scores, standardised},
    metrics::mean,
};

const ITEMS: usize = 8;

/// Values, and their population variance.
pub fn spread_values(rng: &mut Stream) -> (Vec<f64>, f64) {
    let (centre, spread) = (rng.uniform(-0.8, 0.8), rng.uniform(0.12, 1.25));
    (
        standard_scores(rng, ITEMS).iter().map(|score| centre + spread * score).collect(),
        spread * spread,
    )
}

/// The x values, the y values, and their population covariance.
pub fn correlated_values(rng: &mut Stream) -> (Vec<f64>, Vec<f64>, f64) {
    let (shared, noise) = (standard_scores(rng, ITEMS), standard_scores(rng, ITEMS));
    let overlap = mean(&centred_products(&shared, &noise));
    let apart =
        standardised(&Vec::from_iter(noise.iter().zip(&shared).map(|(v, u)| v - overlap * u)));
    let correlation = rng.uniform(-0.88, 0.88);
    let [x_spread, y_spread] = [(); 2].map(|()| rng.uniform(0.35, 1.45));
    let [x_centre, y_centre] = [(); 2].map(|()| rng.uniform(-0.8, 0.8));
    let rest = (1.0 - correlation * correlation).sqrt();
    let xs = shared.iter().map(|u| x_centre + x_spread * u);
    let ys =
        shared.iter().zip(apart).map(|(u, v)| y_centre + y_spread * (correlation * u + rest * v));
    (xs.collect(), ys.collect(), correlation * x_spread * y_spread)
}

/// The terms whose mean is the covariance of `xs` and `ys`.
pub fn centred_products(xs: &[f64], ys: &[f64]) -> Vec<f64> {
    let (x_mean, y_mean) = (mean(xs), mean(ys));
    xs.iter().zip(ys).map(|(x, y)| (x - x_mean) * (y - y_mean)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::metrics::standard_deviation;

    #[test]
    fn the_labels_are_the_moments_of_the_values_and_vary_enough_to_be_worth_learning() {
        let mut rng = Stream::new(1, "moments");
        let covariances = Vec::from_iter((0..768).map(|_| {
            let (values, variance) = spread_values(&mut rng);
            assert!((standard_deviation(&values) - variance.sqrt()).abs() < 1e-12);
            let (xs, ys, covariance) = correlated_values(&mut rng);
            assert!((mean(&centred_products(&xs, &ys)) - covariance).abs() < 1e-12);
            covariance
        }));
        assert!(standard_deviation(&covariances) > 0.35);
    }
}
