//! The vector types and their arithmetic. Everything here is inlined into its caller, which is how
//! it comes to be compiled for the caller's instruction set.

use fearless_simd::{f32x16, prelude::*};

use crate::constants::{EXP2_ROUNDER, EXP2_SERIES, PARTIAL_SUMS};

pub(crate) const LANES: usize = PARTIAL_SUMS;
/// A cache line of numbers: one register of AVX-512, two of AVX2 or four of NEON.
pub(crate) type Lanes<S> = f32x16<S>;
/// One register.
pub(crate) type Register<S> = <S as Simd>::f32s;

/// [`Lanes`] or a [`Register`].
pub(crate) trait Vector<S: Simd>: SimdFloat<S, Element = f32> {
    /// `self × factor + addend`, rounded once.
    #[inline(always)]
    fn fma(self, factor: impl SimdInto<Self, S>, addend: impl SimdInto<Self, S>) -> Self {
        let simd = self.token();
        let (factor, addend) = (factor.simd_into(simd), addend.simd_into(simd));
        match simd.level().is_fallback() {
            true => fma_in_software(self, factor, addend),
            false => self.mul_add_precise(factor, addend),
        }
    }

    /// `2^self + addend`, with the power within 2e-7 of the truth. The caller holds `self` within
    /// [`EXP2_LIMIT`](crate::constants::EXP2_LIMIT).
    #[inline(always)]
    fn exp2_plus(self, addend: f32) -> Self {
        let rounded = self + EXP2_ROUNDER;
        let fraction = self - (rounded - EXP2_ROUNDER);
        let mut power = Self::splat(self.token(), EXP2_SERIES[0]);
        for &coefficient in &EXP2_SERIES[1..] {
            power = power.fma(fraction, coefficient);
        }
        power.fma(Self::from_bits(rounded.to_bits() << 23), addend)
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f32>> Vector<S> for V {}

/// Too long to copy into every unrolled loop.
#[inline(never)]
fn fma_in_software<S: Simd, V: Vector<S>>(value: V, factor: V, addend: V) -> V {
    value.mul_add_precise(factor, addend)
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// The start of `values`, with zeros past its end.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    load_as(simd, values)
}

#[inline(always)]
pub(crate) fn load_as<S: Simd, V: Vector<S>>(simd: S, values: &[f32]) -> V {
    match values.get(..V::LEN) {
        Some(whole) => V::from_slice(simd, whole),
        None => V::from_slice(simd, &padded(values)[..V::LEN]),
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
pub(crate) fn store<S: Simd, V: Vector<S>>(lanes: V, into: &mut [f32]) {
    match into.get_mut(..V::LEN) {
        Some(whole) => lanes.store_slice(whole),
        None => store_part(lanes.to_array().as_ref(), into),
    }
}

#[cold]
fn store_part(all: &[f32], into: &mut [f32]) {
    into.copy_from_slice(&all[..into.len()]);
}

#[inline(always)]
pub(crate) fn accumulate<S: Simd, V: Vector<S>>(lanes: V, into: &mut [f32]) {
    store(load_as::<S, V>(lanes.token(), into) + lanes, into);
}

/// Asks for a cache line that is about to be written. If another core has read it, taking it back
/// is slow, and a store would only begin that when its turn came.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn claim<S: Simd>(simd: S, line: *const f32) {
    #[cfg(target_arch = "x86_64")]
    if !simd.level().is_fallback() {
        // SAFETY: it is only a hint, for any address, and every processor with AVX2 accepts it.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) line, options(nostack, readonly, preserves_flags))
        };
    }
}

/// Adds the upper half of the lanes to the lower, until one is left.
#[inline(always)]
pub(crate) fn fold<S: Simd>(lanes: Lanes<S>) -> f32 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let [a, b, c, d] = (low + high).to_array();
    (a + c) + (b + d)
}
