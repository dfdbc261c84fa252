//! What happens to each head of a query or key before they meet: normalise, scale, rotate.

use fearless_simd::prelude::*;

use super::{
    dot,
    tile::{Block, Tile},
};
use crate::{
    lanes::{Lanes, splat},
    norm::EPSILON,
};

/// Queries or keys as they are compared, with what the backward pass needs.
pub(super) struct Shaping<S: Simd> {
    pub(super) shaped: Tile<S>,
    raw: Tile<S>,
    d_gain: Vec<Lanes<S>>,
    head_width: usize,
    simd: S,
}

impl<S: Simd> Shaping<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, slots: usize, width: usize, head_width: usize) -> Self {
        Self {
            shaped: Tile::new(simd, slots, width),
            raw: Tile::new(simd, slots, width),
            d_gain: vec![splat(simd, 0.0); width],
            head_width,
            simd,
        }
    }

    #[inline(always)]
    pub(super) fn forward(
        &mut self,
        block: &Block,
        matrix: &[f32],
        gain: &[f32],
        rotation: Option<&[f32]>,
    ) {
        self.raw.gather(block, matrix);
        for slot in 0..block.len() {
            for (head, gain) in gain.chunks_exact(self.head_width).enumerate() {
                let columns = head * self.head_width..(head + 1) * self.head_width;
                let raw = self.raw.part(slot, columns.clone());
                let shaped = self.shaped.part_mut(slot, columns);
                let scale = inverse_rms(self.simd, raw);
                for ((shaped, raw), gain) in shaped.iter_mut().zip(raw).zip(gain) {
                    *shaped = *raw * scale * *gain;
                }
                rotate(shaped, rotation, block.position(slot), 1.0);
            }
        }
    }

    /// Turns `gradient` from that of the shaped vectors into that of the raw ones.
    #[inline(always)]
    pub(super) fn backward(
        &mut self,
        block: &Block,
        gain: &[f32],
        rotation: Option<&[f32]>,
        gradient: &mut Tile<S>,
    ) {
        for slot in 0..block.len() {
            for (head, gain) in gain.chunks_exact(self.head_width).enumerate() {
                let columns = head * self.head_width..(head + 1) * self.head_width;
                let raw = self.raw.part(slot, columns.clone());
                let gradient = gradient.part_mut(slot, columns.clone());
                let scale = inverse_rms(self.simd, raw);
                rotate(gradient, rotation, block.position(slot), -1.0);
                let gains = gain.iter().zip(&mut self.d_gain[columns]);
                for ((gradient, raw), (gain, d_gain)) in gradient.iter_mut().zip(raw).zip(gains) {
                    *d_gain = (*raw * scale).mul_add(*gradient, *d_gain);
                    *gradient *= *gain;
                }
                let radial =
                    dot(self.simd, gradient, raw) * scale * scale * (-1.0 / self.head_width as f32);
                for (gradient, raw) in gradient.iter_mut().zip(raw) {
                    *gradient = raw.mul_add(radial, *gradient) * scale;
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn add_gain_gradient(&self, into: &mut [f32]) {
        for (into, lanes) in into.iter_mut().zip(&self.d_gain) {
            *into += lanes.reduce_sum();
        }
    }
}

#[inline(always)]
fn inverse_rms<S: Simd>(simd: S, head: &[Lanes<S>]) -> Lanes<S> {
    splat(simd, 1.0) / dot(simd, head, head).mul_add(1.0 / head.len() as f32, EPSILON).sqrt()
}

/// Turns adjacent pairs by their angle at `position`, forwards (1) or backwards (-1).
#[inline(always)]
fn rotate<S: Simd>(
    head: &mut [Lanes<S>],
    rotation: Option<&[f32]>,
    position: usize,
    direction: f32,
) {
    let Some(rotation) = rotation else { return };
    let angles = rotation[position * head.len()..][..head.len()].as_chunks::<2>().0;
    for (pair, &[cos, sin]) in head.as_chunks_mut::<2>().0.iter_mut().zip(angles) {
        let ([x, y], sin) = (*pair, sin * direction);
        *pair = [x.mul_sub(cos, y * sin), y.mul_add(cos, x * sin)];
    }
}
