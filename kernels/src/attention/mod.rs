//! Attention over many short sequences, with query/key normalisation and rotary positions.
//!
//! Sequences and heads are too short to fill a vector, so each lane takes a different sequence:
//! a register's worth of groups are transposed into tiles and attend side by side. Every sum is one
//! chain over the tokens that are present, so a group's bits do not depend on its neighbours. The
//! backward pass recomputes the weights instead of storing them.

mod block;
pub mod gains;
mod head;
mod part;
mod registers;
mod tile;

use std::{f32::consts::LOG2_E, ops::Range};

use fearless_simd::prelude::*;

use self::{
    block::busy_groups,
    head::Shaping,
    part::Part,
    tile::{Rows, Tile},
};
use crate::{
    Gradient,
    constants::EXP2_LIMIT,
    instructions::outlined,
    instructions::vectorised,
    lanes::{Register, Vector},
    rows::add_column_sums,
    threads,
};

/// A number of a query or a key takes about as long as this many multiply-adds of a product.
const WORK: usize = 100;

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

    fn group(&self, group: u32) -> &[Option<u32>] {
        let start = group as usize * self.per_group;
        self.rows.get(start..start + self.per_group).unwrap_or_default()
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

impl Attention<'_> {
    /// Sets each query's row of `out` to the weighted sum of its group's values.
    pub fn forward(self, inputs: Operands<&[f32]>, out: &mut [f32]) {
        let (width, mut out) = (self.query_gain.len(), out);
        let parts = self.parts(inputs).into_iter().map(|part| {
            let own = out.split_off_mut(..part.query_rows.len() * width);
            let values = own.expect("the output has a row for each query");
            (Rows { first: part.query_rows.start, values }, part.groups)
        });
        threads::for_each(parts, |(out, groups)| {
            vectorised!(simd => self.forward_with(simd, groups, inputs, out));
        });
    }

    /// Adds the gradients of the inputs, and of the query gain and key gain. A row that fills
    /// several slots takes theirs in an order that depends on the instruction set.
    pub fn backward(
        self,
        inputs: Operands<&[f32]>,
        d_out: &[f32],
        mut d_inputs: Operands<Gradient>,
        d_gains: [&mut [f32]; 2],
    ) {
        let (groups, width) = (self.queries.groups(), self.query_gain.len());
        let mut shares = [(); 2].map(|()| vec![0.0; groups.max(1) * width]);
        let mut unshared = shares.each_mut().map(Vec::as_mut_slice);
        let parts = self.parts(inputs).into_iter().map(|part| {
            let d_inputs = Operands {
                queries: d_inputs.queries.split_off(part.query_rows.len() * width),
                keys: d_inputs.keys.split_off(part.key_rows.len() * width),
                values: d_inputs.values.split_off(part.key_rows.len() * width),
            };
            let shares = unshared.each_mut().map(|shares| Rows {
                first: part.groups.start,
                values: shares.split_off_mut(..part.groups.len() * width).expect("one for a group"),
            });
            (part, d_inputs, shares)
        });
        threads::for_each(parts, |(part, d_inputs, shares)| {
            let d_inputs = Operands {
                queries: Rows { first: part.query_rows.start, values: d_inputs.queries.filled() },
                keys: Rows { first: part.key_rows.start, values: d_inputs.keys.filled() },
                values: Rows { first: part.key_rows.start, values: d_inputs.values.filled() },
            };
            vectorised!(simd => self.backward_with(simd, part.groups, inputs, d_out, d_inputs, shares));
        });
        for (shares, d_gain) in shares.iter().zip(d_gains) {
            let len = d_gain.len().min(width);
            add_column_sums(&mut d_gain[..len], shares, width, groups);
        }
    }

    fn parts(self, inputs: Operands<&[f32]>) -> Vec<Part> {
        let lens = [inputs.queries.len(), inputs.keys.len()];
        let heights = lens.map(|len| len / self.query_gain.len());
        part::split([self.queries, self.keys], heights, WORK * (lens[0] + lens[1]))
    }

    #[inline(always)]
    fn heads(self) -> impl Iterator<Item = Range<usize>> {
        let width = self.head_width;
        (0..self.query_gain.len()).step_by(width).map(move |first| first..first + width)
    }

    #[inline(always)]
    fn forward_with<S: Simd>(
        self,
        simd: S,
        own: Range<usize>,
        inputs: Operands<&[f32]>,
        mut out: Rows,
    ) {
        let mut work = Workspace::new(simd, self);
        let mut mixed = Tile::new(simd, self.queries.per_group, self.query_gain.len());
        for groups in busy_groups(own, self.queries, self.keys).chunks(Register::<S>::LEN) {
            let (queries, keys) = work.load(groups, inputs);
            for head in self.heads() {
                work.weigh(head.clone());
                let weights = work.weights.view(queries, 0..keys);
                mixed.set_product(head.start, weights, work.values.view(keys, head));
            }
            mixed.scatter::<false>(&work.queries.block.rows, &mut out);
        }
    }

    #[inline(always)]
    fn backward_with<S: Simd>(
        self,
        simd: S,
        own: Range<usize>,
        inputs: Operands<&[f32]>,
        d_out: &[f32],
        mut d_inputs: Operands<Rows>,
        [mut query_shares, mut key_shares]: [Rows; 2],
    ) {
        let width = self.query_gain.len();
        let mut work = Workspace::new(simd, self);
        let mut d_mixed = Tile::new(simd, self.queries.per_group, width);
        let mut d_scores = Tile::new(simd, self.queries.per_group, self.keys.per_group);
        let mut d_queries = Tile::new(simd, self.queries.per_group, width);
        let mut d_keys = Tile::new(simd, self.keys.per_group, width);
        let mut d_values = Tile::new(simd, self.keys.per_group, width);
        for groups in busy_groups(own, self.queries, self.keys).chunks(Register::<S>::LEN) {
            let (queries, keys) = work.load(groups, inputs);
            d_mixed.gather(&work.queries.block.rows, d_out);
            for head in self.heads() {
                work.weigh(head.clone());
                let d_mixed = d_mixed.view(queries, head.clone());
                let values = work.values.view(keys, head.clone());
                d_scores.set_product(0, d_mixed, values.transposed());
                work.through_softmax(&mut d_scores);

                let (weights, d_scores) =
                    (work.weights.view(queries, 0..keys), d_scores.view(queries, 0..keys));
                let shaped_queries = work.queries.shaped.view(queries, head.clone());
                let shaped_keys = work.keys.shaped.view(keys, head.clone());
                d_values.set_product(head.start, weights.transposed(), d_mixed);
                d_queries.set_product(head.start, d_scores, shaped_keys);
                d_keys.set_product(head.start, d_scores.transposed(), shaped_queries);
            }
            work.queries.backward(groups, &mut d_queries, &mut query_shares);
            work.keys.backward(groups, &mut d_keys, &mut key_shares);
            d_queries.scatter::<true>(&work.queries.block.rows, &mut d_inputs.queries);
            d_keys.scatter::<true>(&work.keys.block.rows, &mut d_inputs.keys);
            d_values.scatter::<true>(&work.keys.block.rows, &mut d_inputs.values);
        }
    }
}

/// The tiles of a register's worth of groups, ready to attend.
struct Workspace<'a, S: Simd> {
    queries: Shaping<'a, S>,
    keys: Shaping<'a, S>,
    values: Tile<S>,
    /// In one head, each query's weight on each key. Zero where either is absent.
    weights: Tile<S>,
    simd: S,
}

impl<'a, S: Simd> Workspace<'a, S> {
    #[inline(always)]
    fn new(simd: S, attention: Attention<'a>) -> Self {
        let Attention { queries, keys, query_gain, key_gain, .. } = attention;
        Self {
            queries: Shaping::new(simd, queries, query_gain, attention),
            keys: Shaping::new(simd, keys, key_gain, attention),
            values: Tile::new(simd, keys.per_group, key_gain.len()),
            weights: Tile::new(simd, queries.per_group, keys.per_group),
            simd,
        }
    }

    /// Fills the tiles, and returns the most queries and the most keys that one of `groups` has.
    #[inline(always)]
    fn load(&mut self, groups: &[u32], inputs: Operands<&[f32]>) -> (usize, usize) {
        self.queries.forward(groups, inputs.queries);
        self.keys.forward(groups, inputs.keys);
        self.values.gather(&self.keys.block.rows, inputs.values);
        (self.queries.block.len(), self.keys.block.len())
    }

    /// Sets `weights` to the softmax of one head's scores over the keys that are present.
    #[inline(always)]
    fn weigh(&mut self, head: Range<usize>) {
        outlined!(self.simd => {
                let (simd, queries, keys) = (self.simd, &self.queries.block, &self.keys.block);
                let zero = Register::<S>::splat(simd, 0.0);
                let lowest = Register::<S>::splat(simd, -EXP2_LIMIT);
                let shaped_keys = self.keys.shaped.view(keys.len(), head.clone()).transposed();
                self.weights.set_product(0, self.queries.shaped.view(queries.len(), head), shaped_keys);
                for query in 0..queries.len() {
                    let weights = self.weights.part_mut(query, 0..keys.len());
                    let mut highest = Register::<S>::splat(simd, f32::MIN);
                    for (key, &score) in weights.iter().enumerate() {
                        let score =
                            keys.fills(simd, key).select(score, Register::<S>::splat(simd, f32::MIN));
                        highest = score.simd_gt(highest).select(score, highest);
                    }
                    let mut total = zero;
                    for (key, weight) in weights.iter_mut().enumerate() {
                        let exponent = (*weight - highest) * LOG2_E;
                        *weight = exponent.simd_lt(lowest).select(lowest, exponent).exp2_plus(0.0);
                        total += keys.fills(simd, key).select(*weight, zero);
                    }
                    let (share, asks) = (total.recip(), queries.fills(simd, query));
                    for (key, weight) in weights.iter_mut().enumerate() {
                        *weight = (asks & keys.fills(simd, key)).select(*weight * share, zero);
                    }
                }
        });
    }

    /// Turns `gradient` from that of the weights into that of the scores.
    #[inline(always)]
    fn through_softmax(&self, gradient: &mut Tile<S>) {
        outlined!(self.simd => {
                let (simd, queries, keys) = (self.simd, &self.queries.block, &self.keys.block);
                let zero = Register::<S>::splat(simd, 0.0);
                for query in 0..queries.len() {
                    let weights = self.weights.part(query, 0..keys.len());
                    let gradient = gradient.part_mut(query, 0..keys.len());
                    let mut expected = zero;
                    for (key, (&slope, &weight)) in gradient.iter().zip(weights).enumerate() {
                        expected = keys.fills(simd, key).select(slope, zero).fma(weight, expected);
                    }
                    let asks = queries.fills(simd, query);
                    for (key, (slope, &weight)) in gradient.iter_mut().zip(weights).enumerate() {
                        *slope = (asks & keys.fills(simd, key)).select(weight * (*slope - expected), zero);
                    }
                }
        });
    }
}
