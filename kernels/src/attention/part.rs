//! How the groups are shared out among threads.

use std::ops::Range;

use super::Slots;
use crate::{
    lanes::LANES,
    product::spans,
    threads::{parts_for, share},
};

/// Some of the groups, and the rows that only they fill.
pub(super) struct Part {
    pub(super) groups: Range<usize>,
    pub(super) query_rows: Range<usize>,
    pub(super) key_rows: Range<usize>,
}

/// Parts whose rows follow each other, up to the given heights. Rows that are not in the order of
/// their slots cannot be shared out in runs, and make one part.
pub(super) fn split(sides: [&Slots; 2], heights: [usize; 2], work: usize) -> Vec<Part> {
    let (groups, parts) = (sides[0].groups(), parts_for(work));
    let is_in_order = |slots: &Slots| slots.rows.iter().flatten().is_sorted_by(|a, b| a < b);
    let parts = if parts > 1 && sides.into_iter().all(is_in_order) { parts } else { 1 };
    let first_row = |side: usize, group: usize| {
        let later = sides[side].rows.get(group * sides[side].per_group..).unwrap_or_default();
        match (group, later.iter().flatten().next()) {
            (0, _) => 0,
            (_, Some(&row)) if group < groups => row as usize,
            _ => heights[side],
        }
    };
    Vec::from_iter(spans(0..groups.max(1), share(groups, parts, LANES)).map(|groups| {
        let [query_rows, key_rows] =
            [0, 1].map(|side| first_row(side, groups.start)..first_row(side, groups.end));
        Part { groups, query_rows, key_rows }
    }))
}
