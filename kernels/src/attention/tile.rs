//! A matrix for each of several groups, side by side in the lanes of its registers.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{block::LaneRows, registers::Registers};
use crate::{
    instructions::outlined,
    lanes::{LANES, Register, Vector, accumulate, store},
    transpose::{for_each_square, transpose},
};

pub(super) struct Tile<S: Simd> {
    simd: S,
    width: usize,
    /// More than the width, so that a head's rows do not fall on the same few sets of a cache.
    stride: usize,
    registers: Registers<S>,
}

/// The rows of a matrix that one thread writes.
pub(super) struct Rows<'a> {
    pub(super) first: usize,
    pub(super) values: &'a mut [f32],
}

/// Part of a [`Tile`], or its transpose.
#[derive(Clone, Copy)]
pub(super) struct View<'a, S: Simd> {
    registers: &'a [Register<S>],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<S: Simd> Tile<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, slots: usize, width: usize) -> Self {
        let stride = width.next_multiple_of(Register::<S>::LEN) + 2;
        Self { simd, width, stride, registers: Registers::new(simd, slots.max(1) * stride) }
    }

    #[inline(always)]
    pub(super) fn part(&self, slot: usize, columns: Range<usize>) -> &[Register<S>] {
        &self.registers[slot * self.stride + columns.start..][..columns.len()]
    }

    #[inline(always)]
    pub(super) fn part_mut(&mut self, slot: usize, columns: Range<usize>) -> &mut [Register<S>] {
        &mut self.registers[slot * self.stride + columns.start..][..columns.len()]
    }

    #[inline(always)]
    pub(super) fn view(&self, slots: usize, columns: Range<usize>) -> View<'_, S> {
        assert!(slots * self.stride <= self.registers.len() && columns.end <= self.stride);
        View {
            registers: &self.registers[columns.start..],
            rows: slots,
            columns: columns.len(),
            row_stride: self.stride,
            column_stride: 1,
        }
    }

    /// Reads a row of `matrix` into each lane of each slot, or zeros where there is none.
    #[inline(always)]
    pub(super) fn gather(&mut self, rows: &[LaneRows], matrix: &[f32]) {
        outlined!(self.simd => {
                let (simd, width, side) = (self.simd, self.width, Register::<S>::LEN);
                let zeros = vec![0.0; width];
                for (rows, registers) in rows.iter().zip(self.registers.chunks_exact_mut(self.stride)) {
                    let row = |lane: usize| rows[lane].map_or(&zeros[..], |row| &matrix[row as usize * width..]);
                    for_each_square(simd, width, row, #[inline(always)] |first, square| {
                        registers[first..][..side].copy_from_slice(&square[..side]);
                    });
                }
        });
    }

    /// Writes each lane of each slot to its row of `matrix`, or adds it there.
    #[inline(always)]
    pub(super) fn scatter<const ADD: bool>(&self, rows: &[LaneRows], matrix: &mut Rows) {
        let (first, matrix) = (matrix.first, &mut *matrix.values);
        outlined!(self.simd => {
                let (width, side) = (self.width, Register::<S>::LEN);
                for (rows, registers) in rows.iter().zip(self.registers.chunks_exact(self.stride)) {
                    for column in (0..width).step_by(side) {
                        let mut square = [Register::<S>::splat(self.simd, 0.0); LANES];
                        square[..side].copy_from_slice(&registers[column..][..side]);
                        for (&register, row) in transpose::<S>(square)[..side].iter().zip(rows) {
                            let &Some(row) = row else { continue };
                            let start = (row as usize - first) * width + column;
                            // Adding zero drops the sign of a zero, which padding may have changed.
                            let register = register + 0.0;
                            match (ADD, column + side <= width) {
                                (true, true) => accumulate(register, &mut matrix[start..start + side]),
                                (false, true) => store(register, &mut matrix[start..start + side]),
                                (true, false) => accumulate(register, &mut matrix[start..][..width - column]),
                                (false, false) => store(register, &mut matrix[start..][..width - column]),
                            }
                        }
                    }
                }
        });
    }

    /// Sets the columns from `first` on to `left × right`, each one chain from zero.
    #[inline(always)]
    pub(super) fn set_product(&mut self, first: usize, left: View<S>, right: View<S>) {
        outlined!(self.simd => {
                assert!(left.columns == right.rows && first + right.columns <= self.stride);
                assert!(left.rows * self.stride <= self.registers.len());
                let mut row = 0;
                while row < left.rows {
                    row += match left.rows - row {
                        1 => self.set_rows::<1>(row, first, left, right),
                        2 | 4 => self.set_rows::<2>(row, first, left, right),
                        _ => self.set_rows::<3>(row, first, left, right),
                    };
                }
        });
    }

    #[inline(always)]
    fn set_rows<const ROWS: usize>(
        &mut self,
        top: usize,
        first: usize,
        left: View<S>,
        right: View<S>,
    ) -> usize {
        let mut column = 0;
        while column < right.columns {
            column += match right.columns - column {
                1 => self.set_block::<ROWS, 1>([top, column], first, left, right),
                2 | 3 => self.set_block::<ROWS, 2>([top, column], first, left, right),
                _ => self.set_block::<ROWS, 4>([top, column], first, left, right),
            };
        }
        ROWS
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices keep these arrays in registers")]
    fn set_block<const ROWS: usize, const COLUMNS: usize>(
        &mut self,
        [top, start]: [usize; 2],
        first: usize,
        left: View<S>,
        right: View<S>,
    ) -> usize {
        let mut sums = [[Register::<S>::splat(self.simd, 0.0); COLUMNS]; ROWS];
        for inner in 0..left.columns {
            for column in 0..COLUMNS {
                for row in 0..ROWS {
                    // SAFETY: the callers stay within the rows of one and the columns of the other,
                    // and `set_product` saw that their inner sizes agree.
                    let (a, b) =
                        unsafe { (left.get(top + row, inner), right.get(inner, start + column)) };
                    sums[row][column] = a.fma(b, sums[row][column]);
                }
            }
        }
        for row in 0..ROWS {
            let at = (top + row) * self.stride + first + start;
            self.registers[at..at + COLUMNS].copy_from_slice(&sums[row]);
        }
        COLUMNS
    }
}

impl<S: Simd> View<'_, S> {
    #[inline(always)]
    pub(super) fn transposed(self) -> Self {
        let Self { registers, rows, columns, row_stride, column_stride } = self;
        Self {
            registers,
            rows: columns,
            columns: rows,
            row_stride: column_stride,
            column_stride: row_stride,
        }
    }

    /// # Safety
    /// `row` and `column` must be within the view.
    #[inline(always)]
    unsafe fn get(self, row: usize, column: usize) -> Register<S> {
        // SAFETY: `Tile::view` checked the last place, and a transposition keeps it.
        unsafe {
            *self.registers.get_unchecked(row * self.row_stride + column * self.column_stride)
        }
    }
}
