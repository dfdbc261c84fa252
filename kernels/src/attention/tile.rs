//! Sixteen groups side by side, one in each lane.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Slots;
use crate::lanes::{LANES, Lanes, accumulate, load, splat, store, transpose};

/// The slots that any of sixteen groups fills. Those that all of them pad cost nothing.
pub(super) struct Block(Vec<FilledSlot>);

struct FilledSlot {
    position: usize,
    rows: [Option<u32>; LANES],
    presence: [f32; LANES],
}

impl Block {
    pub(super) fn new(slots: &Slots, first_group: usize) -> Self {
        let filled = (0..slots.per_group).filter_map(|position| {
            let rows: [_; LANES] = std::array::from_fn(|lane| {
                *slots.rows.get((first_group + lane) * slots.per_group + position)?
            });
            let presence = rows.map(|row| f32::from(row.is_some()));
            rows.iter().any(Option::is_some).then_some(FilledSlot { position, rows, presence })
        });
        Self(filled.collect())
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub(super) fn position(&self, slot: usize) -> usize {
        self.0[slot].position
    }

    /// 1 in the lanes whose group fills the slot, and 0 in the others.
    #[inline(always)]
    pub(super) fn presence<S: Simd>(&self, simd: S, slot: usize) -> Lanes<S> {
        load(simd, &self.0[slot].presence)
    }
}

/// A vector for each column of each slot of a [`Block`].
pub(super) struct Tile<S: Simd> {
    simd: S,
    width: usize,
    vectors: Vec<Lanes<S>>,
}

impl<S: Simd> Tile<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, slots: usize, width: usize) -> Self {
        Self { simd, width, vectors: vec![splat(simd, 0.0); slots * width] }
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.vectors.fill(splat(self.simd, 0.0));
    }

    #[inline(always)]
    pub(super) fn part(&self, slot: usize, columns: Range<usize>) -> &[Lanes<S>] {
        &self.vectors[slot * self.width + columns.start..][..columns.len()]
    }

    #[inline(always)]
    pub(super) fn part_mut(&mut self, slot: usize, columns: Range<usize>) -> &mut [Lanes<S>] {
        &mut self.vectors[slot * self.width + columns.start..][..columns.len()]
    }

    /// Reads the block's rows of `matrix`, with zeros for padding.
    #[inline(always)]
    pub(super) fn gather(&mut self, block: &Block, matrix: &[f32]) {
        let (simd, width) = (self.simd, self.width);
        for (slot, vectors) in block.0.iter().zip(self.vectors.chunks_exact_mut(width)) {
            for (index, vectors) in vectors.chunks_mut(LANES).enumerate() {
                let mut square = [splat(simd, 0.0); LANES];
                for (lanes, row) in square.iter_mut().zip(slot.rows) {
                    if let Some(row) = row {
                        *lanes = load(simd, &matrix[row as usize * width + index * LANES..]);
                    }
                }
                let square = transpose(square);
                match vectors.first_chunk_mut() {
                    Some(all) => *all = square,
                    None => vectors.copy_from_slice(&square[..vectors.len()]),
                }
            }
        }
    }

    /// Writes the block's rows of `matrix`, or adds to them.
    #[inline(always)]
    pub(super) fn scatter<const ADD: bool>(&self, block: &Block, matrix: &mut [f32]) {
        let width = self.width;
        for (slot, vectors) in block.0.iter().zip(self.vectors.chunks_exact(width)) {
            for (index, vectors) in vectors.chunks(LANES).enumerate() {
                let mut square = [splat(self.simd, 0.0); LANES];
                match vectors.first_chunk() {
                    Some(all) => square = *all,
                    None => square[..vectors.len()].copy_from_slice(vectors),
                }
                for (lanes, row) in transpose(square).into_iter().zip(slot.rows) {
                    let Some(row) = row else { continue };
                    let into = &mut matrix[row as usize * width + index * LANES..][..vectors.len()];
                    if ADD { accumulate(lanes, into) } else { store(lanes, into) }
                }
            }
        }
    }
}
