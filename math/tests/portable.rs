//! The functions against the platform's, and their bits against digests that no platform may move.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "they are the reference")]

use proof_math as math;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha12Rng;

const DRAWS: usize = 1_000_000;

type Function = fn(f64) -> f64;

/// Each of ours with the platform's. All are defined between 0 and 1.
const FUNCTIONS: [(Function, Function); 24] = [
    (math::acos, f64::acos),
    (|x| math::acosh(2.0 + x), |x| (2.0 + x).acosh()),
    (math::asin, f64::asin),
    (math::asinh, f64::asinh),
    (math::atan, f64::atan),
    (|x| math::atan2(x, -0.3), |x| x.atan2(-0.3)),
    (math::atanh, f64::atanh),
    (math::cbrt, f64::cbrt),
    (math::cos, f64::cos),
    (math::cosh, f64::cosh),
    (math::exp, f64::exp),
    (math::exp2, f64::exp2),
    (math::exp_m1, f64::exp_m1),
    (|x| math::hypot(x, 0.3), |x| x.hypot(0.3)),
    (math::ln, f64::ln),
    (math::ln_1p, f64::ln_1p),
    (math::log2, f64::log2),
    (math::log10, f64::log10),
    (|x| math::powf(x, 2.7), |x| x.powf(2.7)),
    (|x| math::powi(x, -13), |x| x.powi(-13)),
    (math::sin, f64::sin),
    (math::sinh, f64::sinh),
    (math::tan, f64::tan),
    (math::tanh, f64::tanh),
];

fn arguments() -> impl Iterator<Item = f64> {
    (1..1000).map(|step| f64::from(step) / 1000.0)
}

fn digest(values: impl Iterator<Item = f64>) -> String {
    let bytes = Vec::from_iter(values.flat_map(f64::to_le_bytes));
    format!("{:.16}", blake3::hash(&bytes).to_hex())
}

#[test]
fn each_function_is_the_one_that_its_name_says() {
    for (row, (ours, platform)) in FUNCTIONS.into_iter().enumerate() {
        for x in arguments() {
            assert!((ours(x) / platform(x) - 1.0).abs() < 1e-12, "row {row} at {x}");
        }
    }
}

#[test]
fn the_functions_keep_their_bits() {
    let values = FUNCTIONS.into_iter().flat_map(|(ours, _)| arguments().map(ours));
    assert_eq!(digest(values), "aa4f9df7483e2cd8");
}

#[test]
fn whole_powers_reach_the_ends_of_their_range() {
    assert_eq!(math::powi(f64::NAN, 0), 1.0);
    assert_eq!(math::powi(-2.0, 3), -8.0);
    assert_eq!(math::powi(2.0, i32::MIN), 0.0);
    assert_eq!(math::powi(-1.0, i32::MAX), -1.0);
}

#[test]
fn normal_draws_are_those_of_rand_distr() {
    let [mut ours, mut theirs] = [1, 1].map(ChaCha12Rng::seed_from_u64);
    let mut tails = [0, 0];
    for draw in 0..DRAWS {
        let expected: f64 = theirs.sample(rand_distr::StandardNormal);
        let value = math::standard_normal(&mut ours);
        let in_tail = expected.abs() > 3.654;
        let rounding = if in_tail { 4.0 * f64::EPSILON } else { 0.0 };
        assert!((value - expected).abs() <= rounding, "draw {draw}: {value} for {expected}");
        assert_eq!(ours.get_word_pos(), theirs.get_word_pos(), "draw {draw}");
        tails[usize::from(value > 0.0)] += usize::from(in_tail);
    }
    assert!(tails.iter().all(|count| *count > 50), "the tails were drawn {tails:?} times");
}

#[test]
fn normal_draws_keep_their_bits() {
    let mut rng = ChaCha12Rng::seed_from_u64(2);
    assert_eq!(digest((0..DRAWS).map(|_| math::standard_normal(&mut rng))), "40daab20573e3e10");
}
