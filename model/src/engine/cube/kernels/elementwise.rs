//! Copies, sums and GELU, with a thread for each number.

use std::ops::Range;

use cubecl::prelude::*;

use super::{
    THREADS, Table,
    math::{gelu, number, or_zero},
};
use crate::engine::cube::program::{NONE, Program, Region, Wave, address, wave_for};

/// From the program's words.
const PLACE: usize = 0;
const COPY: usize = 1;
const ADD: usize = 2;
const GELU: usize = 3;
const GELU_BACKWARD: usize = 4;

task! {
    /// `from` and `out` may be some columns of wider matrices.
    Elementwise for Elementwise {
        operation, len, columns, from, from_stride, out, out_stride, start, d_out,
    }
}

#[cube(launch_unchecked)]
pub(super) fn elementwise_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let task = Elementwise::read(words, at);
    let index = block * THREADS + UNIT_POS as usize;
    if index < task.len {
        let (row, column) = (index / task.columns, index % task.columns);
        let from = row * task.from_stride + column;
        let mut value = if task.operation == PLACE {
            number(words, task.from + from)
        } else {
            or_zero(memory, task.from, from)
        };
        if task.operation == ADD {
            value += or_zero(memory, task.start, index);
        } else if task.operation >= GELU {
            let (activated, slope) = gelu(value);
            value = activated;
            if task.operation == GELU_BACKWARD {
                value = fma(slope, memory[task.d_out + index], or_zero(memory, task.start, index));
            }
        }
        memory[task.out + row * task.out_stride + column] = value;
    }
}

impl Elementwise {
    fn new(operation: usize, from: usize, out: Region) -> Self {
        let (len, columns) = (out.len(), out.columns);
        let (from_stride, out_stride) = (columns, columns);
        Self {
            operation,
            len,
            columns,
            from,
            from_stride,
            out: out.at,
            out_stride,
            ..Self::default()
        }
    }
}

impl Program {
    fn each(&mut self, wave: Wave, out: Region, task: Elementwise) -> Region {
        self.add(wave, task.len.div_ceil(THREADS), task);
        out.written_in(wave)
    }

    pub fn place(&mut self, values: &[f32], columns: usize) -> Region {
        let (from, out) = (self.list_numbers(values), self.fresh(values.len() / columns, columns));
        self.each(0, out, Elementwise::new(PLACE, from, out))
    }

    pub fn zeros(&mut self, len: usize) -> Region {
        let out = self.fresh(len, 1);
        self.each(0, out, Elementwise::new(COPY, NONE, out))
    }

    pub fn copy(&mut self, from: Region) -> Region {
        let out = self.fresh_like(from);
        self.each(from.ready, out, Elementwise::new(COPY, from.at, out))
    }

    pub fn join(&mut self, left: Region, right: Region) -> Region {
        let (out, wave) =
            (self.fresh(left.rows, left.columns + right.columns), wave_for([left, right]));
        for (part, at) in [(left, out.at), (right, out.at + left.columns)] {
            let task = Elementwise::new(COPY, part.at, part);
            self.each(wave, out, Elementwise { out: at, out_stride: out.columns, ..task });
        }
        out.written_in(wave)
    }

    /// `start`, or zeros, plus some columns of `from`.
    pub fn add_columns(
        &mut self,
        start: Option<Region>,
        from: Region,
        columns: Range<usize>,
    ) -> Region {
        let out = self.fresh(from.rows, columns.len());
        let task = Elementwise::new(ADD, from.at + columns.start, out);
        let task = Elementwise { from_stride: from.columns, start: address(start), ..task };
        self.each(wave_for(start.into_iter().chain([from])), out, task)
    }

    pub fn gelu(&mut self, x: Region) -> Region {
        let out = self.fresh_like(x);
        self.each(x.ready, out, Elementwise::new(GELU, x.at, out))
    }

    pub fn gelu_backward(&mut self, x: Region, d_out: Region, start: Option<Region>) -> Region {
        let out = self.fresh_like(x);
        let task = Elementwise::new(GELU_BACKWARD, x.at, out);
        let task = Elementwise { d_out: d_out.at, start: address(start), ..task };
        self.each(wave_for(start.into_iter().chain([x, d_out])), out, task)
    }
}
