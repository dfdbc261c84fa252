//! The two sides of a product. Each checks its bounds once, when it is made.

use std::{marker::PhantomData, ops::Range};

use fearless_simd::prelude::*;

use crate::{
    Buffer,
    instructions::vectorised,
    lanes::{LANES, Register, load},
    transpose::for_each_square,
};

/// Longer rows than this fall on too few of a cache's sets to be read in place.
const WIDEST_IN_PLACE: usize = 64;

/// The factor whose numbers are broadcast one at a time, so any layout will do.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    first: *const f32,
    values: PhantomData<&'a [f32]>,
    pub(super) rows: usize,
    pub(super) depth: usize,
    row_stride: usize,
    depth_stride: usize,
}

// SAFETY: it is a shared borrow of numbers.
unsafe impl Sync for Left<'_> {}

impl<'a> Left<'a> {
    pub(crate) fn matrix(values: &'a [f32], columns: usize) -> Self {
        assert_eq!(values.len() % columns, 0);
        Self::block(values, columns, values.len() / columns, columns)
    }

    /// The top left corner of a matrix whose rows are `stride` apart.
    pub(crate) fn block(values: &'a [f32], stride: usize, rows: usize, columns: usize) -> Self {
        assert!(rows == 0 || (rows - 1) * stride + columns <= values.len());
        // SAFETY: the last row ends within the slice.
        unsafe { Self::at(values.as_ptr(), stride, rows, columns) }
    }

    /// # Safety
    /// The block must be readable, and stay unchanged, for `'a`.
    pub(super) unsafe fn at(first: *const f32, stride: usize, rows: usize, depth: usize) -> Self {
        Self { first, values: PhantomData, rows, depth, row_stride: stride, depth_stride: 1 }
    }

    pub(crate) fn rows(self) -> usize {
        self.rows
    }

    pub(crate) fn transposed(self) -> Self {
        let Self { rows, depth, row_stride, depth_stride, .. } = self;
        Self {
            rows: depth,
            depth: rows,
            row_stride: depth_stride,
            depth_stride: row_stride,
            ..self
        }
    }

    /// One of its two strides is 1. This says that it is not the depth's.
    #[inline(always)]
    pub(super) fn is_transposed(self) -> bool {
        self.depth_stride != 1
    }

    #[inline(always)]
    pub(super) fn by_rows(self) -> Self {
        assert!(self.depth_stride == 1);
        Self { depth_stride: 1, ..self }
    }

    #[inline(always)]
    pub(super) fn by_columns(self) -> Self {
        assert!(self.row_stride == 1);
        Self { row_stride: 1, ..self }
    }

    pub(crate) fn only_rows(self, rows: Range<usize>) -> Self {
        assert!(rows.end <= self.rows);
        let first = self.first.wrapping_add(rows.start * self.row_stride);
        Self { first, rows: rows.len(), ..self }
    }

    pub(super) fn only_inner(self, inner: Range<usize>) -> Self {
        self.transposed().only_rows(inner).transposed()
    }

    /// # Safety
    /// `row` and `inner` must be within the rows and the depth.
    #[inline(always)]
    pub(super) unsafe fn get(self, row: usize, inner: usize) -> f32 {
        // SAFETY: `block` checked the last place, and no part or transposition reaches further.
        unsafe { *self.first.add(row * self.row_stride + inner * self.depth_stride) }
    }
}

/// The factor that is read a panel of [`LANES`] columns at a time. The last panel is whole too.
#[derive(Clone, Copy)]
pub(crate) struct Right<'a> {
    first: *const f32,
    values: PhantomData<&'a [f32]>,
    pub(super) depth: usize,
    pub(super) columns: usize,
    depth_stride: usize,
    panel_stride: usize,
}

impl<'a> Right<'a> {
    /// A block whose rows are `stride` apart, and a whole number of panels wide.
    ///
    /// # Safety
    /// It must be readable, and stay unchanged, for `'a`.
    pub(super) unsafe fn at(
        first: *const f32,
        stride: usize,
        depth: usize,
        columns: usize,
    ) -> Self {
        assert!(columns.is_multiple_of(LANES));
        let (depth_stride, panel_stride) = (stride, LANES);
        Self { first, values: PhantomData, depth, columns, depth_stride, panel_stride }
    }

    /// A matrix in place if it can be read quickly there, or else packed into `room`.
    pub(crate) fn matrix(values: &'a [f32], columns: usize, room: &'a mut Buffer) -> Self {
        assert_eq!(values.len() % columns, 0);
        let depth = values.len() / columns;
        if columns.is_multiple_of(LANES) && columns <= WIDEST_IN_PLACE {
            // SAFETY: the block is the whole slice.
            return unsafe { Self::at(values.as_ptr(), columns, depth, columns) };
        }
        let panels = room.sized(depth * columns.next_multiple_of(LANES));
        vectorised!(simd => {
            let panels = panels.as_chunks_mut::<LANES>().0;
            for (inner, row) in values.chunks_exact(columns).enumerate() {
                let (whole, rest) = row.as_chunks();
                for (panel, lanes) in whole.iter().enumerate() {
                    panels[panel * depth + inner] = *lanes;
                }
                if !rest.is_empty() {
                    panels[whole.len() * depth + inner] = load(simd, rest).to_array();
                }
            }
        });
        Self::panels(panels, depth, columns)
    }

    /// The transpose of a matrix whose rows are `depth` long, packed into `room`.
    pub(crate) fn transposed(values: &[f32], depth: usize, room: &'a mut Buffer) -> Self {
        assert_eq!(values.len() % depth, 0);
        let columns = values.len() / depth;
        let panels = room.sized(depth * columns.next_multiple_of(LANES));
        vectorised!(simd => pack_transposed(simd, values, depth, panels));
        Self::panels(panels, depth, columns)
    }

    /// Some of the columns, from the start of a panel.
    pub(crate) fn only_columns(self, columns: Range<usize>) -> Self {
        assert!(columns.start.is_multiple_of(LANES) && columns.end <= self.columns);
        let first = self.first.wrapping_add(self.place(0, columns.start / LANES));
        Self { first, columns: columns.len(), ..self }
    }

    pub(crate) fn only_rows(self, rows: Range<usize>) -> Self {
        assert!(rows.end <= self.depth);
        Self {
            first: self.first.wrapping_add(self.place(rows.start, 0)),
            depth: rows.len(),
            ..self
        }
    }

    /// With the zeros that make its last panel whole.
    pub(crate) fn padded(self) -> Self {
        Self { columns: self.columns.next_multiple_of(LANES), ..self }
    }

    /// A factor as [`Self::transposed`] left it in its room.
    pub(crate) fn panels(values: &'a [f32], depth: usize, columns: usize) -> Self {
        assert_eq!(values.len(), depth * columns.next_multiple_of(LANES));
        let (first, depth_stride, panel_stride) = (values.as_ptr(), LANES, depth * LANES);
        Self { first, values: PhantomData, depth, columns, depth_stride, panel_stride }
    }

    #[inline(always)]
    fn place(self, inner: usize, panel: usize) -> usize {
        inner * self.depth_stride + panel * self.panel_stride
    }

    /// # Safety
    /// `inner` and `panel` must be within the depth and the panels.
    #[inline(always)]
    pub(super) unsafe fn lanes(self, inner: usize, panel: usize) -> &'a [f32; LANES] {
        // SAFETY: every constructor saw the last panel's last row fit, and no part reaches further.
        unsafe { &*self.first.add(self.place(inner, panel)).cast() }
    }
}

#[inline(always)]
fn pack_transposed<S: Simd>(simd: S, values: &[f32], depth: usize, panels: &mut [f32]) {
    let (side, is_whole) = (Register::<S>::LEN, values.len() == panels.len());
    let zeros = vec![0.0; if is_whole { 0 } else { depth }];
    for column in (0..panels.len() / depth).step_by(side) {
        let panel = &mut panels[column / LANES * depth * LANES..][..depth * LANES];
        let panel = panel.as_chunks_mut::<LANES>().0;
        let row = |lane| values.get((column + lane) * depth..(column + lane + 1) * depth);
        for_each_square(
            simd,
            depth,
            |lane| row(lane).unwrap_or(&zeros),
            #[inline(always)]
            |first, square| {
                for (lanes, register) in panel[first..].iter_mut().zip(&square[..side]) {
                    register.store_slice(&mut lanes[column % LANES..][..side]);
                }
            },
        );
    }
}
