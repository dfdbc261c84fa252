//! The two questions that intervals and tests ask of Student's t.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// P(T > t) on `df` degrees of freedom, or NaN where either is undefined.
pub(crate) fn upper_tail(t: f64, df: f64) -> f64 {
    StudentsT::new(0.0, 1.0, df)
        .ok()
        .filter(|_| !t.is_nan())
        .map_or(f64::NAN, |student| student.sf(t))
}

/// The t that |T| exceeds with probability `alpha`.
///
/// Found by bisection, because `StudentsT::inverse_cdf` loses its accuracy, and then stops
/// returning, at the degrees of freedom that millions of clusters give.
pub(crate) fn critical_value(alpha: f64, df: f64) -> f64 {
    let is_beyond = |t: f64| upper_tail(t, df) <= alpha / 2.0;
    let (mut low, mut high) = (0.0, 2.0_f64);
    while high.is_finite() && !is_beyond(high) {
        (low, high) = (high, high * 2.0);
    }
    for _ in 0..48 {
        let middle = low.midpoint(high);
        if is_beyond(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_match_the_tables_at_any_size() {
        for (df, expected) in [
            (1.0, 12.706_204_736),
            (2.0, 4.302_652_730),
            (18.0, 2.100_922_040),
            (1e6, 1.959_966_357),
            (5e7, 1.959_964_032),
        ] {
            let found = critical_value(0.05, df);
            assert!((found - expected).abs() < 1e-6, "df {df}: {found}");
        }
    }
}
