//! Losses and their slopes, with a thread for each row.

use std::f32::consts::LN_2;

use cubecl::prelude::*;

use super::{
    THREADS, Table,
    math::{exp_plus, ln_1p, number, product_plus_zero},
};
use crate::engine::{
    self, Objective,
    cube::program::{Program, Region},
};

const SQUARED_ERROR: usize = Objective::SquaredError as usize;
const ABSOLUTE_ERROR: usize = Objective::AbsoluteError as usize;
const BINARY_CROSS_ENTROPY: usize = Objective::BinaryCrossEntropy as usize;
const CROSS_ENTROPY: usize = Objective::CrossEntropy as usize;

task! {
    /// `truth` and `weights` are in the program's words.
    Loss for Loss { objective, rows, columns, output, truth, weights, values, slopes }
}

#[cube(launch_unchecked)]
pub(super) fn loss_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let task = Loss::read(words, at);
    let row = block * THREADS + UNIT_POS as usize;
    if row < task.rows {
        let (first, weight) = (row * task.columns, number(words, task.weights + row));
        let mut normaliser = 0.0f32;
        if task.objective == CROSS_ENTROPY {
            normaliser = log_sum_exp(memory, task.output + first, task.columns);
        }
        let mut sum = 0.0f32;
        for place in first..first + task.columns {
            let x = memory[task.output + place];
            let (value, slope) =
                value_and_slope(task.objective, x, normaliser, number(words, task.truth + place));
            sum = fma(value, weight, sum);
            memory[task.slopes + place] = product_plus_zero(slope, weight);
        }
        memory[task.values + row] = sum;
    }
}

#[cube]
fn value_and_slope(objective: usize, x: f32, normaliser: f32, truth: f32) -> (f32, f32) {
    let error = x - truth;
    let mut value = fma(normaliser - x, truth, 0.0);
    let mut slope = exp_plus(x - normaliser, -truth);
    if objective == SQUARED_ERROR {
        value = error * error;
        slope = error + error;
    } else if objective == ABSOLUTE_ERROR {
        value = select(x < truth, truth - x, error);
        // No difference is compared with zero, which NVIDIA's assembler would fuse into one step.
        let is_nan = u32::reinterpret(error) & 0x7fff_ffff > 0x7f80_0000;
        slope = select(x < truth, -1.0f32, select(is_nan, error, 1.0f32));
    } else if objective == BINARY_CROSS_ENTROPY {
        let odds = exp_plus(select(x < 0.0, x, -x), 0.0);
        let unlikely = odds / (1.0 + odds);
        let miss = select(x < 0.0, -truth, 1.0 - truth);
        value = fma(x, miss, ln_1p(odds));
        slope = miss + select(x < 0.0, unlikely, -unlikely);
    }
    (value, slope)
}

#[cube]
fn log_sum_exp(memory: &Array<f32>, first: usize, count: usize) -> f32 {
    let mut highest = f32::new(f32::MIN);
    for place in first..first + count {
        highest = select(memory[place] > highest, memory[place], highest);
    }
    let mut total = 0.0f32;
    for place in first..first + count {
        total = exp_plus(memory[place] - highest, total);
    }
    let bits = u32::reinterpret(total);
    let mantissa = f32::reinterpret((bits & 0x7f_ffff) | 0x3f80_0000);
    let ln = fma(f32::cast_from(bits >> 23) - 127.0, LN_2, ln_1p(mantissa - 1.0));
    highest + select(total >= 0.0, ln, total)
}

impl Program {
    /// The loss of each row, and the gradient of `output`.
    pub fn loss(&mut self, loss: &engine::Loss, output: Region) -> (Region, Region) {
        assert_eq!((loss.weights.len(), loss.truth.len()), (output.rows, output.len()));
        let (values, slopes) = (self.fresh(output.rows, 1), self.fresh_like(output));
        let task = Loss {
            objective: loss.objective as usize,
            rows: output.rows,
            columns: output.columns,
            output: output.at,
            truth: self.list_numbers(&loss.truth),
            weights: self.list_numbers(&loss.weights),
            values: values.at,
            slopes: slopes.at,
        };
        self.add(output.ready, output.rows.div_ceil(THREADS), task);
        (values.written_in(output.ready), slopes.written_in(output.ready))
    }
}
