//! GELU in its tanh approximation, written as `x × sigmoid(2u)` with `u = √(2/π) (x + 0.044715 x³)`.

use fearless_simd::prelude::*;

use crate::{
    constants::{GELU_EXPONENT, GELU_SLOPE},
    instructions::vectorised,
    lanes::{LANES, Lanes, Vector, load, splat, store},
};

#[inline(always)]
fn gate<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let exponent = x * (x * x).fma(GELU_EXPONENT[0], GELU_EXPONENT[1]);
    splat(x.simd, 1.0) / exponent.exp2_plus(1.0)
}

#[inline(always)]
pub(crate) fn value<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x * gate(x)
}

#[inline(always)]
pub(crate) fn value_and_slope<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let gate = gate(x);
    let value = x * gate;
    let logit_slope = (x * x).fma(GELU_SLOPE[0], GELU_SLOPE[1]);
    (value, (-value).fma(gate, value).fma(logit_slope, gate))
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
            store(slope.fma(load(simd, &d_out[at..]), load(simd, &d_x[at..])), &mut d_x[at..]);
        }
    });
}
