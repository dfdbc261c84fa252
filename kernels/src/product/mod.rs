//! Matrix products, a tile of registers at a time.
//!
//! Each output is its start value plus, in order, one chain of fused multiply-adds for each
//! [`CHUNK`] of the inner dimension. Lanes run across outputs and never along a sum, so neither
//! the width of a register nor the shape of a tile changes a bit.

mod factors;
mod tile;

use std::ops::Range;

use fearless_simd::prelude::*;

pub(crate) use self::factors::{Left, Right};
use self::tile::Tile;
use crate::{
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Register},
};

/// A right factor of up to this many numbers stays in the first cache while the left streams by.
const CACHED_FACTOR: usize = 4096;
/// Whole tiles on every instruction set.
const STREAMED_ROWS: usize = 48;

/// What a product's sums are added to, while they are still in registers.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    /// The bias or zero, plus the residual, which is laid out like the output.
    Fresh { bias: Option<&'a [f32]>, residual: Option<&'a [f32]> },
    /// What the output holds.
    Output,
}

impl Start<'_> {
    pub(crate) const ZERO: Self = Self::Fresh { bias: None, residual: None };
}

/// Sets `out`, whose rows are `stride` apart, to `start + left × right`.
pub(crate) fn multiply(left: Left, right: Right, mut start: Start, out: &mut [f32], stride: usize) {
    assert_eq!(left.depth, right.depth);
    let streams = right.depth * right.columns <= CACHED_FACTOR;
    let height = if streams { STREAMED_ROWS } else { left.rows.max(1) };
    for inner in spans(0..left.depth, CHUNK) {
        let (left, right) = (left.only_inner(inner.clone()), right.only_rows(inner));
        let mut tile = Tile::new(left, right, start, out, stride);
        vectorised!(simd => {
            for rows in spans(0..left.rows, height) {
                cover(simd, &mut tile, rows, right.columns);
            }
        });
        start = Start::Output;
    }
}

pub(crate) fn spans(whole: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    whole.clone().step_by(step).map(move |start| start..whole.end.min(start + step))
}

/// A tile's sums take 24 of the 32 registers of AVX-512 and of NEON, and 12 of AVX2's 16.
#[inline(always)]
fn cover<S: Simd>(simd: S, tile: &mut Tile, rows: Range<usize>, columns: usize) {
    let mut column = 0;
    while column + LANES <= columns {
        column += if const { Register::<S>::LEN < LANES } {
            strip::<S, 6, 1>(simd, tile, rows.clone(), column)
        } else {
            match (columns - column) / LANES {
                1 => strip::<S, 8, 1>(simd, tile, rows.clone(), column),
                2 | 4 => strip::<S, 8, 2>(simd, tile, rows.clone(), column),
                _ => strip::<S, 8, 3>(simd, tile, rows.clone(), column),
            }
        };
    }
    if column < columns {
        for rows in spans(rows, tile::MOST_RAGGED_ROWS) {
            let height = rows.len();
            tile.ragged(rows, column, |whole| strip::<S, 6, 1>(simd, whole, 0..height, 0));
        }
    }
}

/// Covers `PANELS` panels, and returns their width.
#[inline(always)]
fn strip<S: Simd, const ROWS: usize, const PANELS: usize>(
    simd: S,
    tile: &mut Tile,
    Range { start: mut row, end }: Range<usize>,
    column: usize,
) -> usize {
    // Fewer than four rows cannot hide a multiply-add's latency, so 8 is 4 + 4, not 6 + 2.
    while end - row >= ROWS && (ROWS, end - row) != (6, 8) {
        tile.compute::<S, ROWS, PANELS>(simd, row, column);
        row += ROWS;
    }
    while end - row >= 4 {
        tile.compute::<S, 4, PANELS>(simd, row, column);
        row += 4;
    }
    for row in row..end {
        tile.compute::<S, 1, PANELS>(simd, row, column);
    }
    PANELS * LANES
}
