//! The innermost loop of a product: one chunk of the sums of a few rows and panels.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Left, Out, Right, Start};
use crate::{
    instructions::outlined,
    lanes::{LANES, Lanes, Register, Vector, claim, splat},
};

pub(super) const MOST_RAGGED_ROWS: usize = 24;

/// A product of at most one chunk's depth, whose bounds have been checked.
pub(super) struct Tile<'a> {
    left: Left<'a>,
    right: Right<'a>,
    start: Start<'a>,
    out: Out<'a>,
}

impl<'a> Tile<'a> {
    pub(super) fn new(left: Left<'a>, right: Right<'a>, start: Start<'a>, out: Out<'a>) -> Self {
        let len = left.rows.checked_sub(1).map_or(0, |last| last * out.stride + right.columns);
        assert!(left.depth == right.depth && left.rows <= out.rows && right.columns <= out.columns);
        if let Start::Fresh { bias, residual } = start {
            assert!(bias.is_none_or(|bias| right.columns <= bias.len()));
            assert!(residual.is_none_or(|residual| len <= residual.len()));
        }
        Self { left, right, start, out }
    }

    /// Has `compute` fill a whole panel in place of the part of one that `rows` end with.
    pub(super) fn ragged<T>(
        &mut self,
        rows: Range<usize>,
        column: usize,
        compute: impl FnOnce(&mut Tile) -> T,
    ) {
        let (width, mut panel) = (self.right.columns - column, [[0.0; LANES]; MOST_RAGGED_ROWS]);
        for (row, lanes) in rows.clone().zip(&mut panel) {
            for (at, lane) in (column..).zip(&mut lanes[..width]) {
                *lane = match self.start {
                    Start::Output => self.out.row(row)[at],
                    Start::Fresh { bias, residual } => {
                        let bias = bias.map_or(0.0, |bias| bias[at]);
                        residual
                            .map_or(bias, |residual| bias + residual[row * self.out.stride + at])
                    }
                };
            }
        }
        let left = self.left.only_rows(rows.clone());
        let right = self.right.padded().only_columns(column..column + LANES);
        let whole = Out::matrix(panel.as_flattened_mut(), LANES);
        compute(&mut Tile::new(left, right, Start::Output, whole));
        for (row, lanes) in rows.zip(panel) {
            self.out.row(row)[column..][..width].copy_from_slice(&lanes[..width]);
        }
    }

    /// Computes `rows`, which are a whole number of tiles high.
    #[inline(always)]
    pub(super) fn compute<S: Simd, const ROWS: usize, const PANELS: usize>(
        &mut self,
        simd: S,
        rows: Range<usize>,
        column: usize,
    ) {
        let Self { left, right, .. } = *self;
        if rows.is_empty() {
            return;
        }
        assert!(rows.len().is_multiple_of(ROWS) && rows.end <= left.rows);
        assert!(column + PANELS * LANES <= right.columns);
        macro_rules! with {
            ($layout:ident) => {
                outlined!(simd => {
                    let left = left.$layout();
                    for top in rows.step_by(ROWS) {
                        for row in top..top + ROWS {
                            let first = self.out.first.wrapping_add(row * self.out.stride + column);
                            (0..PANELS).for_each(|panel| claim(simd, first.wrapping_add(panel * LANES)));
                        }
                        let sums = chains::<S, ROWS, PANELS>(simd, left, right, top, column);
                        self.finish(simd, sums, top, column);
                    }
                })
            };
        }
        // With its stride of 1 as a constant, the loop's addresses need no arithmetic.
        if left.is_transposed() { with!(by_columns) } else { with!(by_rows) }
    }

    /// The caller has checked that the tile is within the rows and the columns.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices keep these arrays in registers")]
    fn finish<S: Simd, const ROWS: usize, const PANELS: usize>(
        &mut self,
        simd: S,
        sums: [[Lanes<S>; PANELS]; ROWS],
        top: usize,
        column: usize,
    ) {
        let (start, stride, out) = (self.start, self.out.stride, self.out.first);
        // SAFETY: `new` saw that the output, the residual and the bias reach the last row and
        // column, and every place below is within those.
        unsafe {
            let lanes = |at: *const f32| Lanes::load_array_ref(simd, &*at.cast());
            let place = |row, panel| (top + row) * stride + column + panel * LANES;
            for panel in 0..PANELS {
                let (bias, base) = match start {
                    // Adding -0 changes nothing.
                    Start::Output => (splat(simd, -0.0), Some(out.cast_const())),
                    Start::Fresh { bias, residual } => (
                        match bias {
                            Some(bias) => lanes(bias.as_ptr().add(column + panel * LANES)),
                            None => splat(simd, 0.0),
                        },
                        residual.map(<[f32]>::as_ptr),
                    ),
                };
                if let Some(base) = base {
                    for row in 0..ROWS {
                        let start = bias + lanes(base.add(place(row, panel)));
                        (start + sums[row][panel])
                            .store_array(&mut *out.add(place(row, panel)).cast());
                    }
                } else {
                    for row in 0..ROWS {
                        (bias + sums[row][panel])
                            .store_array(&mut *out.add(place(row, panel)).cast());
                    }
                }
            }
        }
    }
}

/// The caller has checked that the tile is within the rows of `left` and the columns of `right`.
#[inline(always)]
fn chains<S: Simd, const ROWS: usize, const PANELS: usize>(
    simd: S,
    left: Left,
    right: Right,
    top: usize,
    column: usize,
) -> [[Lanes<S>; PANELS]; ROWS] {
    let mut sums = [[splat(simd, 0.0); PANELS]; ROWS];
    macro_rules! step {
        ($inner:expr) => {{
            let mut factors = [splat(simd, 0.0); PANELS];
            for panel in 0..PANELS {
                // SAFETY: the panel is within the columns, and both factors are equally deep.
                let lanes = unsafe { right.lanes($inner, column / LANES + panel) };
                factors[panel] = Lanes::load_array_ref(simd, lanes);
            }
            for row in 0..ROWS {
                // SAFETY: the row is within the rows, and the step within the depth.
                let factor = splat(simd, unsafe { left.get(top + row, $inner) });
                for panel in 0..PANELS {
                    sums[row][panel] = factor.fma(factors[panel], sums[row][panel]);
                }
            }
        }};
    }
    // Only on AVX2. With 32 registers, LLVM hoists the broadcasts of all four steps and spills them.
    let fours = if const { Register::<S>::LEN == 8 } { left.depth / 4 } else { 0 };
    for four in 0..fours {
        step!(4 * four);
        step!(4 * four + 1);
        step!(4 * four + 2);
        step!(4 * four + 3);
    }
    for inner in 4 * fours..left.depth {
        step!(inner);
    }
    sums
}
