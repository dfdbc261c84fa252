//! Where a product is written.

use std::{marker::PhantomData, ops::Range, slice};

use super::{Left, Right, spans};

/// A block of a matrix, whose rows are `stride` apart. It owns only its own columns of each row,
/// so that threads can write to blocks that lie side by side, which slices cannot express.
pub(crate) struct Out<'a> {
    pub(super) first: *mut f32,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) stride: usize,
    values: PhantomData<&'a mut [f32]>,
}

// SAFETY: it is an exclusive borrow of numbers.
unsafe impl Send for Out<'_> {}

impl<'a> Out<'a> {
    pub(crate) fn matrix(values: &'a mut [f32], columns: usize) -> Self {
        assert_eq!(values.len() % columns, 0);
        Self::block(values, columns, values.len() / columns, columns)
    }

    /// The top left corner of a matrix whose rows are `stride` apart.
    pub(crate) fn block(values: &'a mut [f32], stride: usize, rows: usize, columns: usize) -> Self {
        assert!(columns <= stride && (rows == 0 || (rows - 1) * stride + columns <= values.len()));
        Self { first: values.as_mut_ptr(), rows, columns, stride, values: PhantomData }
    }

    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    pub(crate) fn only_columns(&mut self, columns: Range<usize>) -> Out<'_> {
        assert!(columns.start <= columns.end && columns.end <= self.columns);
        Out { first: self.first.wrapping_add(columns.start), columns: columns.len(), ..*self }
    }

    /// Blocks of `width` columns, side by side.
    pub(crate) fn split_columns(self, width: usize) -> impl Iterator<Item = Self> {
        spans(0..self.columns, width).map(move |columns| Self {
            first: self.first.wrapping_add(columns.start),
            columns: columns.len(),
            ..self
        })
    }

    #[inline(always)]
    pub(crate) fn row(&mut self, row: usize) -> &mut [f32] {
        assert!(row < self.rows);
        // SAFETY: `block` checked the last row, and no part reaches further.
        unsafe { slice::from_raw_parts_mut(self.first.add(row * self.stride), self.columns) }
    }

    pub(crate) fn as_left(&self) -> Left<'_> {
        // SAFETY: these are its own numbers, and the borrow keeps them from being written.
        unsafe { Left::at(self.first, self.stride, self.rows, self.columns) }
    }

    /// It must be a whole number of panels wide.
    pub(crate) fn as_right(&self) -> Right<'_> {
        // SAFETY: these are its own numbers, and the borrow keeps them from being written.
        unsafe { Right::at(self.first, self.stride, self.rows, self.columns) }
    }
}
