use crate::encode::{Codec, Column, Slot};

/// Some of the rows of a set of columns, and the chance that acts on them.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub codecs: &'a [Codec],
    pub columns: &'a [Column],
    pub rows: &'a [usize],
    /// Only in training. It salts the hashes, drops labels and shows labels apart from their groups.
    pub step_seed: Option<u64>,
    /// Only in training and validation.
    pub mask_seed: Option<u64>,
}

impl Batch<'_> {
    /// The batch's slots of a field, each with its place in the column.
    pub(super) fn slots(&self, field: usize) -> Vec<(usize, Slot)> {
        let column = &self.columns[field];
        let per_row = column.slots_per_row;
        let places = self.rows.iter().flat_map(|row| row * per_row..(row + 1) * per_row);
        places.map(|place| (place, column.slot(place, self.mask_seed))).collect()
    }
}
