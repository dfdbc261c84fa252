//! What happens to each head of a query or key before they meet: normalise, scale, rotate.

use fearless_simd::prelude::*;

use super::{
    Attention, Slots,
    block::{Block, LaneRows},
    tile::{Rows, Tile},
};
use crate::{
    instructions::outlined,
    lanes::{LANES, Register, Vector},
    norm::EPSILON,
};

/// Queries or keys as they are compared, with what the backward pass needs.
pub(super) struct Shaping<'a, S: Simd> {
    pub(super) block: Block,
    pub(super) shaped: Tile<S>,
    raw: Tile<S>,
    /// The inverse root mean square of each head.
    scales: Tile<S>,
    angles: Tile<S>,
    /// The positions that `angles` are for. Unless lists are ragged, every block has the same.
    angles_of: Vec<LaneRows>,
    d_gain: Tile<S>,
    slots: &'a Slots,
    gain: &'a [f32],
    rotation: Option<&'a [f32]>,
    head_width: usize,
    simd: S,
}

impl<'a, S: Simd> Shaping<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, slots: &'a Slots, gain: &'a [f32], of: Attention<'a>) -> Self {
        let Attention { head_width, rotation, .. } = of;
        Self {
            block: Block::default(),
            shaped: Tile::new(simd, slots.per_group, gain.len()),
            raw: Tile::new(simd, slots.per_group, gain.len()),
            scales: Tile::new(simd, slots.per_group, gain.len() / head_width),
            angles: Tile::new(simd, slots.per_group, head_width),
            angles_of: Vec::new(),
            d_gain: Tile::new(simd, 1, gain.len()),
            slots,
            gain,
            rotation,
            head_width,
            simd,
        }
    }

    /// Shapes the tokens of `groups`. Lanes that have none hold zeros.
    #[inline(always)]
    pub(super) fn forward(&mut self, groups: &[u32], matrix: &[f32]) {
        outlined!(self.simd => {
                let (simd, head_width, width) = (self.simd, self.head_width, self.gain.len());
                let zero = Register::<S>::splat(simd, 0.0);
                self.block.fill(self.slots, groups);
                self.raw.gather(&self.block.rows, matrix);
                if let Some(rotation) = self.rotation && self.angles_of != self.block.positions {
                    self.angles.gather(&self.block.positions, rotation);
                    self.angles_of.clone_from(&self.block.positions);
                }
                // In a loop of their own, so that one head's division and root overlap the next's.
                for slot in 0..self.block.len() {
                    let heads = self.raw.part(slot, 0..width).chunks_exact(head_width);
                    for (scale, raw) in
                        self.scales.part_mut(slot, 0..width / head_width).iter_mut().zip(heads)
                    {
                        let mut squares = zero;
                        for &[x, y] in raw.as_chunks().0 {
                            squares = y.fma(y, x.fma(x, squares));
                        }
                        *scale = squares.fma(1.0 / head_width as f32, EPSILON).sqrt().recip();
                    }
                }
                for slot in 0..self.block.len() {
                    let present = self.block.fills(simd, slot);
                    let angles = self.angles.part(slot, 0..head_width).as_chunks().0;
                    for (head, &scale) in self.scales.part(slot, 0..width / head_width).iter().enumerate() {
                        let columns = head * head_width..(head + 1) * head_width;
                        let raw = self.raw.part(slot, columns.clone()).as_chunks().0;
                        let gain = self.gain[columns.clone()].as_chunks().0;
                        let shaped = self.shaped.part_mut(slot, columns).as_chunks_mut().0;
                        for (((shaped, &[x, y]), &[x_gain, y_gain]), &[cos, sin]) in
                            shaped.iter_mut().zip(raw).zip(gain).zip(angles)
                        {
                            let mut pair = [x * scale * x_gain, y * scale * y_gain];
                            if self.rotation.is_some() {
                                pair = rotated::<S>(pair, cos, sin);
                            }
                            *shaped = [present.select(pair[0], zero), present.select(pair[1], zero)];
                        }
                    }
                }
        });
    }

    /// Turns `gradient` from that of the shaped vectors into that of the raw ones, and writes each
    /// group's share of the gain's gradient to its row of `shares`.
    #[inline(always)]
    pub(super) fn backward(&mut self, groups: &[u32], gradient: &mut Tile<S>, shares: &mut Rows) {
        outlined!(self.simd => {
                let (simd, head_width, width) = (self.simd, self.head_width, self.gain.len());
                let zero = Register::<S>::splat(simd, 0.0);
                self.d_gain.part_mut(0, 0..width).fill(zero);
                for slot in 0..self.block.len() {
                    let present = self.block.fills(simd, slot);
                    let angles = self.angles.part(slot, 0..head_width).as_chunks().0;
                    for (head, &scale) in self.scales.part(slot, 0..width / head_width).iter().enumerate() {
                        let columns = head * head_width..(head + 1) * head_width;
                        let raw = self.raw.part(slot, columns.clone()).as_chunks::<2>().0;
                        let gain = self.gain[columns.clone()].as_chunks::<2>().0;
                        let d_gain = self.d_gain.part_mut(0, columns.clone()).as_chunks_mut::<2>().0;
                        let gradient = gradient.part_mut(slot, columns).as_chunks_mut().0;
                        let mut radial = zero;
                        for ((((pair, raw), gain), d_gain), &[cos, sin]) in
                            gradient.iter_mut().zip(raw).zip(gain).zip(d_gain).zip(angles)
                        {
                            let turned = match self.rotation {
                                Some(_) => rotated::<S>(*pair, cos, -sin),
                                None => *pair,
                            };
                            for side in 0..2 {
                                let slope = present.select(turned[side], zero);
                                d_gain[side] = (raw[side] * scale).fma(slope, d_gain[side]);
                                pair[side] = slope * gain[side];
                                radial = pair[side].fma(raw[side], radial);
                            }
                        }
                        let radial = radial * scale * scale * (-1.0 / head_width as f32);
                        for (pair, raw) in gradient.iter_mut().zip(raw) {
                            for side in 0..2 {
                                pair[side] = raw[side].fma(radial, pair[side]) * scale;
                            }
                        }
                    }
                }
                let mut rows = [None; LANES];
                rows.iter_mut().zip(groups).for_each(|(row, &group)| *row = Some(group));
                self.d_gain.scatter::<false>(&[rows], shares);
        });
    }
}

#[inline(always)]
fn rotated<S: Simd>(
    [x, y]: [Register<S>; 2],
    cos: Register<S>,
    sin: Register<S>,
) -> [Register<S>; 2] {
    [x.fma(cos, -(y * sin)), y.fma(cos, x * sin)]
}
