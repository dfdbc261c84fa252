//! The vector type and its helpers. Everything here is inlined into its caller, which is how it
//! comes to be compiled for the caller's instruction set.

use fearless_simd::{f32x16, prelude::*, u32x16};

pub(crate) const LANES: usize = 16;
pub(crate) type Lanes<S> = f32x16<S>;

/// Evaluates `$body` with `$simd` bound to the best instruction set of this processor.
macro_rules! vectorised {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// The start of `values`, with zeros past its end.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    match values.first_chunk::<LANES>() {
        Some(chunk) => Lanes::load_array_ref(simd, chunk),
        None => Lanes::load_array(simd, padded(values)),
    }
}

#[cold]
fn padded(values: &[f32]) -> [f32; LANES] {
    let mut all = [0.0; LANES];
    all[..values.len()].copy_from_slice(values);
    all
}

/// Writes as many lanes as fit to the start of `into`.
#[inline(always)]
pub(crate) fn store<S: Simd>(lanes: Lanes<S>, into: &mut [f32]) {
    match into.first_chunk_mut::<LANES>() {
        Some(chunk) => lanes.store_array(chunk),
        None => store_part(lanes.to_array(), into),
    }
}

#[cold]
fn store_part(all: [f32; LANES], into: &mut [f32]) {
    into.copy_from_slice(&all[..into.len()]);
}

#[inline(always)]
pub(crate) fn accumulate<S: Simd>(lanes: Lanes<S>, into: &mut [f32]) {
    store(load(lanes.simd, into) + lanes, into);
}

/// 2 to the power `x`, within 3e-7 relative. `x` is held to ±60, which keeps the result, and
/// products with it, clear of the slow subnormal range.
#[inline(always)]
pub(crate) fn exp2<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // Adding this leaves the nearest integer, plus the exponent bias, in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    // The Taylor series of 2^f, which needs |f| <= 1/2.
    const SERIES: [f32; 6] =
        [1.333_355_8e-3, 9.618_129e-3, 5.550_411e-2, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let x = x.max(-60.0).min(60.0);
    let rounded = x + ROUNDER;
    let fraction = x - (rounded - ROUNDER);
    let mut power = splat(x.simd, 1.540_353e-4);
    for coefficient in SERIES {
        power = power.mul_add(fraction, coefficient);
    }
    let bits: u32x16<S> = rounded.to_bits();
    power * Lanes::from_bits(bits << 23)
}

/// Swaps rows and lanes: four perfect shuffles of sixteen vectors.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(square: [Lanes<S>; LANES]) -> [Lanes<S>; LANES] {
    shuffle(shuffle(shuffle(shuffle(square))))
}

#[inline(always)]
fn shuffle<S: Simd>(rows: [Lanes<S>; LANES]) -> [Lanes<S>; LANES] {
    let mut shuffled = rows;
    for row in 0..LANES / 2 {
        (shuffled[2 * row], shuffled[2 * row + 1]) = rows[row].interleave(rows[row + LANES / 2]);
    }
    shuffled
}
