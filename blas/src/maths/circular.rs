//! The sine, the cosine, the tangent and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, SQRT_2};

use super::{Precision, ROUNDER, choose, series};

/// Up to this angle, three numbers hold enough of π/2 to take whole quarter turns away.
pub const NEAR: f64 = 1e9;
/// What π/2 loses by being rounded to double precision, and what that loses in turn.
const FRAC_PI_2_REST: [f64; 2] = [6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

/// An angle as a number of quarter turns, and the sine and cosine of what is left.
#[inline(always)]
fn reduce<T: Precision>(x: f64) -> (u64, f64, f64) {
    let rounded = x.mul_add(FRAC_2_PI, ROUNDER);
    let turns = rounded - ROUNDER;
    let exact = turns.mul_add(-FRAC_PI_2, x);
    let correction = turns * FRAC_PI_2_REST[0];
    let r = exact - correction;
    let z = r * r;
    let (odd, even) = (series::SIN.at::<T>(z), z.mul_add(series::COS.at::<T>(z), -0.5));
    if T::IS_DOUBLE {
        // Near a multiple of π/2, what the last two roundings lost is a large part of the result.
        let lost = (exact - r - correction) - turns.mul_add(FRAC_PI_2_REST[0], -correction);
        let rest = turns.mul_add(-FRAC_PI_2_REST[1], lost);
        let sine = r + (r * z).mul_add(odd, rest * z.mul_add(-0.5, 1.0));
        (rounded.to_bits(), sine, 1.0 + z.mul_add(even, -r * rest))
    } else {
        (rounded.to_bits(), (r * z).mul_add(odd, r), z.mul_add(even, 1.0))
    }
}

#[inline(always)]
fn sine_after(turns: u64, sine: f64, cosine: f64) -> f64 {
    f64::from_bits(choose(turns & 1 == 0, sine, cosine).to_bits() ^ (turns & 2) << 62)
}

#[inline(always)]
pub fn sin<T: Precision>(x: f64) -> f64 {
    let (turns, sine, cosine) = reduce::<T>(x);
    choose(x == 0.0, x, sine_after(turns, sine, cosine))
}

#[inline(always)]
pub fn cos<T: Precision>(x: f64) -> f64 {
    let (turns, sine, cosine) = reduce::<T>(x);
    sine_after(turns.wrapping_add(1), sine, cosine)
}

#[inline(always)]
pub fn tan<T: Precision>(x: f64) -> f64 {
    let (turns, sine, cosine) = reduce::<T>(x);
    let is_even = turns & 1 == 0;
    choose(x == 0.0, x, choose(is_even, sine, -cosine) / choose(is_even, cosine, sine))
}

/// `quarters × π/2 + angle`
#[inline(always)]
fn turned(quarters: f64, angle: f64) -> f64 {
    quarters.mul_add(FRAC_PI_2, quarters.mul_add(FRAC_PI_2_REST[0], angle))
}

/// Measures the angle from the nearest of 0, π/4 and π/2.
#[inline(always)]
pub fn atan<T: Precision>(x: f64) -> f64 {
    let a = x.abs();
    let (is_high, is_low) = (a > SQRT_2 + 1.0, a < SQRT_2 - 1.0);
    let above = choose(is_high, -1.0, choose(is_low, a, a - 1.0));
    let t = above / choose(is_high, a, choose(is_low, 1.0, a + 1.0));
    let angle = (t * t * t).mul_add(series::ATAN.at::<T>(t * t), t);
    turned(choose(is_high, 1.0, choose(is_low, 0.0, 0.5)), angle).copysign(x)
}

/// `asin |x|` up to 1/2, and `acos |x|` above it, with whether it is above.
#[inline(always)]
fn smaller_arc<T: Precision>(x: f64) -> (bool, f64) {
    let a = x.abs();
    let is_high = a > 0.5;
    let z = choose(is_high, a.mul_add(-0.5, 0.5), a * a);
    let s = choose(is_high, z.sqrt(), a);
    let arc = (s * z).mul_add(series::ASIN.at::<T>(z), s);
    (is_high, choose(is_high, 2.0 * arc, arc))
}

#[inline(always)]
pub fn asin<T: Precision>(x: f64) -> f64 {
    let (is_high, arc) = smaller_arc::<T>(x);
    choose(is_high, turned(1.0, -arc), arc).copysign(x)
}

#[inline(always)]
pub fn acos<T: Precision>(x: f64) -> f64 {
    let (is_high, arc) = smaller_arc::<T>(x);
    let arc = arc.copysign(x);
    turned(choose(is_high, choose(x < 0.0, 2.0, 0.0), 1.0), choose(is_high, arc, -arc))
}
