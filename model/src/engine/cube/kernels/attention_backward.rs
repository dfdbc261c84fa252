//! The backward pass of [attention](super::attention), in the same blocks and phases.

use cubecl::prelude::*;
use proof_kernels::attention::gains::HeadGains;

use super::{
    THREADS as GAINS_THREADS, Table, Task,
    attention::{Attend, Attended, Head, Side, THREADS, chain, query_factor, rotated},
    math::{number, product_plus_zero},
};
use crate::engine::{
    Operands,
    cube::program::{LATE, Program, Region},
};

task! {
    /// `slopes` are those of the tokens before their rotation. `shares` has a row for each group, whose
    /// column sums are the gradient of each column's gain.
    SideGradients for AttendBackward { slopes, shares, d_raw }
}

task! {
    /// `forward`, `queries` and `keys` are where an [`Attend`] and two [`SideGradients`] lie.
    AttendBackward for AttendBackward { forward, queries, keys, d_out, d_weights, expected, d_values }
}

task! {
    /// Takes the parts of the gradients of the columns' gains back to the three weights.
    Gains for Gains { forward, parts, query_parts, key_parts, query_gain, d_queries, d_keys, d_scales }
}

#[cube(launch_unchecked)]
pub(super) fn attend_backward_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let back = AttendBackward::read(words, at);
    let task = Attend::read(words, back.forward);
    let (queries, keys) = (Side::read(words, task.queries), Side::read(words, task.keys));
    let d_queries = SideGradients::read(words, back.queries);
    let d_keys = SideGradients::read(words, back.keys);
    let head = Head::new(words, &task, &queries, &keys, block);
    let (unit, pairs) = (UNIT_POS as usize, head.width / 2);

    for item in range_stepped(unit, head.queries * head.keys, THREADS) {
        let (query, key) = (head.first_query + item / head.keys, item % head.keys);
        let value = task.values + head.start(head.first_key + key);
        let slope =
            chain(memory, (back.d_out + head.start(query), 1usize), (value, 1usize), head.width);
        memory[back.d_weights + head.of(query) * task.most_keys + key] = slope;
    }
    sync_storage();

    for item in range_stepped(unit, head.queries, THREADS) {
        let place = head.of(head.first_query + item);
        let row = place * task.most_keys;
        memory[back.expected + place] =
            chain(memory, (back.d_weights + row, 1usize), (task.weights + row, 1usize), head.keys);
    }
    sync_storage();

    // A pair of columns of a query sums over the keys, and one of a key over the queries.
    for item in range_stepped(unit, (head.queries + head.keys) * pairs, THREADS) {
        let (token, column) = (item / pairs, item % pairs * 2);
        let asks = token < head.queries;
        let row = select(asks, head.first_query + token, head.first_key + token - head.queries);
        let others = select(
            asks,
            keys.shaped + head.start(head.first_key),
            queries.shaped + head.start(head.first_query),
        );
        let mut x = 0.0f32;
        let mut y = 0.0f32;
        for other in 0..select(asks, head.keys, head.queries) {
            let place = head.of(head.first_query + select(asks, token, other));
            let pair = place * task.most_keys + select(asks, other, token - head.queries);
            let d_score = memory[task.weights + pair]
                * (memory[back.d_weights + pair] - memory[back.expected + place]);
            x = fma(d_score, memory[others + other * head.stride() + column], x);
            y = fma(d_score, memory[others + other * head.stride() + column + 1], y);
        }
        let position = words[select(asks, queries.positions, keys.positions) + row] as usize;
        let turned = rotated(words, &task, position, column, (x, y), -1.0);
        let slopes = select(asks, d_queries.slopes, d_keys.slopes) + head.start(row) + column;
        memory[slopes] = turned.0;
        memory[slopes + 1] = turned.1;
    }
    for item in range_stepped(unit, head.keys * head.width, THREADS) {
        let (key, column) = (item / head.width, item % head.width);
        let weights = task.weights + head.of(head.first_query) * task.most_keys + key;
        let d_out = (back.d_out + head.start(head.first_query) + column, head.stride());
        let slope = chain(memory, (weights, head.heads * task.most_keys), d_out, head.queries);
        memory[back.d_values + head.start(head.first_key + key) + column] = slope + 0.0;
    }
    sync_storage();

    let factor = query_factor(memory, words, &task, head.index);
    unshape(
        memory,
        words,
        &task,
        &head,
        (queries, d_queries),
        (head.first_query, head.queries),
        factor,
    );
    unshape(memory, words, &task, &head, (keys, d_keys), (head.first_key, head.keys), 1.0);
}

/// Takes the slopes of `count` rows from `first` on back through the gain and the norm.
#[cube]
fn unshape(
    memory: &mut Array<f32>,
    words: &Array<u32>,
    task: &Attend,
    head: &Head,
    sides: (Side, SideGradients),
    rows: (usize, usize),
    factor: f32,
) {
    let (side, gradients) = sides;
    // A group with no query takes no part, whatever its keys hold.
    let takes_part = head.queries > 0;
    for item in range_stepped(UNIT_POS as usize, (rows.1 + 1) * head.width, THREADS) {
        let (token, column) = (item / head.width, item % head.width);
        if token < rows.1 {
            let (start, scale) =
                (head.start(rows.0 + token), memory[side.scales + head.of(rows.0 + token)]);
            let mut radial = 0.0f32;
            for at in 0..head.width {
                let slope =
                    memory[gradients.slopes + start + at] * (memory[side.gain + at] * factor);
                radial = fma(slope, memory[side.raw + start + at], radial);
            }
            radial = radial * scale * scale * -number(words, task.constants + 1);
            let slope =
                memory[gradients.slopes + start + column] * (memory[side.gain + column] * factor);
            let d_raw =
                product_plus_zero(fma(memory[side.raw + start + column], radial, slope), scale);
            memory[gradients.d_raw + start + column] = select(takes_part, d_raw, 0.0f32);
        } else {
            let mut share = 0.0f32;
            for row in rows.0..rows.0 + rows.1 {
                let place = head.start(row) + column;
                let normalised = memory[side.raw + place] * memory[side.scales + head.of(row)];
                share = fma(normalised, memory[gradients.slopes + place], share);
            }
            memory[gradients.shares + head.start(head.group) + column] =
                select(takes_part, share, 0.0f32);
        }
    }
}

#[cube(launch_unchecked)]
pub(super) fn gains_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let gains = Gains::read(words, at);
    let task = Attend::read(words, gains.forward);
    let (index, width) = (block * GAINS_THREADS + UNIT_POS as usize, task.heads * task.head_width);
    if index < task.head_width {
        let mut d_query = 0.0f32;
        let mut d_key = 0.0f32;
        for head in 0..task.heads {
            let column = head * task.head_width + index;
            let slope = total(memory, gains.query_parts + column, width, gains.parts);
            d_query = fma(slope, query_factor(memory, words, &task, head), d_query);
            d_key += total(memory, gains.key_parts + column, width, gains.parts);
        }
        memory[gains.d_queries + index] = d_query;
        memory[gains.d_keys + index] = d_key;
    } else if index < task.head_width + task.heads {
        let head = index - task.head_width;
        let mut d_scale = 0.0f32;
        for column in 0..task.head_width {
            let slope = total(
                memory,
                gains.query_parts + head * task.head_width + column,
                width,
                gains.parts,
            );
            d_scale = fma(slope, memory[gains.query_gain + column], d_scale);
        }
        memory[gains.d_scales + head] = d_scale / number(words, task.constants);
    }
}

#[cube]
fn total(memory: &Array<f32>, first: usize, stride: usize, parts: usize) -> f32 {
    let mut sum = 0.0f32;
    for part in 0..parts {
        sum += memory[first + part * stride];
    }
    sum
}

impl Program {
    /// The gradients of the inputs, and a row of parts for each of the gains.
    pub fn attend_backward(
        &mut self,
        attended: &Attended,
        d_out: Region,
    ) -> (Operands<Region>, HeadGains<Region>) {
        let Attended { task, groups, inputs, gains, .. } = *attended;
        let wave = d_out.ready.max(attended.out.ready);
        let [queries, keys, values] = [inputs.queries, inputs.keys, inputs.values]
            .map(|raw| self.fresh_like(raw).written_in(wave));
        let [(of_queries, query_parts), (of_keys, key_parts)] = [queries, keys].map(|d_raw| {
            let (slopes, shares) = (self.fresh_like(d_raw).at, self.fresh(groups, d_raw.columns));
            let side = SideGradients { slopes, shares: shares.at, d_raw: d_raw.at };
            (self.list(side.words()), self.column_sums(shares))
        });
        let (forward, heads) = (self.list(task.words()), queries.rows * task.heads);
        let backward = AttendBackward {
            forward,
            queries: of_queries,
            keys: of_keys,
            d_out: d_out.at,
            d_weights: self.fresh(heads, task.most_keys).at,
            expected: self.fresh(heads, 1).at,
            d_values: values.at,
        };
        self.add(wave, groups * task.heads, backward);

        let [d_queries, d_keys, d_scales] =
            [gains.queries, gains.keys, gains.scales].map(|gain| self.fresh(1, gain.len()));
        let of_gains = Gains {
            forward,
            parts: query_parts.rows,
            query_parts: query_parts.at,
            key_parts: key_parts.at,
            query_gain: gains.queries.at,
            d_queries: d_queries.at,
            d_keys: d_keys.at,
            d_scales: d_scales.at,
        };
        self.add(LATE + 1, (task.head_width + task.heads).div_ceil(GAINS_THREADS), of_gains);
        (
            Operands { queries, keys, values },
            HeadGains { queries: d_queries, keys: d_keys, scales: d_scales },
        )
    }
}
