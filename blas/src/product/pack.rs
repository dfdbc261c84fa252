//! Copies operands into the order in which tiles read them.

use std::ptr::copy_nonoverlapping;

use super::{
    Matrix,
    tile::{ROWS, vectors_of_a_tile},
};
use crate::lanes::{Lanes, MOST_LANES, Real};

/// Packs a matrix whose columns are contiguous: each tile's rows in turn, a column at a time.
#[inline]
pub unsafe fn left<T>(matrix: Matrix<T>, rows: usize, depth: usize, to: *mut T) {
    let whole = rows - rows % ROWS;
    // SAFETY: the caller vouches for the matrix, and for room for its rows in whole tiles.
    unsafe {
        for term in 0..depth {
            let (from, to) =
                (matrix.start.offset(term as isize * matrix.column_step), to.add(term * ROWS));
            for tile in 0..rows / ROWS {
                copy_nonoverlapping(from.add(tile * ROWS), to.add(tile * ROWS * depth), ROWS);
            }
            if whole < rows {
                copy_nonoverlapping(from.add(whole), to.add(whole * depth), rows - whole);
            }
        }
    }
}

/// Packs each tile's columns in turn, a row at a time, and pads the rows to whole vectors with zeros.
pub unsafe fn right<V: Lanes>(
    matrix: Matrix<V::Real>,
    depth: usize,
    columns: usize,
    to: *mut V::Real,
) {
    let panel = vectors_of_a_tile::<V>() * V::COUNT;
    // SAFETY: the caller vouches for the matrix, and for room for its padded copy.
    unsafe {
        V::enabled(
            #[inline(always)]
            || {
                for first in (0..columns).step_by(panel) {
                    let (matrix, columns) = (matrix.shifted(0, first), panel.min(columns - first));
                    let to = to.add(first * depth);
                    match (matrix.column_step, matrix.row_step) {
                        (1, _) => copy::<V>(matrix, depth, columns, to),
                        (_, 1) => transpose::<V>(matrix, depth, columns, to),
                        _ => gather::<V>(matrix, depth, columns, to),
                    }
                }
            },
        );
    }
}

#[inline(always)]
unsafe fn copy<V: Lanes>(matrix: Matrix<V::Real>, depth: usize, columns: usize, to: *mut V::Real) {
    let width = columns.next_multiple_of(V::COUNT);
    for row in 0..depth {
        // SAFETY: no more than `columns` elements of a row are read, and `width` written.
        unsafe {
            let (from, to) = (matrix.shifted(row, 0).start, to.add(row * width));
            for column in (0..vectors_of_a_tile::<V>()).map(|vector| vector * V::COUNT) {
                if column + V::COUNT <= columns {
                    V::load(from.add(column)).store(to.add(column));
                } else if column < columns {
                    V::load_first(from.add(column), columns - column).store(to.add(column));
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn transpose<V: Lanes>(
    matrix: Matrix<V::Real>,
    depth: usize,
    columns: usize,
    to: *mut V::Real,
) {
    let width = columns.next_multiple_of(V::COUNT);
    for column in (0..columns).step_by(V::COUNT) {
        for row in (0..depth).step_by(V::COUNT) {
            let (from, rows, columns) =
                (matrix.shifted(row, column), depth - row, columns - column);
            // SAFETY: the square is cut to the matrix.
            unsafe {
                let to = to.add(row * width + column);
                // A whole square is a call of its own, so that its bounds are constants.
                if rows >= V::COUNT && columns >= V::COUNT {
                    transpose_square::<V>(from, V::COUNT, V::COUNT, to, width);
                } else {
                    transpose_square::<V>(from, rows.min(V::COUNT), columns, to, width);
                }
            }
        }
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant bounds keep the square in registers")]
unsafe fn transpose_square<V: Lanes>(
    matrix: Matrix<V::Real>,
    rows: usize,
    columns: usize,
    to: *mut V::Real,
    width: usize,
) {
    // SAFETY: the caller has cut `rows` and `columns` to the matrix.
    unsafe {
        let mut square = [V::splat(Real::ZERO); MOST_LANES];
        for column in 0..V::COUNT {
            if column < columns {
                square[column] = V::load_first(matrix.shifted(0, column).start, rows);
            }
        }
        V::transpose(&mut square);
        for row in 0..V::COUNT {
            if row < rows {
                square[row].store(to.add(row * width));
            }
        }
    }
}

/// Only a strided vector has no step of 1.
unsafe fn gather<V: Lanes>(
    matrix: Matrix<V::Real>,
    depth: usize,
    columns: usize,
    to: *mut V::Real,
) {
    let width = columns.next_multiple_of(V::COUNT);
    for row in 0..depth {
        for column in 0..width {
            // SAFETY: the padding is written, and not read.
            unsafe {
                *to.add(row * width + column) =
                    if column < columns { *matrix.shifted(row, column).start } else { Real::ZERO };
            }
        }
    }
}
