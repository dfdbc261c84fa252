//! Weighted sums of rows that lie anywhere, and their gradients, with a thread for each number.

use cubecl::prelude::*;
use proof_kernels::{constants::CHUNK, lookup::exact_weight};

use super::{
    THREADS, Table,
    math::{number, or_zero},
};
use crate::engine::{
    self, Var,
    cube::program::{LATE, Program, Region, Wave, address, wave_for},
    gradient_flow::Uses,
};

/// How many terms are fetched before any is added, so that their latencies overlap.
const RUN: usize = 8;

task! {
    /// `starts` has where each row's terms start, and where the last ends. A term is three words:
    /// the address of a row, and two numbers whose sum is its weight.
    RowSums for RowSums { len, columns, starts, terms, out }
}

task! {
    /// `spans` has where each row's terms start and end. A term is a row of `from`, and its weight.
    Gather for Gather { len, columns, spans, terms, from, start, out }
}

#[cube(launch_unchecked)]
pub(super) fn row_sums_kernel<Sum: Float>(
    memory: &mut Array<f32>,
    words: &Array<u32>,
    table: Table,
) {
    let (at, block) = table.find(words);
    let task = RowSums::read(words, at);
    let index = block * THREADS + UNIT_POS as usize;
    if index < task.len {
        let (row, column) = (index / task.columns, index % task.columns);
        let (first, end) =
            (words[task.starts + row] as usize, words[task.starts + row + 1] as usize);
        let mut sum = Sum::cast_from(select(first < end, -0.0f32, 0.0f32));
        for term in first..end {
            let place = task.terms + 3 * term;
            let weight =
                Sum::cast_from(number(words, place + 1)) + Sum::cast_from(number(words, place + 2));
            sum = fma(Sum::cast_from(memory[words[place] as usize + column]), weight, sum);
        }
        memory[task.out + index] = f32::cast_from(sum);
    }
}

#[cube(launch_unchecked)]
pub(super) fn gather_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let task = Gather::read(words, at);
    let index = block * THREADS + UNIT_POS as usize;
    if index < task.len {
        let (span, column) = (task.spans + 2 * (index / task.columns), index % task.columns);
        let (first, end) = (words[span] as usize, words[span + 1] as usize);
        let mut total = or_zero(memory, task.start, index);
        let mut sum = 0.0f32;
        let mut values = Array::<f32>::new(RUN);
        let mut weights = Array::<f32>::new(RUN);
        for run in 0..(end - first).div_ceil(RUN) {
            #[unroll]
            for step in 0..RUN {
                let term = first + run * RUN + step;
                let place = task.terms + 2 * select(term < end, term, first);
                values[step] = memory[task.from + words[place] as usize * task.columns + column];
                weights[step] = number(words, place + 1);
            }
            #[unroll]
            for step in 0..RUN {
                sum = select(
                    first + run * RUN + step < end,
                    fma(values[step], weights[step], sum),
                    sum,
                );
            }
            let done = (run + 1) * RUN;
            if done.is_multiple_of(CHUNK) || first + done >= end {
                total += sum;
                sum = 0.0;
            }
        }
        memory[task.out + index] = total;
    }
}

impl Program {
    pub fn sum_rows(
        &mut self,
        row_sums: &engine::RowSums,
        region: impl Fn(Var) -> Region,
    ) -> Region {
        let (columns, mut wave) = (row_sums.columns, 0);
        let starts = self.list([0].into_iter().chain(row_sums.ends.iter().map(|&end| end as u32)));
        let terms = self.list(row_sums.terms.iter().flat_map(|term| {
            let (source, weight) = (region(term.source), exact_weight(term.weight));
            assert!((term.row as usize + 1) * columns <= source.len());
            wave = wave.max(source.ready);
            let (high, address) = (weight as f32, source.at + term.row as usize * columns);
            [address as u32, high.to_bits(), ((weight - f64::from(high)) as f32).to_bits()]
        }));
        let out = self.fresh(row_sums.ends.len(), columns);
        let task = RowSums { len: out.len(), columns, starts, terms, out: out.at };
        self.add(wave, out.len().div_ceil(THREADS), task);
        out.written_in(wave)
    }

    /// `start`, or zeros shaped like `source`, plus what each row's uses bring back from `d_out`.
    pub fn gather(
        &mut self,
        uses: &Uses,
        d_out: Region,
        start: Option<Region>,
        source: Region,
    ) -> Region {
        let (spans, out) = (self.list(spans(uses).flatten()), self.fresh_like(source));
        self.gather_spans(
            wave_for(start.into_iter().chain([d_out])),
            uses,
            spans,
            d_out,
            start,
            out,
        )
    }

    /// The same for a weight, whose rows have many uses: a row of parts for each chunk of them.
    pub fn gather_parts(&mut self, uses: &Uses, d_out: Region) -> Region {
        let longest = spans(uses).map(|[first, end]| end - first).max().unwrap_or(0);
        let chunks = (0..longest).step_by(CHUNK).flat_map(|skipped| {
            spans(uses).flat_map(move |[first, end]| {
                [first + skipped, first + skipped + CHUNK as u32].map(|bound| bound.min(end))
            })
        });
        let spans = self.list(chunks);
        let out = self.fresh((longest as usize).div_ceil(CHUNK), uses.ends.len() * d_out.columns);
        self.gather_spans(LATE, uses, spans, d_out, None, out)
    }

    fn gather_spans(
        &mut self,
        wave: Wave,
        uses: &Uses,
        spans: usize,
        d_out: Region,
        start: Option<Region>,
        out: Region,
    ) -> Region {
        let terms = self.list(uses.terms.iter().flat_map(|&(row, weight)| [row, weight.to_bits()]));
        let (len, columns, from, start) = (out.len(), d_out.columns, d_out.at, address(start));
        self.add(
            wave,
            len.div_ceil(THREADS),
            Gather { len, columns, spans, terms, from, start, out: out.at },
        );
        out.written_in(wave)
    }
}

fn spans(uses: &Uses) -> impl Iterator<Item = [u32; 2]> {
    [&0].into_iter().chain(&uses.ends).zip(&uses.ends).map(|(&first, &end)| [first, end])
}
