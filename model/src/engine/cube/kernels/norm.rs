//! RMSNorm and its backward pass. A row has a thread for each of the CPU's partial sums.

use cubecl::prelude::*;
use proof_kernels::{constants::PARTIAL_SUMS, norm::EPSILON};

use super::{THREADS, Table, math::or_zero};
use crate::engine::cube::program::{NONE, Program, Region, address, wave_for};

const ROWS: usize = THREADS / PARTIAL_SUMS;

task! {
    /// With `d_out`, `out` is the gradient of `x`, and `shares` has the terms of the gain's.
    Norm for Norm { rows, width, x, gain, out, d_out, start, shares }
}

#[cube(launch_unchecked)]
pub(super) fn norm_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let task = Norm::read(words, at);
    let unit = UNIT_POS as usize;
    let (row, lane) = (block * ROWS + unit / PARTIAL_SUMS, unit % PARTIAL_SUMS);
    let turns = select(row < task.rows, task.width.div_ceil(PARTIAL_SUMS), 0usize);

    let mut squares = 0.0f32;
    let mut radial = 0.0f32;
    for turn in 0..turns {
        let column = turn * PARTIAL_SUMS + lane;
        if column < task.width {
            let x = memory[task.x + row * task.width + column];
            let d_out = or_zero(memory, task.d_out, row * task.width + column);
            squares = fma(x, x, squares);
            radial = fma(x * d_out, memory[task.gain + column], radial);
        } else {
            radial += 0.0;
        }
    }
    let mut partial = SharedMemory::<f32>::new(2 * THREADS);
    partial[unit] = squares;
    partial[THREADS + unit] = radial;
    sync_cube();

    let width = f32::cast_from(task.width);
    let scale = 1.0 / (fold(&partial, unit - lane) / width + EPSILON).sqrt();
    radial = fold(&partial, THREADS + unit - lane) * scale * scale / -width;
    for turn in 0..turns {
        let column = turn * PARTIAL_SUMS + lane;
        if column < task.width {
            let place = row * task.width + column;
            let (x, gain) = (memory[task.x + place], memory[task.gain + column]);
            if task.d_out == NONE {
                memory[task.out + place] = x * scale * gain;
            } else {
                let (d_out, start) =
                    (memory[task.d_out + place], or_zero(memory, task.start, place));
                memory[task.shares + place] = x * d_out * scale;
                memory[task.out + place] = fma(fma(x, radial, d_out * gain), scale, start);
            }
        }
    }
}

/// Adds the upper half of a row's partial sums to the lower, until one is left.
#[cube]
fn fold(partial: &SharedMemory<f32>, first: usize) -> f32 {
    let mut sums = Array::<f32>::new(PARTIAL_SUMS);
    #[unroll]
    for lane in 0..PARTIAL_SUMS {
        sums[lane] = partial[first + lane];
    }
    #[unroll]
    for level in 1..comptime!(PARTIAL_SUMS.ilog2() as usize + 1) {
        let half = comptime!(PARTIAL_SUMS >> level);
        #[unroll]
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    sums[0]
}

impl Norm {
    fn new(x: Region, gain: Region, out: Region) -> Self {
        Self {
            rows: x.rows,
            width: x.columns,
            x: x.at,
            gain: gain.at,
            out: out.at,
            ..Self::default()
        }
    }
}

impl Program {
    pub fn norm(&mut self, x: Region, gain: Region) -> Region {
        let out = self.fresh_like(x);
        self.add(x.ready, x.rows.div_ceil(ROWS), Norm::new(x, gain, out));
        out.written_in(x.ready)
    }

    /// The gradient of `x`, and the terms whose column sums are that of the gain.
    pub fn norm_backward(
        &mut self,
        x: Region,
        gain: Region,
        d_out: Region,
        start: Option<Region>,
    ) -> (Region, Region) {
        let (out, shares) = (self.fresh_like(x), self.fresh_like(x));
        let wave = wave_for(start.into_iter().chain([x, d_out]));
        let task = Norm::new(x, gain, out);
        let task = Norm { d_out: d_out.at, start: address(start), shares: shares.at, ..task };
        self.add(wave, x.rows.div_ceil(ROWS), task);
        (out.written_in(wave), shares.written_in(wave))
    }
}
