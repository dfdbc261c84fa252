//! Lists of seeds as people write them: `1,2,10..=19`.

use std::collections::BTreeSet;

use super::limits;
use super::registry::Seeds;

/// Reads seeds and ranges. A seed that is named twice counts once.
pub(crate) fn parse(text: &str) -> Result<Seeds, String> {
    let mut seeds = BTreeSet::new();
    let mut named = 0;
    for part in text.split(',').map(str::trim) {
        let seed = |digits: &str| {
            let problem = |_| {
                format!("`{part:.60}` is not a seed (0 to {}) or a range such as 10..=19", u64::MAX)
            };
            digits.trim().parse::<u64>().map(u128::from).map_err(problem)
        };
        let range = match (part.split_once("..="), part.split_once("..")) {
            (Some((first, last)), _) => seed(first)?..seed(last)? + 1,
            (None, Some((first, end))) => seed(first)?..seed(end)?,
            (None, None) => seed(part)?..seed(part)? + 1,
        };
        if range.is_empty() {
            return Err(format!("the range `{part}` is empty"));
        }
        named += range.end - range.start;
        if named > u128::from(limits::SEEDS) {
            return Err(format!("that is more than the limit of {} seeds", limits::SEEDS));
        }
        seeds.extend(range.map(|seed| seed as u64));
    }
    Ok(Seeds::List(seeds.into_iter().collect()))
}

/// Writes seeds in the form that [`parse`] reads.
pub(crate) fn format(seeds: &[u64]) -> String {
    let runs = seeds.chunk_by(|seed, next| seed.checked_add(1) == Some(*next));
    let parts = runs.flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{first}..={last}")],
        _ => run.iter().map(u64::to_string).collect(),
    });
    parts.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_sorted_and_written_back_as_ranges() {
        for (written, tidy) in [
            ("3, 1,2,2", "1..=3"),
            ("1,2,10..=19", "1,2,10..=19"),
            ("5..7", "5,6"),
            (
                "18446744073709551614..=18446744073709551615,0",
                "0,18446744073709551614,18446744073709551615",
            ),
        ] {
            let Ok(Seeds::List(seeds)) = parse(written) else {
                panic!("{written}");
            };
            assert_eq!(format(&seeds), tidy);
        }
    }

    #[test]
    fn bad_lists_are_refused() {
        for text in [
            "",
            "1,,2",
            "-1",
            "1-5",
            "1..",
            "3..3",
            "4..=3",
            "18446744073709551616",
            "0..=18446744073709551615",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
