//! Statistics that several families take.

use std::collections::BTreeMap;

use anyhow::ensure;

use super::Result;

/// The value with `share` of the others below it, interpolated linearly. NaN if any value is, or
/// there is none.
pub fn percentile(values: &[f64], share: f64) -> f64 {
    if values.is_empty() || values.iter().any(|value| value.is_nan()) {
        return f64::NAN;
    }
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + place.fract() * (above - below)
}

/// How well two partitions of the same things agree, whatever their groups are called: 1 when they
/// are the same, and 0 on average when they are unrelated (Hubert and Arabie, 1985).
pub fn adjusted_rand_index(found: &[impl Ord], truth: &[impl Ord]) -> Result<f64> {
    ensure!(
        found.len() == truth.len() && truth.len() > 1,
        "cannot compare partitions of {} and {} things: give the same two or more",
        found.len(),
        truth.len()
    );
    let in_both = pairs_together(found.iter().zip(truth));
    let (in_found, in_truth) = (pairs_together(found), pairs_together(truth));
    let by_chance = in_found * in_truth / pairs(truth.len());
    let room = (in_found + in_truth) / 2.0 - by_chance;
    Ok(if room == 0.0 { 1.0 } else { (in_both - by_chance) / room })
}

fn pairs(things: usize) -> f64 {
    (things * (things - 1) / 2) as f64
}

fn pairs_together(groups: impl IntoIterator<Item: Ord>) -> f64 {
    let mut sizes = BTreeMap::new();
    for group in groups {
        *sizes.entry(group).or_default() += 1;
    }
    sizes.into_values().map(pairs).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_interpolated_and_keeps_a_nan() {
        let values = [40.0, 10.0, 30.0, 20.0];
        assert_eq!(
            [0.0, 0.5, 0.75, 1.0].map(|at| percentile(&values, at)),
            [10.0, 25.0, 32.5, 40.0]
        );
        assert!(percentile(&[1.0, 2.0, f64::NAN], 0.0).is_nan() && percentile(&[], 0.5).is_nan());
    }

    #[test]
    fn the_adjusted_rand_index_has_its_known_values() {
        for (found, truth, known) in [
            ("aabb", "yyxx", 1.0),
            ("aabc", "xxyy", 4.0 / 7.0),
            ("aabb", "xyxy", -0.5),
            ("aaaa", "wxyz", 0.0),
            ("aaaa", "xxxx", 1.0),
            ("abcd", "wxyz", 1.0),
            ("aaabbb", "xxyyzz", 8.0 / 33.0),
        ] {
            for (one, other) in [(found, truth), (truth, found)] {
                let index = adjusted_rand_index(one.as_bytes(), other.as_bytes()).unwrap();
                assert!((index - known).abs() < 1e-12, "{one} and {other} give {index}");
            }
        }
        assert!(adjusted_rand_index(b"ab", b"xyz").is_err());
    }
}
