//! The error function, its complement and its inverse.

use super::{
    Precision, at_most, choose,
    exponential::{ln, scaled_exp},
    series,
};

/// `erfc |x|`, in the variable that Shepherd and Laframboise (1981) chose for its series.
#[inline(always)]
fn tail<T: Precision>(x: f64) -> f64 {
    let a = at_most(x.abs(), 28.0);
    let scaled = if T::IS_DOUBLE {
        (1.0 + series::ERFC.at::<T>((a - 4.0) / (a + 4.0))) / a.mul_add(2.0, 1.0)
    } else {
        // Single precision can afford the roundings that one shared division costs.
        let shared = 1.0 / ((a + 4.0) * a.mul_add(2.0, 1.0));
        let t = (a - 4.0) * a.mul_add(2.0, 1.0) * shared;
        (1.0 + series::ERFC.at::<T>(t)) * ((a + 4.0) * shared)
    };
    let square = a * a;
    scaled_exp::<T>(scaled, -square, a.mul_add(-a, square))
}

/// `erf x` for |x| <= 1.
#[inline(always)]
fn centre<T: Precision>(x: f64) -> f64 {
    x.mul_add(series::ERF.at::<T>(x * x), x)
}

#[inline(always)]
pub fn erf<T: Precision>(x: f64) -> f64 {
    choose(x.abs() < 1.0, centre::<T>(x), (1.0 - tail::<T>(x)).copysign(x))
}

#[inline(always)]
pub fn erfc<T: Precision>(x: f64) -> f64 {
    let tail = tail::<T>(x);
    choose(x.abs() < 0.5, 1.0 - centre::<T>(x), choose(x < 0.0, 2.0 - tail, tail))
}

/// In the variables that Giles (2010) chose for its series.
#[inline(always)]
pub fn erf_inv<T: Precision>(x: f64) -> f64 {
    let w = -ln::<T>(x.mul_add(-x, 1.0));
    let centre = series::ERF_INV.at::<T>(w - 3.125);
    let tail = series::ERF_INV_TAIL.at::<T>(w.sqrt() - 4.25);
    x * choose(w < 6.25, centre, choose(w == f64::INFINITY, w, tail))
}
