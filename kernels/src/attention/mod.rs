//! Attention over many short sequences, with query/key normalisation and rotary positions.
//!
//! Sequences and heads are too short to fill a vector, so each lane takes a different sequence:
//! sixteen groups are transposed into a [`Tile`] and attend side by side. The backward pass
//! recomputes the weights instead of storing them.

mod head;
mod tile;

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;

use self::{
    head::Shaping,
    tile::{Block, Tile},
};
use crate::lanes::{LANES, Lanes, exp2, splat, vectorised};

/// Where the tokens of equally long groups lie in a matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slots {
    /// How many slots each group has. A slot's place in its group is its rotary position.
    pub per_group: usize,
    /// The row of every slot, group after group; `None` for padding.
    pub rows: Vec<Option<u32>>,
}

impl Slots {
    /// How many groups there are.
    pub fn groups(&self) -> usize {
        self.rows.len() / self.per_group
    }
}

/// One of something for queries, keys and values.
#[derive(Clone, Copy)]
pub struct Operands<T> {
    /// The queries.
    pub queries: T,
    /// The keys.
    pub keys: T,
    /// The values, which lie in the same rows as the keys.
    pub values: T,
}

/// Who attends to whom, and how queries and keys are shaped first.
#[derive(Clone, Copy)]
pub struct Attention<'a> {
    /// The queries of each group.
    pub queries: &'a Slots,
    /// The keys of each group. A query with none gets zeros.
    pub keys: &'a Slots,
    /// How wide a head is; even.
    pub head_width: usize,
    /// What each column of the normalised queries is multiplied by, the score's scale included.
    pub query_gain: &'a [f32],
    /// What each column of the normalised keys is multiplied by.
    pub key_gain: &'a [f32],
    /// For each position, a head's width of (cosine, sine) pairs; `None` turns nothing.
    pub rotation: Option<&'a [f32]>,
}

/// The tiles of sixteen groups, ready to attend.
struct Workspace<S: Simd> {
    queries: Shaping<S>,
    keys: Shaping<S>,
    values: Tile<S>,
    /// One query's weight on each key.
    weights: Vec<Lanes<S>>,
}

impl Attention<'_> {
    /// Sets each query's row of `out` to the weighted sum of its group's values.
    pub fn forward(self, inputs: Operands<&[f32]>, out: &mut [f32]) {
        vectorised!(simd => self.forward_with(simd, inputs, out));
    }

    /// Adds the gradients of the inputs, and of the query gain and key gain.
    pub fn backward(
        self,
        inputs: Operands<&[f32]>,
        d_out: &[f32],
        d_inputs: Operands<&mut [f32]>,
        d_gains: [&mut [f32]; 2],
    ) {
        vectorised!(simd => self.backward_with(simd, inputs, d_out, d_inputs, d_gains));
    }

    #[inline(always)]
    fn forward_with<S: Simd>(self, simd: S, inputs: Operands<&[f32]>, out: &mut [f32]) {
        let width = self.query_gain.len();
        let mut work = Workspace::new(simd, self);
        let mut mixed = Tile::new(simd, self.queries.per_group, width);
        for first in (0..self.queries.groups()).step_by(LANES) {
            let (queries, keys) = work.load(self, first, inputs);
            mixed.clear();
            for head in 0..width / self.head_width {
                let columns = head * self.head_width..(head + 1) * self.head_width;
                for query in 0..queries.len() {
                    work.weigh(simd, query, &keys, columns.clone());
                    let mixed = mixed.part_mut(query, columns.clone());
                    for key in 0..keys.len() {
                        add_scaled(
                            mixed,
                            work.values.part(key, columns.clone()),
                            work.weights[key],
                        );
                    }
                }
            }
            mixed.scatter::<false>(&queries, out);
        }
    }

    #[inline(always)]
    fn backward_with<S: Simd>(
        self,
        simd: S,
        inputs: Operands<&[f32]>,
        d_out: &[f32],
        d_inputs: Operands<&mut [f32]>,
        [d_query_gain, d_key_gain]: [&mut [f32]; 2],
    ) {
        let width = self.query_gain.len();
        let mut work = Workspace::new(simd, self);
        let mut d_mixed = Tile::new(simd, self.queries.per_group, width);
        let mut d_queries = Tile::new(simd, self.queries.per_group, width);
        let mut d_keys = Tile::new(simd, self.keys.per_group, width);
        let mut d_values = Tile::new(simd, self.keys.per_group, width);
        let mut d_weights = work.weights.clone();
        for first in (0..self.queries.groups()).step_by(LANES) {
            let (queries, keys) = work.load(self, first, inputs);
            d_mixed.gather(&queries, d_out);
            for tile in [&mut d_queries, &mut d_keys, &mut d_values] {
                tile.clear();
            }
            for head in 0..width / self.head_width {
                let columns = head * self.head_width..(head + 1) * self.head_width;
                for query in 0..queries.len() {
                    work.weigh(simd, query, &keys, columns.clone());
                    let d_mixed = d_mixed.part(query, columns.clone());
                    let mut expected = splat(simd, 0.0);
                    for (key, d_weight) in d_weights[..keys.len()].iter_mut().enumerate() {
                        *d_weight = dot(simd, d_mixed, work.values.part(key, columns.clone()));
                        expected = d_weight.mul_add(work.weights[key], expected);
                    }
                    let shaped_query = work.queries.shaped.part(query, columns.clone());
                    let d_query = d_queries.part_mut(query, columns.clone());
                    for (key, &d_weight) in d_weights[..keys.len()].iter().enumerate() {
                        let weight = work.weights[key];
                        let d_score = weight * (d_weight - expected);
                        add_scaled(d_query, work.keys.shaped.part(key, columns.clone()), d_score);
                        add_scaled(d_keys.part_mut(key, columns.clone()), shaped_query, d_score);
                        add_scaled(d_values.part_mut(key, columns.clone()), d_mixed, weight);
                    }
                }
            }
            work.queries.backward(&queries, self.query_gain, self.rotation, &mut d_queries);
            work.keys.backward(&keys, self.key_gain, self.rotation, &mut d_keys);
            d_queries.scatter::<true>(&queries, d_inputs.queries);
            d_keys.scatter::<true>(&keys, d_inputs.keys);
            d_values.scatter::<true>(&keys, d_inputs.values);
        }
        work.queries.add_gain_gradient(d_query_gain);
        work.keys.add_gain_gradient(d_key_gain);
    }
}

impl<S: Simd> Workspace<S> {
    #[inline(always)]
    fn new(simd: S, attention: Attention) -> Self {
        let (width, keys) = (attention.query_gain.len(), attention.keys.per_group);
        Self {
            queries: Shaping::new(simd, attention.queries.per_group, width, attention.head_width),
            keys: Shaping::new(simd, keys, width, attention.head_width),
            values: Tile::new(simd, keys, width),
            weights: vec![splat(simd, 0.0); keys],
        }
    }

    /// Fills the tiles with the groups from `first` on, and returns their queries and keys.
    #[inline(always)]
    fn load(
        &mut self,
        attention: Attention,
        first: usize,
        inputs: Operands<&[f32]>,
    ) -> (Block, Block) {
        let (queries, keys) =
            (Block::new(attention.queries, first), Block::new(attention.keys, first));
        self.queries.forward(&queries, inputs.queries, attention.query_gain, attention.rotation);
        self.keys.forward(&keys, inputs.keys, attention.key_gain, attention.rotation);
        self.values.gather(&keys, inputs.values);
        (queries, keys)
    }

    /// Sets `weights` to the softmax of one head of one query over the keys that are present.
    #[inline(always)]
    fn weigh(&mut self, simd: S, query: usize, keys: &Block, columns: std::ops::Range<usize>) {
        let query = self.queries.shaped.part(query, columns.clone());
        let weights = &mut self.weights[..keys.len()];
        let mut highest = splat(simd, f32::MIN);
        for (key, weight) in weights.iter_mut().enumerate() {
            let score = dot(simd, query, self.keys.shaped.part(key, columns.clone()));
            *weight = (keys.presence(simd, key) - 1.0).mul_add(1e30, score * LOG2_E);
            highest = highest.max(*weight);
        }
        let mut total = splat(simd, 0.0);
        for (key, weight) in weights.iter_mut().enumerate() {
            *weight = exp2(*weight - highest) * keys.presence(simd, key);
            total += *weight;
        }
        // The best key contributes 1, so the total is below that only when there is no key.
        let share = splat(simd, 1.0) / total.max(0.5);
        for weight in weights {
            *weight *= share;
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, left: &[Lanes<S>], right: &[Lanes<S>]) -> Lanes<S> {
    let (mut even, mut odd) = (splat(simd, 0.0), splat(simd, 0.0));
    for (left, right) in left.as_chunks::<2>().0.iter().zip(right.as_chunks::<2>().0) {
        even = left[0].mul_add(right[0], even);
        odd = left[1].mul_add(right[1], odd);
    }
    even + odd
}

#[inline(always)]
fn add_scaled<S: Simd>(into: &mut [Lanes<S>], values: &[Lanes<S>], scale: Lanes<S>) {
    for (into, values) in into.as_chunks_mut::<2>().0.iter_mut().zip(values.as_chunks::<2>().0) {
        into[0] = values[0].mul_add(scale, into[0]);
        into[1] = values[1].mul_add(scale, into[1]);
    }
}
