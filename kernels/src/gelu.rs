//! GELU in its tanh approximation, written as `x × sigmoid(2u)` with `u = √(2/π) (x + 0.044715 x³)`.

use std::f32::consts::{FRAC_2_SQRT_PI, LOG2_E, SQRT_2};

use fearless_simd::prelude::*;

use crate::lanes::{LANES, Lanes, accumulate, exp2, load, splat, store, vectorised};

const LINEAR: f32 = FRAC_2_SQRT_PI * SQRT_2;
const CUBIC: f32 = LINEAR * 0.044_715;

#[inline(always)]
fn gate<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let exponent = x * (x * x).mul_add(-CUBIC * LOG2_E, -LINEAR * LOG2_E);
    splat(x.simd, 1.0) / (exp2(exponent) + 1.0)
}

#[inline(always)]
pub(crate) fn value<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x * gate(x)
}

#[inline(always)]
pub(crate) fn value_and_slope<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let gate = gate(x);
    let value = x * gate;
    let inner_slope = (x * x).mul_add(3.0 * CUBIC, LINEAR);
    (value, (value - value * gate).mul_add(inner_slope, gate))
}

/// `out = gelu(x)`
pub fn forward(x: &[f32], out: &mut [f32]) {
    vectorised!(simd => {
        for (x, out) in x.chunks(LANES).zip(out.chunks_mut(LANES)) {
            store(value(load(simd, x)), out);
        }
    });
}

/// Adds the gradient of the input.
pub fn backward(x: &[f32], d_out: &[f32], d_x: &mut [f32]) {
    vectorised!(simd => {
        for at in (0..x.len()).step_by(LANES) {
            let (_, slope) = value_and_slope(load(simd, &x[at..]));
            accumulate(slope * load(simd, &d_out[at..]), &mut d_x[at..]);
        }
    });
}
