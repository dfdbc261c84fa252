//! Matrix products, by the `gemm` crate. This file holds the crate's only unsafe block.

use crate::{
    Buffer,
    lanes::{LANES, load, splat, store, transpose, vectorised},
};

/// A row-major matrix, or its transpose.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> View<'a> {
    pub(crate) fn new(values: &'a [f32], columns: usize) -> Self {
        assert_eq!(values.len() % columns, 0);
        Self {
            values,
            rows: values.len() / columns,
            columns,
            row_stride: columns,
            column_stride: 1,
        }
    }

    pub(crate) fn transposed(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }
}

/// Writes the transpose of `matrix` into `buffer`, for a factor that several products will use:
/// given a transposed view, each of them would rearrange it again, a number at a time.
pub(crate) fn transpose_into<'a>(
    buffer: &'a mut Buffer,
    matrix: &[f32],
    columns: usize,
) -> View<'a> {
    let rows = matrix.len() / columns;
    *buffer = std::mem::take(buffer).resized(matrix.len());
    let out = &mut **buffer;
    vectorised!(simd => {
        for top in (0..rows).step_by(LANES) {
            let height = LANES.min(rows - top);
            for left in (0..columns).step_by(LANES) {
                let mut square = [splat(simd, 0.0); LANES];
                for (lanes, row) in square.iter_mut().zip(top..rows) {
                    *lanes = load(simd, &matrix[row * columns + left..]);
                }
                for (lanes, column) in transpose(square).into_iter().zip(left..columns) {
                    store(lanes, &mut out[column * rows + top..][..height]);
                }
            }
        }
    });
    View::new(out, rows)
}

/// `out = left × right`
pub(crate) fn set_product(out: &mut [f32], left: View, right: View) {
    product(out, left, right, false);
}

/// `out += left × right`
pub(crate) fn add_product(out: &mut [f32], left: View, right: View) {
    product(out, left, right, true);
}

fn product(out: &mut [f32], left: View, right: View, keep: bool) {
    assert_eq!(left.columns, right.rows);
    assert_eq!(out.len(), left.rows * right.columns);
    // SAFETY: a view's shape and strides cover exactly its slice, by construction, and the
    // assertions tie them to each other and to `out`, which as a unique borrow overlaps neither.
    unsafe {
        gemm::gemm(
            left.rows,
            right.columns,
            left.columns,
            out.as_mut_ptr(),
            1,
            right.columns as isize,
            keep,
            left.values.as_ptr(),
            left.column_stride as isize,
            left.row_stride as isize,
            right.values.as_ptr(),
            right.column_stride as isize,
            right.row_stride as isize,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
