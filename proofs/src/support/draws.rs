//! Pieces of data processes that several families use.

use anyhow::ensure;

use super::{
    Result, Row, Stream,
    metrics::{mean, standard_deviation},
};

/// `count` independent rows, for a test set beyond the three splits.
pub fn rows_of(mut rng: Stream, count: usize, row: impl Fn(&mut Stream) -> Row) -> Vec<Row> {
    (0..count).map(|_| row(&mut rng)).collect()
}

/// `count` numbers, uniform between `low` and `high`.
pub fn uniforms(rng: &mut Stream, count: usize, low: f64, high: f64) -> Vec<f64> {
    (0..count).map(|_| rng.uniform(low, high)).collect()
}

/// `values` moved and scaled to a mean of 0 and a standard deviation of 1.
pub fn standardised(values: &[f64]) -> Vec<f64> {
    let (centre, spread) = (mean(values), standard_deviation(values));
    values.iter().map(|value| (value - centre) / spread).collect()
}

/// `count` normal numbers, standardised so that their own mean and spread are known exactly.
pub fn standard_scores(rng: &mut Stream, count: usize) -> Vec<f64> {
    standardised(&Vec::from_iter((0..count).map(|_| rng.normal())))
}

/// Exactly as many true as false, in random order.
pub fn balanced(rng: &mut Stream, count: usize) -> Result<Vec<bool>> {
    ensure!(
        count > 0 && count.is_multiple_of(2),
        "a balanced split needs an even, positive number of rows, not {count}"
    );
    Ok(shuffled(rng, (0..count).map(|row| row < count / 2)))
}

/// Each of `classes` in turn until there are `count`, in random order.
pub fn evenly(rng: &mut Stream, count: usize, classes: usize) -> Vec<usize> {
    shuffled(rng, (0..count).map(|row| row % classes))
}

/// The probability whose log odds are `x`.
pub fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + proof_runner::math::exp(-x))
}

pub fn shuffled<T>(rng: &mut Stream, items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    rng.shuffle(&mut items);
    items
}

/// A list whose items each hold one of `values` in `field`.
pub fn items_of(field: &'static str, values: &[f64]) -> Vec<Row> {
    values.iter().map(|&value| Row::default().with(field, value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_balanced_split_is_half_true_or_an_error() {
        let mut rng = Stream::new(1, "labels");
        assert_eq!(balanced(&mut rng, 100).unwrap().iter().filter(|label| **label).count(), 50);
        assert!(balanced(&mut rng, 0).is_err() && balanced(&mut rng, 7).is_err());
    }
}
