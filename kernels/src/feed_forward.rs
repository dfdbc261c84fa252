//! `residual + down(gelu(up(x)))`, a block at a time so that the wide middle stays in cache.
//!
//! Only the middle before its activation is kept for the backward pass: computing GELU again is
//! cheaper than fetching it from memory.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::{
    Buffer,
    constants::CHUNK,
    gelu::for_each_vector,
    instructions::vectorised,
    lanes::{LANES, Register, accumulate, load, splat, store},
    linear::backward_bias,
    product::{Left, Right, Start, multiply, spans},
};

/// How many rows the forward pass takes at a time.
const BLOCK_ROWS: usize = 96;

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

/// How many columns of the middle are made and activated at a time: as many as a tile wants.
fn strip_width() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        if Register::<S>::LEN < LANES { LANES } else { 4 * LANES }
    }
    vectorised!(simd => of(simd))
}

/// Where a block lies in the middle, which is kept one strip after another so that both passes
/// stream through it.
fn block(height: usize, rows: &Range<usize>, strip: &Range<usize>) -> Range<usize> {
    let start = strip.start * height + rows.start * strip.len();
    start..start + rows.len() * strip.len()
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
        let mut strips = vec![0.0; middle.len()];
        self.forward_in_strips(x, residual, &mut strips, out, scratch);
        for [by_row, in_strip] in self.places(x) {
            middle[by_row].copy_from_slice(&strips[in_strip]);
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
        let mut strips = vec![0.0; middle.len()];
        for [by_row, in_strip] in self.places(x) {
            strips[in_strip].copy_from_slice(&middle[by_row]);
        }
        self.backward_in_strips(x, &strips, d_out, d_x, d_weights, scratch);
    }

    /// Where each row of each strip lies in a row-major middle, and in one kept in strips.
    fn places(self, x: &[f32]) -> impl Iterator<Item = [Range<usize>; 2]> {
        let (height, hidden) = (x.len() / self.down_bias.len(), self.up_bias.len());
        spans(0..hidden, strip_width()).flat_map(move |strip| {
            (0..height).map(move |row| {
                let by_row = row * hidden + strip.start..row * hidden + strip.end;
                [by_row, block(height, &(row..row + 1), &strip)]
            })
        })
    }

    /// [`Self::forward`], leaving `middle` in the order that is quickest. For `proof-model` alone.
    #[doc(hidden)]
    pub fn forward_in_strips(
        self,
        x: &[f32],
        residual: &[f32],
        middle: &mut [f32],
        out: &mut [f32],
        scratch: &mut Scratch,
    ) {
        let (width, hidden) = (self.down_bias.len(), self.up_bias.len());
        let (height, stride) = (x.len() / width, stride_for(hidden));
        let up = Right::matrix(self.up, hidden, &mut scratch.up);
        let down = Right::matrix(self.down, width, &mut scratch.down);
        let activated = scratch.activated.sized(BLOCK_ROWS * stride);
        for rows in spans(0..height, BLOCK_ROWS) {
            let narrow = rows.start * width..rows.end * width;
            let x = Left::matrix(&x[narrow.clone()], width);
            for strip in spans(0..hidden, strip_width()) {
                let middle = &mut middle[block(height, &rows, &strip)];
                let start =
                    Start::Fresh { bias: Some(&self.up_bias[strip.clone()]), residual: None };
                multiply(x, up.only_columns(strip.clone()), start, middle, strip.len());
                activate(middle, strip.len(), &mut activated[strip.start..], stride);
            }
            let start = Start::Fresh {
                bias: Some(self.down_bias),
                residual: Some(&residual[narrow.clone()]),
            };
            multiply(
                Left::block(activated, stride, rows.len(), hidden),
                down,
                start,
                &mut out[narrow],
                width,
            );
        }
    }

    /// [`Self::backward`], with the `middle` of [`Self::forward_in_strips`] for the same rows.
    #[doc(hidden)]
    pub fn backward_in_strips(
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
        let (narrow_stride, wide_stride) = (stride_for(strip_width()), stride_for(CHUNK));
        let up = Right::transposed(self.up, hidden, &mut scratch.up);
        let down = Right::transposed(self.down, width, &mut scratch.down);
        let activated = scratch.activated.sized(CHUNK * narrow_stride);
        let d_middle = scratch.d_middle.sized(CHUNK * wide_stride);
        for rows in spans(0..height, CHUNK) {
            let narrow = rows.start * width..rows.end * width;
            let (x, d_out) = (&x[narrow.clone()], &d_out[narrow.clone()]);
            backward_bias(d_out, d_weights.down_bias);
            let d_out_panels = Right::matrix(d_out, width, &mut scratch.d_out);
            for chunk in spans(0..hidden, CHUNK) {
                for strip in spans(chunk.clone(), strip_width()) {
                    let d_middle = &mut d_middle[strip.start - chunk.start..];
                    multiply(
                        Left::matrix(d_out, width),
                        down.only_columns(strip.clone()),
                        Start::ZERO,
                        d_middle,
                        wide_stride,
                    );
                    back_through_activation(
                        &middle[block(height, &rows, &strip)],
                        (activated, narrow_stride),
                        (d_middle, wide_stride),
                        &mut d_weights.up_bias[strip.clone()],
                    );
                    multiply(
                        Left::matrix(x, width).transposed(),
                        Right::block(d_middle, wide_stride, rows.len(), strip.len()),
                        Start::Output,
                        &mut d_weights.up[strip.start..],
                        hidden,
                    );
                    multiply(
                        Left::block(activated, narrow_stride, rows.len(), strip.len()).transposed(),
                        d_out_panels,
                        Start::Output,
                        &mut d_weights.down[strip.start * width..],
                        width,
                    );
                }
                multiply(
                    Left::block(d_middle, wide_stride, rows.len(), chunk.len()),
                    up.only_rows(chunk),
                    Start::Output,
                    &mut d_x[narrow.clone()],
                    width,
                );
            }
        }
    }
}

/// Calls `work` with each panel of a block of the middle and its first column. A panel that is not
/// the whole block is copied out.
fn for_each_panel(block: &[f32], width: usize, mut work: impl FnMut(&[[f32; LANES]], usize)) {
    if width == LANES {
        return work(block.as_chunks().0, 0);
    }
    let mut panel = [[0.0; LANES]; CHUNK];
    for column in (0..width).step_by(LANES) {
        vectorised!(simd => {
            for (lanes, row) in panel.iter_mut().zip(block.chunks_exact(width)) {
                *lanes = load(simd, &row[column..]).to_array();
            }
        });
        work(&panel[..block.len() / width], column);
    }
}

fn activate(middle: &[f32], width: usize, activated: &mut [f32], stride: usize) {
    for_each_panel(middle, width, |panel, column| {
        let activated = &mut activated[column..];
        vectorised!(simd => {
            let activated = &mut *activated;
            for_each_vector!(simd, panel, |row, value, _| store(value, &mut activated[row * stride..][..LANES]))
        });
    });
}

/// Activates a block of the middle again, multiplies its gradient by the slopes, and adds that up.
fn back_through_activation(
    middle: &[f32],
    (activated, narrow): (&mut [f32], usize),
    (d_middle, wide): (&mut [f32], usize),
    d_bias: &mut [f32],
) {
    for_each_panel(middle, d_bias.len(), |panel, column| {
        vectorised!(simd => {
            let (activated, d_middle) = (&mut activated[column..], &mut d_middle[column..]);
            let (narrow, wide, mut sum) = (narrow, wide, splat(simd, 0.0));
            for_each_vector!(simd, panel, |row, value, slope| {
                let d_middle = &mut d_middle[row * wide..][..LANES];
                let gradient = load(simd, d_middle) * slope;
                store(value, &mut activated[row * narrow..][..LANES]);
                store(gradient, d_middle);
                sum += gradient;
            });
            accumulate(sum, &mut d_bias[column..]);
        });
    });
}
