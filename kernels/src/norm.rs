//! RMSNorm with a learned gain.

use fearless_simd::prelude::*;

use crate::lanes::{LANES, accumulate, load, splat, store, vectorised};

/// What is added to the mean square before its root is taken.
pub const EPSILON: f32 = 1e-5;

#[inline(always)]
fn inverse_rms<S: Simd>(simd: S, row: &[f32]) -> f32 {
    let mut squares = splat(simd, 0.0);
    for chunk in row.chunks(LANES) {
        let values = load(simd, chunk);
        squares = values.mul_add(values, squares);
    }
    1.0 / (squares.reduce_sum() / row.len() as f32 + EPSILON).sqrt()
}

/// Scales each row of `x` to a root mean square of 1, then by `gain`.
pub fn forward(x: &[f32], gain: &[f32], out: &mut [f32]) {
    let width = gain.len();
    vectorised!(simd => {
        for (x, out) in x.chunks_exact(width).zip(out.chunks_exact_mut(width)) {
            let scale = inverse_rms(simd, x);
            for at in (0..width).step_by(LANES) {
                store(load(simd, &x[at..]) * scale * load(simd, &gain[at..]), &mut out[at..]);
            }
        }
    });
}

/// Adds the gradients of the input and the gain.
pub fn backward(x: &[f32], gain: &[f32], d_out: &[f32], d_x: &mut [f32], d_gain: &mut [f32]) {
    let width = gain.len();
    vectorised!(simd => {
        let rows = x.chunks_exact(width).zip(d_out.chunks_exact(width));
        for ((x, d_out), d_x) in rows.zip(d_x.chunks_exact_mut(width)) {
            let scale = inverse_rms(simd, x);
            let mut radial = splat(simd, 0.0);
            for at in (0..width).step_by(LANES) {
                let share = load(simd, &x[at..]) * scale * load(simd, &d_out[at..]);
                accumulate(share, &mut d_gain[at..]);
                radial = share.mul_add(load(simd, &gain[at..]), radial);
            }
            let radial = radial.reduce_sum() * scale / width as f32;
            for at in (0..width).step_by(LANES) {
                let direct = load(simd, &d_out[at..]) * load(simd, &gain[at..]);
                accumulate(load(simd, &x[at..]).mul_add(-radial, direct) * scale, &mut d_x[at..]);
            }
        }
    });
}
