//! Which groups attend side by side, one in each lane.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Slots;
use crate::lanes::{LANES, Register};

/// The row that each lane reads or writes, if any.
pub(super) type LaneRows = [Option<u32>; LANES];

/// The groups that have a query. Those of like size are neighbours, so that few lanes idle.
pub(super) fn busy_groups(among: Range<usize>, queries: &Slots, keys: &Slots) -> Vec<u32> {
    let count = |slots: &Slots, group| slots.group(group).iter().flatten().count();
    let sizes = (among.start as u32..among.end as u32)
        .map(|group| (count(keys, group), count(queries, group), group));
    let mut sizes = Vec::from_iter(sizes.filter(|&(_, queries, _)| queries > 0));
    sizes.sort();
    sizes.into_iter().map(|(_, _, group)| group).collect()
}

/// The queries or the keys of a register's worth of groups, with the padding squeezed out: a lane's
/// tokens fill the first of the block's slots.
#[derive(Default)]
pub(super) struct Block {
    pub(super) rows: Vec<LaneRows>,
    /// Where each token stood in its group.
    pub(super) positions: Vec<LaneRows>,
    /// For each slot, all bits set in the lanes whose group fills it.
    presence: Vec<[i32; LANES]>,
}

impl Block {
    pub(super) fn fill(&mut self, slots: &Slots, groups: &[u32]) {
        self.rows.clear();
        self.positions.clear();
        self.presence.clear();
        for (lane, &group) in groups.iter().enumerate() {
            let tokens = (0..).zip(slots.group(group)).filter(|(_, row)| row.is_some());
            for (slot, (position, &row)) in tokens.enumerate() {
                if slot == self.rows.len() {
                    self.rows.push([None; LANES]);
                    self.positions.push([None; LANES]);
                    self.presence.push([0; LANES]);
                }
                (self.rows[slot][lane], self.positions[slot][lane]) = (row, Some(position));
                self.presence[slot][lane] = -1;
            }
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The lanes whose group fills `slot`.
    #[inline(always)]
    pub(super) fn fills<S: Simd>(&self, simd: S, slot: usize) -> S::mask32s {
        S::mask32s::from_slice(simd, &self.presence[slot][..Register::<S>::LEN])
    }
}
