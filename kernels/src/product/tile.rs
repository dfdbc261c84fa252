//! The innermost loop of a product: one chunk of the sums of a few rows and panels.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Left, Right, Start};
use crate::{
    instructions::outlined,
    lanes::{LANES, Lanes, Register, Vector, splat},
};

pub(super) const MOST_RAGGED_ROWS: usize = 24;

/// A product of at most one chunk's depth, whose bounds have been checked.
pub(super) struct Tile<'a> {
    left: Left<'a>,
    right: Right<'a>,
    start: Start<'a>,
    out: &'a mut [f32],
    stride: usize,
}

impl<'a> Tile<'a> {
    pub(super) fn new(
        left: Left<'a>,
        right: Right<'a>,
        start: Start<'a>,
        out: &'a mut [f32],
        stride: usize,
    ) -> Self {
        let len = left.rows.checked_sub(1).map_or(0, |last| last * stride + right.columns);
        assert!(left.depth == right.depth && len <= out.len());
        if let Start::Fresh { bias, residual } = start {
            assert!(bias.is_none_or(|bias| right.columns <= bias.len()));
            assert!(residual.is_none_or(|residual| len <= residual.len()));
        }
        Self { left, right, start, out, stride }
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
                    Start::Output => self.out[row * self.stride + at],
                    Start::Fresh { bias, residual } => {
                        let bias = bias.map_or(0.0, |bias| bias[at]);
                        residual.map_or(bias, |residual| bias + residual[row * self.stride + at])
                    }
                };
            }
        }
        let (left, right) =
            (self.left.only_rows(rows.clone()), self.right.only_columns(column..column + LANES));
        compute(&mut Tile::new(left, right, Start::Output, panel.as_flattened_mut(), LANES));
        for (row, lanes) in rows.zip(panel) {
            self.out[row * self.stride + column..][..width].copy_from_slice(&lanes[..width]);
        }
    }

    #[inline(always)]
    pub(super) fn compute<S: Simd, const ROWS: usize, const PANELS: usize>(
        &mut self,
        simd: S,
        top: usize,
        column: usize,
    ) {
        outlined!(simd => {
            let Self { left, right, .. } = *self;
            assert!(top + ROWS <= left.rows && column + PANELS * LANES <= right.columns);
            // With its stride of 1 as a constant, the loop's addresses need no arithmetic.
            let sums = match left.is_transposed() {
                true => chains::<S, ROWS, PANELS>(simd, left.by_columns(), right, top, column),
                false => chains::<S, ROWS, PANELS>(simd, left.by_rows(), right, top, column),
            };
            self.finish(simd, sums, top, column);
        });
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
        let (start, stride, out) = (self.start, self.stride, self.out.as_mut_ptr());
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
