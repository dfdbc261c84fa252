//! Elementary functions and normal draws with the same bits on every platform.
//!
//! `f64::exp` and its kin call the system's C library, and the last bit of the answer differs from
//! one library, version and processor to the next. These are built from the operations that
//! IEEE 754 fixes. Arithmetic, `sqrt`, `mul_add` and rounding need no replacement. For an `f32`,
//! compute in `f64` and round the answer.

mod normal;

pub use libm::{
    acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, cos, cosh, erf, erfc, exp, exp2,
    expm1 as exp_m1, hypot, log as ln, log1p as ln_1p, log2, log10, pow as powf, sin,
    sincos as sin_cos, sinh, tan, tanh,
};

pub use crate::normal::standard_normal;

/// The digests of this crate's sources, for the fingerprint of whatever computes with it.
pub const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));

/// `base` to a whole power, by squaring from the exponent's lowest bit up.
///
/// `f64::powi` leaves the order of its products to the compiler.
pub fn powi(base: f64, exponent: i32) -> f64 {
    let (mut power, mut square, mut bits) = (1.0, base, exponent.unsigned_abs());
    while bits > 0 {
        if bits & 1 == 1 {
            power *= square;
        }
        square *= square;
        bits >>= 1;
    }
    if exponent < 0 { 1.0 / power } else { power }
}
