//! The mean and the spread of a few values, without the artefacts of floating point.

use statrs::statistics::Statistics;

/// Values that agree to this share of their size differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// Whether a difference between values of this size is no more than rounding.
pub(crate) fn is_rounding(difference: f64, size: f64) -> bool {
    difference.abs() <= ROUNDING * size.abs()
}

/// Exactly the value, if all are equal. NaN for none.
pub(crate) fn mean(values: &[f64]) -> f64 {
    values.mean()
}

/// The sample standard deviation, or 0 if the values differ only by rounding. `None` for fewer than two.
pub(crate) fn deviation(values: &[f64]) -> Option<f64> {
    if values.len() < 2 {
        return None;
    }
    if !values.iter().all(|value| value.is_finite()) {
        return Some(f64::NAN);
    }
    // Scaled by a power of two, which is exact, so that the squares of huge or tiny values stay in range.
    let size = values.abs_max().max(f64::MIN_POSITIVE).log2().floor().min(1023.0).exp2();
    let relative = values.iter().map(|value| value / size).std_dev();
    Some(if is_rounding(relative, 1.0) { 0.0 } else { relative * size })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_rounding_nor_size_distorts_a_deviation() {
        assert_eq!(deviation(&[0.1 + 0.2, 0.3, 0.3]), Some(0.0));
        assert_eq!((deviation(&[0.0, 0.0]), deviation(&[1.0])), (Some(0.0), None));
        for unit in [1e-200, 1.0, 1e200] {
            let found = deviation(&[unit, 2.0 * unit, 3.0 * unit]).unwrap();
            assert!((found / unit - 1.0).abs() < 1e-12, "{found}");
        }
        assert_eq!(mean(&[0.1; 3]), 0.1);
    }
}
