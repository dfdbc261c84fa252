//! How the wide middle is kept: one strip of columns after another, so that both passes stream
//! through it.

use std::ops::Range;

use crate::{
    instructions::vectorised,
    lanes::LANES,
    product::{spans, widest_strip},
};

/// How many columns of the middle are made and activated at a time: as many as a tile wants.
pub(super) fn strip_width() -> usize {
    vectorised!(simd => widest_strip(simd))
}

/// Whole strips, and then single panels. The columns must start where a strip does.
pub(super) fn strips(columns: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let rest = columns.end - columns.len() % strip_width();
    spans(columns.start..rest, strip_width()).chain(spans(rest..columns.end, LANES))
}

/// With its last panel made whole.
pub(super) fn padded(columns: Range<usize>) -> Range<usize> {
    columns.start..columns.end.next_multiple_of(LANES)
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    height: usize,
    hidden: usize,
}

impl Layout {
    pub(super) fn new(height: usize, hidden: usize) -> Self {
        Self { height, hidden }
    }

    pub(super) fn len(self) -> usize {
        self.height * padded(0..self.hidden).len()
    }

    /// Where some rows of a strip lie.
    pub(super) fn block(self, rows: &Range<usize>, strip: Range<usize>) -> Range<usize> {
        let strip = padded(strip);
        let start = strip.start * self.height + rows.start * strip.len();
        start..start + rows.len() * strip.len()
    }

    /// For each `taken` rows, their part of every strip.
    pub(super) fn split_rows(
        self,
        mut middle: &mut [f32],
        taken: usize,
    ) -> impl Iterator<Item = Vec<&mut [f32]>> {
        let mut strips = Vec::from_iter(strips(0..self.hidden).map(|strip| {
            let width = padded(strip).len();
            let whole = middle.split_off_mut(..self.height * width).expect("it has every strip");
            whole.chunks_mut(taken * width)
        }));
        std::iter::from_fn(move || strips.iter_mut().map(Iterator::next).collect())
    }
}
