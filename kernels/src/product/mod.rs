//! Matrix products, a tile of registers at a time.
//!
//! Each output is its start value plus, in order, one chain of fused multiply-adds for each
//! [`CHUNK`] of the inner dimension. Lanes run across outputs and never along a sum, so neither
//! the width of a register nor the shape of a tile changes a bit.

mod factors;
mod out;
mod tile;

use std::ops::Range;

use fearless_simd::prelude::*;

use self::tile::Tile;
pub(crate) use self::{
    factors::{Left, Right},
    out::Out,
};
use crate::{
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Register},
};

/// A right factor of up to this many numbers stays in the first cache while the left streams by.
const CACHED_FACTOR: usize = 4096;
/// Whole tiles on every instruction set.
const STREAMED_ROWS: usize = 48;
/// Threads split a product's rows at multiples of this, which leaves few to the slower, short tiles.
pub(crate) const SPLIT_ROWS: usize = 8;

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

/// Sets `out` to `start + left × right`.
pub(crate) fn multiply(left: Left, right: Right, mut start: Start, mut out: Out) {
    assert_eq!(left.depth, right.depth);
    for inner in spans(0..left.depth, CHUNK) {
        let (left, right) = (left.only_inner(inner.clone()), right.only_rows(inner));
        let mut tile = Tile::new(left, right, start, out.only_columns(0..right.columns));
        vectorised!(simd => {
            let is_one_strip = right.columns <= widest_strip(simd);
            let streams = !is_one_strip && right.depth * right.columns <= CACHED_FACTOR;
            let height = if streams { STREAMED_ROWS } else { left.rows.max(1) };
            for rows in spans(0..left.rows, height) {
                cover(simd, &mut tile, rows, right.columns);
            }
        });
        start = Start::Output;
    }
}

/// The most columns that one tile covers.
#[inline(always)]
pub(crate) fn widest_strip<S: Simd>(_: S) -> usize {
    if Register::<S>::LEN < LANES { LANES } else { 4 * LANES }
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
                2 => strip::<S, 8, 2>(simd, tile, rows.clone(), column),
                panels if panels % 4 == 0 => strip::<S, 6, 4>(simd, tile, rows.clone(), column),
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
    Range { start, end }: Range<usize>,
    column: usize,
) -> usize {
    // Fewer than four rows cannot hide a multiply-add's latency, so 8 is 4 + 4, not 6 + 2.
    let (tall, left_over) = ((end - start) / ROWS, (end - start) % ROWS);
    let tall = tall - usize::from(ROWS == 6 && left_over == 2 && tall > 0);
    let fours = start + tall * ROWS;
    let ones = end - (end - fours) % 4;
    tile.compute::<S, ROWS, PANELS>(simd, start..fours, column);
    tile.compute::<S, 4, PANELS>(simd, fours..ones, column);
    tile.compute::<S, 1, PANELS>(simd, ones..end, column);
    PANELS * LANES
}
