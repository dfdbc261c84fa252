//! Adds up the parts of each gradient in order, and takes Adam's step: one launch for all weights.

use cubecl::prelude::*;
use proof_kernels::adam::{MEAN_DECAY, Update};

use super::{THREADS, Table, math::number};
use crate::engine::cube::program::{LAST, NONE, Program, Region};

task! {
    /// `parts` lists an address and a number of rows for each matrix of parts. With a `mean`, the sum
    /// is the gradient of `out`, and `update` has the numbers of an `Update`, in order.
    Collect for Collect { len, parts, part_count, out, mean, square, update }
}

#[cube(launch_unchecked)]
pub(super) fn collect_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let task = Collect::read(words, at);
    let index = block * THREADS + UNIT_POS as usize;
    if index < task.len {
        let mut sum = 0.0f32;
        for part in 0..task.part_count {
            let first = words[task.parts + 2 * part] as usize + index;
            for row in 0..words[task.parts + 2 * part + 1] as usize {
                sum += memory[first + row * task.len];
            }
        }
        if task.mean == NONE {
            memory[task.out + index] = sum;
        } else {
            let (rate, epsilon) = (number(words, task.update), number(words, task.update + 1));
            let mean =
                fma(memory[task.mean + index], MEAN_DECAY, sum * comptime!(1.0 - MEAN_DECAY));
            let square_decay = number(words, task.update + 3);
            let square = sum * sum * (1.0f32 - square_decay);
            let square = fma(memory[task.square + index], square_decay, square);
            let change = mean * rate / (square.sqrt() + epsilon);
            memory[task.out + index] =
                fma(memory[task.out + index], number(words, task.update + 2), -change);
            memory[task.mean + index] = mean;
            memory[task.square + index] = square;
        }
    }
}

impl Program {
    /// Sets `out` to the sum of the rows of `parts`.
    pub fn sum_parts(&mut self, parts: &[Region], out: Region) {
        self.collect(parts, out, Collect::default());
    }

    /// Moves `weight` and its running means, at these addresses, along the sum of the rows of `parts`.
    pub fn update(
        &mut self,
        parts: &[Region],
        weight: Region,
        [mean, square]: [usize; 2],
        update: Update,
    ) {
        let update =
            self.list_numbers(&[update.rate, update.epsilon, update.kept, update.square_decay]);
        self.collect(parts, weight, Collect { mean, square, update, ..Collect::default() });
    }

    fn collect(&mut self, parts: &[Region], out: Region, task: Collect) {
        assert!(parts.iter().all(|part| part.columns == out.len()));
        let (len, part_count) = (out.len(), parts.len());
        let parts = self.list(parts.iter().flat_map(|part| [part.at as u32, part.rows as u32]));
        self.add(
            LAST,
            len.div_ceil(THREADS),
            Collect { len, parts, part_count, out: out.at, ..task },
        );
    }
}
