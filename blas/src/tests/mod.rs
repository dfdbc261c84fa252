//! A `cdylib` cannot be linked into an integration test, so its tests are a module.

mod entries;
mod maths;
mod products;
mod scalar_maths;

use std::fmt::Debug;

use rand::RngExt;
use rand_chacha::{ChaCha8Rng, rand_core::SeedableRng};

use crate::maths::Precision;

fn generator(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Numbers of mixed sizes, so that the order of a sum shows in its bits.
fn numbers<T: Precision>(random: &mut ChaCha8Rng, count: usize) -> Vec<T> {
    let mut number = || random.random_range(-1.0..1.0) * f64::from(1 << random.random_range(0..6));
    (0..count).map(|_| T::rounded(number())).collect()
}

/// All NaNs count as one value.
fn bits<T: Precision>(value: T) -> u64 {
    if value.into().is_nan() { u64::MAX } else { value.into().to_bits() }
}

fn mixed(digest: u64, bits: u64) -> u64 {
    (digest.rotate_left(29) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[track_caller]
fn assert_same_bits<T: Precision>(found: &[T], expected: &[T], case: impl Debug) {
    assert_eq!(found.len(), expected.len(), "{case:?}");
    for (at, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let values: (f64, f64) = (found.into(), expected.into());
        assert_eq!(bits(found), bits(expected), "{values:?} at {at} of {case:?}");
    }
}

/// The scalar form of one output of a product.
fn specified<T: Precision>(alpha: T, terms: &[(T, T)], beta: T, old: T) -> T {
    let start = if beta == T::ZERO { T::ZERO } else { beta * old };
    let terms = if alpha == T::ZERO { &[] } else { terms };
    terms.chunks(proof_kernels::constants::CHUNK).fold(start, |sum, chunk| {
        alpha.fma(chunk.iter().fold(T::ZERO, |chain, &(a, b)| a.fma(b, chain)), sum)
    })
}
