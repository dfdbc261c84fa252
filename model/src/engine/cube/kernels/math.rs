//! The CPU kernels' own polynomials, from the same table of constants.
#![expect(clippy::needless_range_loop, reason = "a kernel can loop over nothing but a range")]

use std::f32::consts::LOG2_E;

use cubecl::prelude::*;
use proof_kernels::constants::{
    EXP2_LIMIT, EXP2_ROUNDER, EXP2_SERIES, GELU_EXPONENT, GELU_SLOPE, LN_SERIES,
};

use crate::engine::cube::program::NONE;

/// `e^x + addend`
#[cube]
pub(super) fn exp_plus(x: f32, addend: f32) -> f32 {
    exp2_plus(x * LOG2_E, addend)
}

#[cube]
fn exp2_plus(x: f32, addend: f32) -> f32 {
    let raised = select(x < -EXP2_LIMIT, -EXP2_LIMIT, x);
    let held = select(raised > EXP2_LIMIT, EXP2_LIMIT, raised);
    let rounded = held + EXP2_ROUNDER;
    // The integer is read from the bits, since a shader compiler may cancel `+ a - a`.
    let bits = u32::reinterpret(rounded);
    let fraction = held - (f32::cast_from(bits & 0xff) - 127.0);
    let mut power = f32::new(comptime!(EXP2_SERIES[0]));
    #[unroll]
    for index in 1..comptime!(EXP2_SERIES.len()) {
        power = fma(power, fraction, comptime!(EXP2_SERIES[index]));
    }
    fma(power, f32::reinterpret(bits << 23), addend)
}

/// `ln(1 + x)`, for `x` from 0 to 1.
#[cube]
pub(super) fn ln_1p(x: f32) -> f32 {
    let ratio = x / (2.0 + x);
    let mut sum = f32::new(comptime!(LN_SERIES[0]));
    #[unroll]
    for index in 1..comptime!(LN_SERIES.len()) {
        sum = fma(sum, ratio * ratio, comptime!(LN_SERIES[index]));
    }
    ratio * sum
}

/// The value and the slope.
#[cube]
pub(super) fn gelu(x: f32) -> (f32, f32) {
    let exponent = x * fma(x * x, comptime!(GELU_EXPONENT[0]), comptime!(GELU_EXPONENT[1]));
    let gate = 1.0 / exp2_plus(exponent, 1.0);
    let value = x * gate;
    let logit_slope = fma(x * x, comptime!(GELU_SLOPE[0]), comptime!(GELU_SLOPE[1]));
    (value, fma(fma(-value, gate, value), logit_slope, gate))
}

/// `a × b + 0` with the product rounded first, as when the CPU adds one to a fresh gradient.
#[cube]
pub(super) fn product_plus_zero(a: f32, b: f32) -> f32 {
    fma(a, b, 0.0) + 0.0
}

/// A number of a matrix that may be absent, which then counts as zeros.
#[cube]
pub(super) fn or_zero(memory: &Array<f32>, matrix: usize, at: usize) -> f32 {
    let mut value = 0.0f32;
    if matrix != NONE {
        value = memory[matrix + at];
    }
    value
}

#[cube]
pub(super) fn number(words: &Array<u32>, at: usize) -> f32 {
    f32::reinterpret(words[at])
}
