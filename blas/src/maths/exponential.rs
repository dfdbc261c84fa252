//! The exponential, the hyperbolic tangent and the logarithms.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::{Precision, ROUNDER, at_most, choose, series};

/// What each constant loses by being rounded to double precision.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const LOG2_E_REST: f64 = 2.035_527_374_093_103_3e-17;
const LOG10_E_REST: f64 = 1.098_319_650_216_765e-17;
const LOG10_2_REST: f64 = -2.803_728_127_785_170_4e-18;

/// `2^k` for a whole `k` from -1022 to 1023.
#[inline(always)]
fn power_of_two(k: f64) -> f64 {
    f64::from_bits((k + (ROUNDER + 1023.0)).to_bits() << 52)
}

/// A whole `k` and a small `p` for which `e^(x + rest) = 2^k (1 + p)`.
#[inline(always)]
fn reduce<T: Precision>(x: f64, rest: f64) -> (f64, f64) {
    let k = x.mul_add(LOG2_E, ROUNDER) - ROUNDER;
    let r = k.mul_add(-LN_2, x);
    if T::IS_DOUBLE {
        let rest = k.mul_add(-LN_2_REST, rest);
        let whole = r + rest;
        (k, r + (whole * whole).mul_add(series::EXP.at::<T>(whole), rest))
    } else {
        (k, (r * r).mul_add(series::EXP.at::<T>(r), r))
    }
}

/// `factor × e^(x + rest)`, for |x| <= 800 and a `rest` that is below the last bit of `x`.
#[inline(always)]
pub fn scaled_exp<T: Precision>(factor: f64, x: f64, rest: f64) -> f64 {
    if T::IS_DOUBLE {
        // Two steps reach the subnormals and infinity, which one power of two cannot.
        let (k, p) = reduce::<T>(x, rest);
        let half = k.mul_add(0.5, ROUNDER) - ROUNDER;
        factor.mul_add(p, factor) * power_of_two(half) * power_of_two(k - half)
    } else {
        let (k, p) = reduce::<T>(-at_most(-x, 200.0), rest);
        factor.mul_add(p, factor) * power_of_two(k)
    }
}

#[inline(always)]
pub fn exp<T: Precision>(x: f64) -> f64 {
    let x = if T::IS_DOUBLE { -at_most(-at_most(x, 800.0), 800.0) } else { at_most(x, 200.0) };
    scaled_exp::<T>(1.0, x, 0.0)
}

/// `g / (g + 2)`, where `g = e^2x - 1` is found without cancellation.
#[inline(always)]
pub fn tanh<T: Precision>(x: f64) -> f64 {
    let (k, p) = reduce::<T>(2.0 * at_most(x.abs(), 20.0), 0.0);
    let scale = power_of_two(k);
    let growth = scale.mul_add(p, scale - 1.0);
    (growth / (growth + 2.0)).copysign(x)
}

/// `(k, f, rest)` for which `ln x = k ln 2 + f + rest`, where `k` is whole and `f` is exact.
#[inline(always)]
fn logarithm_parts<T: Precision>(x: f64) -> (f64, f64, f64) {
    let is_subnormal = T::IS_DOUBLE && x < f64::MIN_POSITIVE;
    let bits = choose(is_subnormal, x * (1u64 << 54) as f64, x).to_bits();
    // The exponent steps at √2 and not at 2, which centres the mantissa on 1.
    let exponent = bits.wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let f = f64::from_bits(bits.wrapping_sub(exponent << 52).wrapping_add(1f64.to_bits())) - 1.0;
    let bias = choose(is_subnormal, ROUNDER + 1023.0 + 54.0, ROUNDER + 1023.0);
    let k = f64::from_bits(ROUNDER.to_bits() | exponent) - bias;

    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    (k, f, s.mul_add((s * s).mul_add(series::LN.at::<T>(s * s), half_square), -half_square))
}

/// `result` if `x` is positive and finite, and otherwise what every logarithm gives.
#[inline(always)]
fn within_domain(x: f64, result: f64) -> f64 {
    let outside = choose(x == 0.0, f64::NEG_INFINITY, choose(x < 0.0, f64::NAN, x));
    choose((x > 0.0) & (x < f64::INFINITY), result, outside)
}

#[inline(always)]
pub fn ln<T: Precision>(x: f64) -> f64 {
    let (k, f, rest) = logarithm_parts::<T>(x);
    within_domain(x, k.mul_add(LN_2, f + k.mul_add(LN_2_REST, rest)))
}

#[inline(always)]
pub fn log2<T: Precision>(x: f64) -> f64 {
    let (k, f, rest) = logarithm_parts::<T>(x);
    within_domain(x, k + f.mul_add(LOG2_E, rest.mul_add(LOG2_E, f * LOG2_E_REST)))
}

#[inline(always)]
pub fn log10<T: Precision>(x: f64) -> f64 {
    let (k, f, rest) = logarithm_parts::<T>(x);
    let small = rest.mul_add(LOG10_E, f.mul_add(LOG10_E_REST, k * LOG10_2_REST));
    within_domain(x, k.mul_add(LOG10_2, f.mul_add(LOG10_E, small)))
}
