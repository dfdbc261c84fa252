//! Matrix products, a tile of registers at a time.
//!
//! Each output is its start value plus, in order, one chain of fused multiply-adds for each
//! [`CHUNK`] of the inner dimension. Lanes run across outputs and never along a sum, so neither
//! the width of a register nor the shape of a tile changes a bit.

mod factors;

use fearless_simd::prelude::*;

pub(crate) use self::factors::{Left, Right};
use crate::{
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Lanes, Register, Vector, load, splat, store},
};

/// A right factor of up to this many numbers stays in the first cache while the left streams by.
const CACHED_FACTOR: usize = 4096;
/// Whole tiles on every instruction set.
const STREAMED_ROWS: usize = 24;

/// Where the sums of a product start, and what becomes of them while they are still in registers.
/// `column` is a multiple of [`LANES`], and lanes past the last column hold nothing of use.
pub(crate) trait Epilogue {
    fn start<S: Simd>(&self, simd: S, row: usize, column: usize) -> Lanes<S>;
    fn finish<S: Simd>(&mut self, row: usize, column: usize, sum: Lanes<S>);
}

/// `out += product`, for a block of a matrix whose rows are `stride` apart.
pub(crate) struct AddTo<'a> {
    pub out: &'a mut [f32],
    pub stride: usize,
    pub columns: usize,
}

impl<'a> AddTo<'a> {
    pub(crate) fn matrix(out: &'a mut [f32], columns: usize) -> Self {
        Self { out, stride: columns, columns }
    }
}

impl Epilogue for AddTo<'_> {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, row: usize, column: usize) -> Lanes<S> {
        load(simd, &self.out[row * self.stride + column..])
    }

    #[inline(always)]
    fn finish<S: Simd>(&mut self, row: usize, column: usize, sum: Lanes<S>) {
        store(sum, &mut self.out[row * self.stride + column..][..self.columns - column]);
    }
}

/// Hands every output of `left × right` to `epilogue`.
pub(crate) fn multiply(left: Left, right: Right, mut epilogue: impl Epilogue) {
    assert_eq!(left.depth, right.depth);
    let streams = right.depth * right.columns <= CACHED_FACTOR;
    let height = if streams { STREAMED_ROWS } else { left.rows.max(1) };
    vectorised!(simd => {
        for top in (0..left.rows).step_by(height) {
            let rows = top..left.rows.min(top + height);
            Tiles { simd, left, right }.cover(rows, &mut epilogue);
        }
    });
}

#[derive(Clone, Copy)]
struct Tiles<'a, S> {
    simd: S,
    left: Left<'a>,
    right: Right<'a>,
}

impl<S: Simd> Tiles<'_, S> {
    /// A tile's sums take 24 of the 32 registers of AVX-512 and of NEON, and 12 of AVX2's 16.
    #[inline(always)]
    fn cover(self, rows: std::ops::Range<usize>, epilogue: &mut impl Epilogue) {
        let (mut panel, panels) = (0, self.right.columns.div_ceil(LANES));
        while panel < panels {
            panel += if const { Register::<S>::LEN < LANES } {
                self.strip::<6, 1>(rows.clone(), panel, epilogue)
            } else {
                match panels - panel {
                    1 => self.strip::<8, 1>(rows.clone(), panel, epilogue),
                    2 | 4 => self.strip::<8, 2>(rows.clone(), panel, epilogue),
                    _ => self.strip::<8, 3>(rows.clone(), panel, epilogue),
                }
            };
        }
    }

    /// Covers `PANELS` panels, and says so.
    #[inline(always)]
    fn strip<const ROWS: usize, const PANELS: usize>(
        self,
        std::ops::Range { start: mut row, end }: std::ops::Range<usize>,
        panel: usize,
        epilogue: &mut impl Epilogue,
    ) -> usize {
        // Fewer than four rows cannot hide a multiply-add's latency, so 8 is 4 + 4, not 6 + 2.
        while end - row >= ROWS && (ROWS, end - row) != (6, 8) {
            self.tile::<ROWS, PANELS>(row, panel, epilogue);
            row += ROWS;
        }
        while end - row >= 4 {
            self.tile::<4, PANELS>(row, panel, epilogue);
            row += 4;
        }
        for row in row..end {
            self.tile::<1, PANELS>(row, panel, epilogue);
        }
        PANELS
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices keep these arrays in registers")]
    fn tile<const ROWS: usize, const PANELS: usize>(
        self,
        top: usize,
        first_panel: usize,
        epilogue: &mut impl Epilogue,
    ) {
        let Self { simd, left, right } = self;
        let mut totals = [[splat(simd, 0.0); PANELS]; ROWS];
        for row in 0..ROWS {
            for panel in 0..PANELS {
                totals[row][panel] = epilogue.start(simd, top + row, (first_panel + panel) * LANES);
            }
        }
        let mut first = 0;
        while first < left.depth {
            let mut sums = [[splat(simd, 0.0); PANELS]; ROWS];
            for inner in first..left.depth.min(first + CHUNK) {
                let mut factors = [splat(simd, 0.0); PANELS];
                for panel in 0..PANELS {
                    // SAFETY: `cover` stays within the panels, and both factors are equally deep.
                    let lanes = unsafe { right.lanes(inner, first_panel + panel) };
                    factors[panel] = Lanes::load_array_ref(simd, lanes);
                }
                for row in 0..ROWS {
                    // SAFETY: `strip` stays within the rows, and `inner` within the depth.
                    let factor = splat(simd, unsafe { left.get(top + row, inner) });
                    for panel in 0..PANELS {
                        sums[row][panel] = factor.fma(factors[panel], sums[row][panel]);
                    }
                }
            }
            for row in 0..ROWS {
                for panel in 0..PANELS {
                    totals[row][panel] += sums[row][panel];
                }
            }
            first += CHUNK;
        }
        for row in 0..ROWS {
            for panel in 0..PANELS {
                epilogue.finish(top + row, (first_panel + panel) * LANES, totals[row][panel]);
            }
        }
    }
}
