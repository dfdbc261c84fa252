use proptest::prelude::*;

use super::*;
use crate::project::registry::Bound;

fn rates(scales: &[f64], scores: &[f64]) -> Result<Curve, Error> {
    Curve::of_rates(scales.to_vec(), scores.to_vec())
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn a_smooth_gain_steps_wherever_the_cutoff_is_put() {
    let curve = rates(&[1.0, 2.0, 3.0, 4.0, 5.0], &[0.42, 0.46, 0.49, 0.52, 0.56]).unwrap();
    assert_close(&curve.slopes(), &[0.04, 0.03, 0.03, 0.04]);
    for (cutoff, expected) in [(0.5, [0, 0, 0, 1, 1]), (0.55, [0, 0, 0, 0, 1])] {
        let flags = curve.flags(cutoff);
        assert_eq!(flags.thresholded_scores, expected);
        assert_eq!(flags.crossing_count, 1);
    }
}

#[test]
fn slopes_allow_for_uneven_scales() {
    let curve = rates(&[10.0, 20.0, 40.0, 80.0], &[0.1, 0.3, 0.6, 0.8]).unwrap();
    let flags = curve.flags(0.7);
    assert_eq!(flags.thresholded_scores, [0, 0, 0, 1]);
    assert_eq!((flags.crossing_count, flags.first_pass), (1, Some(80.0)));
    assert_close(&curve.slopes(), &[0.02, 0.015, 0.005]);
    assert_close(&[curve.max_slope()], &[0.02]);
}

#[test]
fn a_fall_counts_as_a_crossing_and_keeps_its_sign() {
    let curve = rates(&[1.0, 2.0, 3.0], &[0.25, 0.5, 0.0]).unwrap();
    assert_eq!(curve.flags(0.5).crossing_count, 2);
    assert_eq!(curve.max_slope(), -0.5);
    let passes: Vec<_> = (curve.first_passes(Bound::AtLeast(0.5)).iter())
        .map(|pass| format!("{} {:?}", pass.cutoffs, pass.scale))
        .collect();
    assert_eq!(passes, ["[0, 0.25] Some(1.0)", "(0.25, 0.5] Some(2.0)", "(0.5, 1] None"]);
}

#[test]
fn faults_are_named_with_their_place() {
    let cases: [(&[f64], &[f64], &str); 7] = [
        (&[1.0, 2.0], &[0.1], "2 scales but 1 scores"),
        (&[1.0], &[0.1], "at least two points"),
        (&[1.0, 1.0], &[0.1, 0.2], "point 2: the scale 1 repeats"),
        (&[2.0, 1.0], &[0.1, 0.2], "point 2: the scale falls"),
        (&[1.0, f64::INFINITY], &[0.1, 0.2], "point 2: the scale inf"),
        (&[1.0, 2.0], &[f64::NAN, 0.2], "point 1: the score NaN"),
        (&[1.0, 2.0], &[0.1, 42.0], "point 2: the score 42 is outside"),
    ];
    for (scales, scores, expected) in cases {
        let error = rates(scales, scores).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn seeds_decide_whether_a_crossing_is_resolved() {
    let crossing = |middle: &[f64]| {
        let rungs = [&[0.10, 0.11, 0.12], middle, &[0.90, 0.91, 0.92]];
        let rungs: Vec<_> = (1..).zip(rungs).map(|(x, y)| Rung::new(x.into(), y.into())).collect();
        let [found] = crossings(&rungs, Bound::AtLeast(0.5))[..] else {
            panic!("not one crossing");
        };
        (found.resolution, found.settled_between.map(Option::unwrap))
    };
    let noise = (Resolution::WithinSeedNoise, [1.0, 3.0]);
    assert_eq!(crossing(&[0.70, 0.71, 0.72]), (Resolution::Resolved, [1.0, 2.0]));
    assert_eq!(crossing(&[0.45, 0.71, 0.72]), noise, "one seed fails");
    assert_eq!(crossing(&[0.51, 0.60, 0.72]), noise, "all pass, but barely");
    assert_eq!(crossing(&[0.70, 0.71, f64::NAN]), noise, "one seed diverged");
    assert_eq!(crossing(&[0.7]), (Resolution::TooFewSeeds, [1.0, 3.0]));
}

fn contains(range: &CutoffRange, value: f64) -> bool {
    (range.low < value || range.includes_low && range.low == value)
        && (value < range.high || range.includes_high && range.high == value)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn ranges_hold_exactly_the_cutoffs_they_claim(
        quarters in prop::collection::vec(0..=4u8, 2..6),
        kind in 0..4usize,
        eighths in prop::array::uniform2(0..=8u8),
    ) {
        let kind = [Bound::AtLeast, Bound::Above, Bound::AtMost, Bound::Below][kind];
        let [chosen, other] = eighths.map(|eighth| f64::from(eighth) / 8.0);
        let scales = (0..quarters.len()).map(|scale| scale as f64).collect();
        let scores = quarters.iter().map(|&quarter| f64::from(quarter) / 4.0).collect();
        let curve = Curve::of_rates(scales, scores).unwrap();
        let (flags, others) = (curve.flags_for(kind(chosen)), curve.flags_for(kind(other)));

        let same = flags.thresholded_scores == others.thresholded_scores;
        prop_assert_eq!(contains(&flags.cutoff_range.unwrap(), other), same);
        let claimed: Vec<_> = (curve.first_passes(kind(chosen)).iter())
            .filter(|pass| contains(&pass.cutoffs, other))
            .map(|pass| pass.scale)
            .collect();
        prop_assert_eq!(claimed, [others.first_pass]);
    }
}
