//! `residual + down(gelu(up(x)))`, a block at a time so that the wide middle stays in cache.
//!
//! Only the middle before its activation is kept for the backward pass: computing GELU again is
//! cheaper than fetching it from memory.

use std::ops::Range;

use fearless_simd::Simd;

use crate::{
    Buffer,
    constants::CHUNK,
    gelu,
    lanes::{LANES, Lanes, load, splat, store},
    linear::{Affine, backward_bias},
    product::{AddTo, Epilogue, Left, Right, multiply},
    rows::add_column_sums,
};

/// How many rows the forward pass takes at a time.
const BLOCK_ROWS: usize = 96;
/// How many columns of the middle the backward pass activates at a time.
const STRIP: usize = 64;

/// The weights of a feed-forward layer, each matrix with a row per input.
#[derive(Clone, Copy)]
pub struct FeedForward<T> {
    /// The widening matrix.
    pub up: T,
    /// Its bias.
    pub up_bias: T,
    /// The narrowing matrix.
    pub down: T,
    /// Its bias.
    pub down_bias: T,
}

/// Working memory, to be kept between calls.
#[derive(Default)]
pub struct Scratch {
    activated: Buffer,
    d_middle: Buffer,
    up: Buffer,
    down: Buffer,
    d_out: Buffer,
}

/// An odd number of cache lines, so that the rows of a block fall on all of a cache's sets.
const fn stride_for(columns: usize) -> usize {
    (columns.div_ceil(LANES) | 1) * LANES
}

fn spans(whole: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    whole.clone().step_by(step).map(move |start| start..whole.end.min(start + step))
}

impl FeedForward<&[f32]> {
    /// Fills `out`, and `middle` for the backward pass.
    pub fn forward(
        self,
        x: &[f32],
        residual: &[f32],
        middle: &mut [f32],
        out: &mut [f32],
        scratch: &mut Scratch,
    ) {
        let (width, hidden) = (self.down_bias.len(), self.up_bias.len());
        let (height, stride) = (x.len() / width, stride_for(hidden));
        let up = Right::packed(self.up, hidden, &mut scratch.up);
        let down = Right::packed(self.down, width, &mut scratch.down);
        let activated = scratch.activated.sized(BLOCK_ROWS * stride);
        for rows in spans(0..height, BLOCK_ROWS) {
            let narrow = rows.start * width..rows.end * width;
            let corner = Corner { height, hidden, row: rows.start, column: 0 };
            let activate = Activate { bias: self.up_bias, middle, corner, activated, stride };
            multiply(Left::matrix(&x[narrow.clone()], width), up, activate);
            let (bias, residual) = (Some(self.down_bias), Some(&residual[narrow.clone()]));
            let affine = Affine { bias, residual, out: &mut out[narrow], columns: width };
            multiply(Left::block(activated, stride, rows.len(), hidden), down, affine);
        }
    }

    /// Adds the gradients of `x` and of the weights. That of the residual is `d_out` itself.
    pub fn backward(
        self,
        x: &[f32],
        middle: &[f32],
        d_out: &[f32],
        d_x: &mut [f32],
        d_weights: FeedForward<&mut [f32]>,
        scratch: &mut Scratch,
    ) {
        let (width, hidden) = (self.down_bias.len(), self.up_bias.len());
        let height = x.len() / width;
        let up = Right::transposed(self.up, hidden, &mut scratch.up);
        let down = Right::transposed(self.down, width, &mut scratch.down);
        let activated = scratch.activated.sized(CHUNK * stride_for(STRIP));
        let d_middle = scratch.d_middle.sized(CHUNK * stride_for(CHUNK));
        for rows in spans(0..height, CHUNK) {
            let narrow = rows.start * width..rows.end * width;
            let (x, d_out) = (&x[narrow.clone()], &d_out[narrow.clone()]);
            backward_bias(d_out, d_weights.down_bias);
            let d_out_panels = Right::packed(d_out, width, &mut scratch.d_out);
            for chunk in spans(0..hidden, CHUNK) {
                for strip in spans(chunk.clone(), STRIP) {
                    let d_middle = &mut d_middle[strip.start - chunk.start..];
                    let corner = Corner { height, hidden, row: rows.start, column: strip.start };
                    let slopes = Slopes { middle, corner, activated, d_middle };
                    multiply(Left::matrix(d_out, width), down.only_columns(strip.clone()), slopes);

                    let d_up_bias = &mut d_weights.up_bias[strip.clone()];
                    add_column_sums(d_up_bias, d_middle, stride_for(CHUNK), rows.len());
                    let out = &mut d_weights.up[strip.start..];
                    multiply(
                        Left::matrix(x, width).transposed(),
                        Right::block(d_middle, stride_for(CHUNK), rows.len(), strip.len()),
                        AddTo { out, stride: hidden, columns: strip.len() },
                    );
                    multiply(
                        Left::block(activated, stride_for(STRIP), rows.len(), strip.len())
                            .transposed(),
                        d_out_panels,
                        AddTo::matrix(&mut d_weights.down[strip.start * width..], width),
                    );
                }
                multiply(
                    Left::block(d_middle, stride_for(CHUNK), rows.len(), chunk.len()),
                    up.only_rows(chunk),
                    AddTo::matrix(&mut d_x[narrow.clone()], width),
                );
            }
        }
    }
}

/// Where a block starts in the middle, which is kept one panel of columns after another so that
/// both passes stream through it.
#[derive(Clone, Copy)]
struct Corner {
    height: usize,
    hidden: usize,
    row: usize,
    column: usize,
}

impl Corner {
    #[inline(always)]
    fn lanes(self, row: usize, column: usize) -> Range<usize> {
        let (row, column) = (self.row + row, self.column + column);
        let panel_width = LANES.min(self.hidden - column);
        let start = column * self.height + row * panel_width;
        start..start + panel_width
    }
}

/// Keeps the middle, and activates it.
struct Activate<'a> {
    bias: &'a [f32],
    middle: &'a mut [f32],
    corner: Corner,
    activated: &'a mut [f32],
    stride: usize,
}

impl Epilogue for Activate<'_> {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, _: usize, column: usize) -> Lanes<S> {
        load(simd, &self.bias[column..])
    }

    #[inline(always)]
    fn finish<S: Simd>(&mut self, row: usize, column: usize, sum: Lanes<S>) {
        store(sum, &mut self.middle[self.corner.lanes(row, column)]);
        store(gelu::value(sum), &mut self.activated[row * self.stride + column..][..LANES]);
    }
}

/// Takes a gradient back through the activation, and activates the middle again.
struct Slopes<'a> {
    middle: &'a [f32],
    corner: Corner,
    activated: &'a mut [f32],
    d_middle: &'a mut [f32],
}

impl Epilogue for Slopes<'_> {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, _: usize, _: usize) -> Lanes<S> {
        splat(simd, 0.0)
    }

    #[inline(always)]
    fn finish<S: Simd>(&mut self, row: usize, column: usize, sum: Lanes<S>) {
        let middle = load(sum.simd, &self.middle[self.corner.lanes(row, column)]);
        let (value, slope) = gelu::value_and_slope(middle);
        store(value, &mut self.activated[row * stride_for(STRIP) + column..][..LANES]);
        store(sum * slope, &mut self.d_middle[row * stride_for(CHUNK) + column..][..LANES]);
    }
}
