//! The numbers that every engine's arithmetic shares. They are a format: changing one changes the
//! bits of every record.

use std::f32::consts::{FRAC_2_SQRT_PI, LOG2_E, SQRT_2};

/// A long sum is cut into chunks of this many terms, which a GPU can work on side by side.
pub const CHUNK: usize = 256;
/// A sum along a row is this many interleaved partial sums.
pub const PARTIAL_SUMS: usize = 16;

/// `exp2` holds its argument to plus or minus this, which keeps the result, and products with it,
/// clear of the slow subnormal range.
pub const EXP2_LIMIT: f32 = 60.0;
/// Adding this leaves the nearest integer, plus the exponent's bias, in the low bits.
pub const EXP2_ROUNDER: f32 = 12_582_912.0 + 127.0;
/// 2^f for |f| <= 1/2, highest power first: the minimax fit that is exact at 0.
#[expect(clippy::approx_constant, reason = "the fit is near ln 2, not at it")]
pub const EXP2_SERIES: [f32; 6] =
    [1.326_472_6e-3, 9.671_515e-3, 5.550_734e-2, 0.240_222_42, 0.693_147, 1.0];
/// `2 atanh(s) / s` in powers of s² for s <= 1/3, highest first.
pub const LN_SERIES: [f32; 7] =
    [2.0 / 13.0, 2.0 / 11.0, 2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0];

const GELU_LINEAR: f32 = FRAC_2_SQRT_PI * SQRT_2;
const GELU_CUBIC: f32 = GELU_LINEAR * 0.044_715;
/// GELU's gate is `1 / (1 + 2^(x (a x² + b)))`, with these for `a` and `b`.
pub const GELU_EXPONENT: [f32; 2] = [-GELU_CUBIC * LOG2_E, -GELU_LINEAR * LOG2_E];
/// The slope of the gate's logit is `a x² + b`, with these for `a` and `b`.
pub const GELU_SLOPE: [f32; 2] = [3.0 * GELU_CUBIC, GELU_LINEAR];
