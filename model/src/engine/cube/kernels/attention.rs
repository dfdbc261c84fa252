//! Attention, with a block for each head of each group.
//!
//! A block works in phases. Each gives a thread to every output and ends at a barrier, and hands
//! its results on through the buffer, so that no length of group or width of head is too large.

use std::rc::Rc;

use cubecl::prelude::*;
use proof_kernels::{
    attention::gains::{HeadGains, root_of},
    norm::EPSILON,
};

use super::{
    Table,
    math::{exp_plus, number},
};
use crate::engine::{
    self, Operands, Slots, Var,
    cube::program::{Program, Region, wave_for},
};

/// Most groups have a few tokens.
pub(super) const THREADS: usize = 64;

task! {
    /// The queries or the keys. `starts` and `positions` are in the program's words: the first row of
    /// each group, and where in its group each row stands.
    Side for Attend { starts, positions, raw, gain, shaped, scales }
}

task! {
    /// `queries` and `keys` are where each [`Side`] lies in the words. `constants` holds a head's root
    /// and inverse width, and then, if it `rotates`, the angles.
    Attend for Attend {
        heads, head_width, queries, keys, values, head_scales, constants, rotates,
        /// For each head of each query, a row of `most_keys`.
        weights, most_keys,
        /// Two numbers for each head of each query.
        statistics, out,
    }
}

/// One head of one group.
#[derive(CubeType, Clone, Copy)]
pub(super) struct Head {
    pub group: usize,
    pub index: usize,
    pub width: usize,
    pub heads: usize,
    pub first_query: usize,
    pub queries: usize,
    pub first_key: usize,
    pub keys: usize,
}

#[cube]
impl Head {
    pub(super) fn new(
        words: &Array<u32>,
        task: &Attend,
        queries: &Side,
        keys: &Side,
        block: usize,
    ) -> Self {
        let group = block / task.heads;
        let first_query = words[queries.starts + group] as usize;
        let first_key = words[keys.starts + group] as usize;
        Head {
            group,
            index: block % task.heads,
            width: task.head_width,
            heads: task.heads,
            first_query,
            queries: words[queries.starts + group + 1] as usize - first_query,
            first_key,
            keys: words[keys.starts + group + 1] as usize - first_key,
        }
    }

    /// Its place among the heads of all rows.
    pub(super) fn of(&self, row: usize) -> usize {
        row * self.heads + self.index
    }

    /// Where it starts in a row of a matrix of tokens.
    pub(super) fn start(&self, row: usize) -> usize {
        self.of(row) * self.width
    }

    /// The distance between two rows of a matrix of tokens.
    pub(super) fn stride(&self) -> usize {
        self.heads * self.width
    }
}

/// A chain of `count` products, from two places that each move on by their own stride.
#[cube]
pub(super) fn chain(
    memory: &Array<f32>,
    a: (usize, usize),
    b: (usize, usize),
    count: usize,
) -> f32 {
    let mut sum = 0.0f32;
    for term in 0..count {
        sum = fma(memory[a.0 + term * a.1], memory[b.0 + term * b.1], sum);
    }
    sum
}

/// What the gain of a head's queries is multiplied by.
#[cube]
pub(super) fn query_factor(
    memory: &Array<f32>,
    words: &Array<u32>,
    task: &Attend,
    head: usize,
) -> f32 {
    memory[task.head_scales + head] / number(words, task.constants)
}

/// Turns the pair of columns from `column` on by their angle, forwards (1) or backwards (-1).
#[cube]
pub(super) fn rotated(
    words: &Array<u32>,
    task: &Attend,
    position: usize,
    column: usize,
    pair: (f32, f32),
    direction: f32,
) -> (f32, f32) {
    let mut x = pair.0;
    let mut y = pair.1;
    if task.rotates != 0 {
        let angle = task.constants + 2 + position * task.head_width + column;
        let (cos, sin) = (number(words, angle), number(words, angle + 1) * direction);
        x = fma(pair.0, cos, -(pair.1 * sin));
        y = fma(pair.1, cos, pair.0 * sin);
    }
    (x, y)
}

/// Normalises, scales and rotates `count` rows from `first` on.
#[cube]
fn shape(
    memory: &mut Array<f32>,
    words: &Array<u32>,
    task: &Attend,
    head: &Head,
    side: &Side,
    rows: (usize, usize),
    factor: f32,
) {
    let pairs = head.width / 2;
    for item in range_stepped(UNIT_POS as usize, rows.1 * pairs, THREADS) {
        let (row, column) = (rows.0 + item / pairs, item % pairs * 2);
        let raw = side.raw + head.start(row);
        let squares = chain(memory, (raw, 1usize), (raw, 1usize), head.width);
        let scale = 1.0 / fma(squares, number(words, task.constants + 1), EPSILON).sqrt();
        let x = memory[raw + column] * scale * (memory[side.gain + column] * factor);
        let y = memory[raw + column + 1] * scale * (memory[side.gain + column + 1] * factor);
        let turned =
            rotated(words, task, words[side.positions + row] as usize, column, (x, y), 1.0);
        memory[side.shaped + head.start(row) + column] = turned.0;
        memory[side.shaped + head.start(row) + column + 1] = turned.1;
        if column == 0 {
            memory[side.scales + head.of(row)] = scale;
        }
    }
}

#[cube(launch_unchecked)]
pub(super) fn attend_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let task = Attend::read(words, at);
    let (queries, keys) = (Side::read(words, task.queries), Side::read(words, task.keys));
    let head = Head::new(words, &task, &queries, &keys, block);
    let unit = UNIT_POS as usize;

    let factor = query_factor(memory, words, &task, head.index);
    shape(memory, words, &task, &head, &queries, (head.first_query, head.queries), factor);
    shape(memory, words, &task, &head, &keys, (head.first_key, head.keys), 1.0);
    sync_storage();

    for item in range_stepped(unit, head.queries * head.keys, THREADS) {
        let (query, key) = (head.first_query + item / head.keys, item % head.keys);
        let shaped_key = keys.shaped + head.start(head.first_key + key);
        let score = chain(
            memory,
            (queries.shaped + head.start(query), 1usize),
            (shaped_key, 1usize),
            head.width,
        );
        memory[task.weights + head.of(query) * task.most_keys + key] = score;
    }
    sync_storage();

    for item in range_stepped(unit, head.queries, THREADS) {
        let place = head.of(head.first_query + item);
        let scores = task.weights + place * task.most_keys;
        let mut highest = f32::new(f32::MIN);
        for key in scores..scores + head.keys {
            highest = select(memory[key] > highest, memory[key], highest);
        }
        let mut total = 0.0f32;
        for key in scores..scores + head.keys {
            total += exp_plus(memory[key] - highest, 0.0);
        }
        memory[task.statistics + 2 * place] = highest;
        memory[task.statistics + 2 * place + 1] = 1.0 / total;
    }
    sync_storage();

    for item in range_stepped(unit, head.queries * head.keys, THREADS) {
        let place = head.of(head.first_query + item / head.keys);
        let weight = task.weights + place * task.most_keys + item % head.keys;
        let power = exp_plus(memory[weight] - memory[task.statistics + 2 * place], 0.0);
        memory[weight] = power * memory[task.statistics + 2 * place + 1];
    }
    sync_storage();

    for item in range_stepped(unit, head.queries * head.width, THREADS) {
        let (query, column) = (head.first_query + item / head.width, item % head.width);
        let weights = (task.weights + head.of(query) * task.most_keys, 1usize);
        let values = (task.values + head.start(head.first_key) + column, head.stride());
        memory[task.out + head.start(query) + column] =
            chain(memory, weights, values, head.keys) + 0.0;
    }
}

/// Where the groups of a pass lie in its words: most layouts serve several attentions.
#[derive(Default)]
pub(crate) struct Groups(Vec<(Rc<Slots>, [usize; 2])>);

impl Groups {
    /// The `starts` and `positions` of a [`Side`].
    fn listed(&mut self, slots: &Rc<Slots>, program: &mut Program) -> [usize; 2] {
        if let Some((_, listed)) = self.0.iter().find(|(known, _)| Rc::ptr_eq(known, slots)) {
            return *listed;
        }
        let (mut starts, mut positions) = (vec![0], Vec::new());
        for group in slots.rows.chunks(slots.per_group) {
            for (position, row) in (0..).zip(group).filter(|(_, row)| row.is_some()) {
                assert_eq!(*row, Some(positions.len() as u32), "tokens fill their matrix in order");
                positions.push(position);
            }
            starts.push(positions.len() as u32);
        }
        self.0.push((slots.clone(), [program.list(starts), program.list(positions)]));
        self.0[self.0.len() - 1].1
    }
}

/// A planned attention, as its backward pass needs it.
pub(crate) struct Attended {
    pub out: Region,
    pub(super) task: Attend,
    pub(super) groups: usize,
    pub(super) inputs: Operands<Region>,
    pub(super) gains: HeadGains<Region>,
}

impl Program {
    pub fn attend(
        &mut self,
        attend: &engine::Attend,
        groups: &mut Groups,
        region: impl Fn(Var) -> Region,
    ) -> Attended {
        let Operands { queries, keys, values } = attend.inputs;
        let inputs =
            Operands { queries: region(queries), keys: region(keys), values: region(values) };
        let [queries, keys, scales] =
            [attend.query_gain, attend.key_gain, attend.head_scales].map(region);
        let gains = HeadGains { queries, keys, scales };
        let (heads, head_width) = (gains.scales.len(), gains.queries.len());
        let mut side = |slots, raw: Region, gain: Region| {
            let [starts, positions] = groups.listed(slots, self);
            let (shaped, scales) = (self.fresh_like(raw).at, self.fresh(raw.rows, heads).at);
            self.list(super::Task::words(Side {
                starts,
                positions,
                raw: raw.at,
                gain: gain.at,
                shaped,
                scales,
            }))
        };
        let queries = side(&attend.queries, inputs.queries, gains.queries);
        let keys = side(&attend.keys, inputs.keys, gains.keys);
        let constants = self.list_numbers(&[root_of(head_width), 1.0 / head_width as f32]);
        self.list_numbers(attend.rotation.as_deref().unwrap_or_default());

        let (out, most_keys) = (self.fresh_like(inputs.queries), attend.keys.per_group);
        let task = Attend {
            heads,
            head_width,
            queries,
            keys,
            values: inputs.values.at,
            head_scales: gains.scales.at,
            constants,
            rotates: attend.rotation.is_some().into(),
            weights: self.fresh(out.rows * heads, most_keys).at,
            most_keys,
            statistics: self.fresh(out.rows * heads, 2).at,
            out: out.at,
        };
        let (wave, groups) =
            (wave_for([inputs.queries, inputs.keys, inputs.values]), attend.queries.groups());
        self.add(wave, groups * heads, task);
        Attended { out: out.written_in(wave), task, groups, inputs, gains }
    }
}
