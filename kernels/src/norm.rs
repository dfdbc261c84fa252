//! RMSNorm with a learned gain.

use fearless_simd::prelude::*;

use crate::{
    Gradient,
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Lanes, Vector, accumulate, fold, load, splat, store},
    threads::{self, parts_for, share},
};

/// What is added to the mean square before its root is taken.
pub const EPSILON: f32 = 1e-5;

/// A number takes about as long as this many multiply-adds of a product, in each direction.
const WORK: usize = 24;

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
    let part = share(x.len(), parts_for(WORK * x.len()), LANES * gain.len());
    threads::for_each(x.chunks(part).zip(out.chunks_mut(part)), |(x, out)| scale(x, gain, out));
}

fn scale(x: &[f32], gain: &[f32], out: &mut [f32]) {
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
pub fn backward(x: &[f32], gain: &[f32], d_out: &[f32], d_x: Gradient, d_gain: &mut [f32]) {
    let (width, chunk) = (gain.len(), CHUNK * gain.len());
    let mut shares = vec![0.0; x.len().div_ceil(chunk) * width];
    let part = share(x.len(), parts_for(2 * WORK * x.len()), chunk);
    let parts = x.chunks(part).zip(d_out.chunks(part)).zip(d_x.chunks(part));
    threads::for_each(parts.zip(shares.chunks_mut(part / CHUNK)), |(((x, d_out), d_x), shares)| {
        let block = LANES * width;
        // Its own until the end, since a neighbour's may lie on the same cache line.
        let mut own = vec![0.0; shares.len()];
        vectorised!(simd => {
            let blocks = x.chunks(block).zip(d_out.chunks(block)).zip(d_x.chunks(block));
            for (index, ((x, d_out), d_x)) in blocks.enumerate() {
                let shares = &mut own[index * LANES / CHUNK * width..];
                backward_block(simd, x, gain, d_out, d_x.filled(), shares);
            }
        });
        shares.copy_from_slice(&own);
    });
    for shares in shares.chunks(width) {
        d_gain.iter_mut().zip(shares).for_each(|(total, share)| *total += share);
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
