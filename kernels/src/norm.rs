//! RMSNorm with a learned gain.

use fearless_simd::prelude::*;

use crate::{
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Lanes, Vector, accumulate, fold, load, splat, store},
};

/// What is added to the mean square before its root is taken.
pub const EPSILON: f32 = 1e-5;

/// Of up to [`LANES`] rows, which then share one division and one root.
#[inline(always)]
fn inverse_rms<S: Simd>(simd: S, rows: &[f32], width: usize) -> Lanes<S> {
    let mut sums = [0.0; LANES];
    for (sum, row) in sums.iter_mut().zip(rows.chunks_exact(width)) {
        let mut squares = splat(simd, 0.0);
        for chunk in row.chunks(LANES) {
            let values = load(simd, chunk);
            squares = values.fma(values, squares);
        }
        *sum = fold(squares);
    }
    splat(simd, 1.0) / (load(simd, &sums) / width as f32 + EPSILON).sqrt()
}

/// Scales each row of `x` to a root mean square of 1, then by `gain`.
pub fn forward(x: &[f32], gain: &[f32], out: &mut [f32]) {
    let width = gain.len();
    vectorised!(simd => {
        for (x, out) in x.chunks(LANES * width).zip(out.chunks_mut(LANES * width)) {
            let scales = inverse_rms(simd, x, width).to_array();
            let rows = x.chunks_exact(width).zip(out.chunks_exact_mut(width));
            for ((x, out), scale) in rows.zip(scales) {
                for at in (0..width).step_by(LANES) {
                    store(load(simd, &x[at..]) * scale * load(simd, &gain[at..]), &mut out[at..]);
                }
            }
        }
    });
}

/// Adds the gradients of the input and the gain.
pub fn backward(x: &[f32], gain: &[f32], d_out: &[f32], d_x: &mut [f32], d_gain: &mut [f32]) {
    let (chunk, block) = (CHUNK * gain.len(), LANES * gain.len());
    let mut shares = vec![0.0; gain.len()];
    for ((x, d_out), d_x) in x.chunks(chunk).zip(d_out.chunks(chunk)).zip(d_x.chunks_mut(chunk)) {
        shares.fill(0.0);
        vectorised!(simd => {
            let blocks = x.chunks(block).zip(d_out.chunks(block)).zip(d_x.chunks_mut(block));
            for ((x, d_out), d_x) in blocks {
                backward_block(simd, x, gain, d_out, d_x, &mut shares);
            }
        });
        d_gain.iter_mut().zip(&shares).for_each(|(total, share)| *total += share);
    }
}

#[inline(always)]
fn backward_block<S: Simd>(
    simd: S,
    x: &[f32],
    gain: &[f32],
    d_out: &[f32],
    d_x: &mut [f32],
    shares: &mut [f32],
) {
    let width = gain.len();
    let shares = &mut shares[..width];
    let scales = inverse_rms(simd, x, width);
    let rows = || x.chunks_exact(width).zip(d_out.chunks_exact(width)).zip(scales.to_array());
    let mut radials = [0.0; LANES];
    for (((x, d_out), scale), radial) in rows().zip(&mut radials) {
        let mut partial = splat(simd, 0.0);
        for at in (0..width).step_by(LANES) {
            let share = load(simd, &x[at..]) * load(simd, &d_out[at..]);
            partial = share.fma(load(simd, &gain[at..]), partial);
            accumulate(share * scale, &mut shares[at..]);
        }
        *radial = fold(partial);
    }
    let radials = (load(simd, &radials) * scales * scales / -(width as f32)).to_array();
    for ((((x, d_out), scale), radial), d_x) in rows().zip(radials).zip(d_x.chunks_exact_mut(width))
    {
        for at in (0..width).step_by(LANES) {
            let direct = load(simd, &d_out[at..]) * load(simd, &gain[at..]);
            let unscaled = load(simd, &x[at..]).fma(radial, direct);
            store(unscaled.fma(scale, load(simd, &d_x[at..])), &mut d_x[at..]);
        }
    }
}
