//! Matrix products, through tiles in shared memory. Threads run across the outputs and never along
//! a sum, so each output is the CPU's: its start value plus one chain for each chunk.

use cubecl::prelude::*;
use proof_kernels::constants::CHUNK;

use super::{
    THREADS, Table,
    math::{gelu, or_zero},
};
use crate::engine::cube::program::{LATE, NONE, Program, Region, address, wave_for};

/// A block's outputs are a square of this side. These products are small, and larger tiles would
/// leave most of a device idle.
const SIDE: usize = 32;
/// How much of the inner dimension is in shared memory at once. It divides [`CHUNK`].
const SLICE: usize = 64;
/// Odd, so that threads which store along a tile's depth hit different banks.
const PITCH: usize = SIDE + 1;
/// The numbers of each factor's slice that one thread fetches.
const FETCHED: usize = SIDE * SLICE / THREADS;
/// A thread's outputs.
const ROWS: usize = 2;
const COLUMNS: usize = 4;
/// The multiply-adds of one output between two looks at the loop's end.
const RUN: usize = 8;

const AS_IT_IS: usize = 0;
const ACTIVATED: usize = 1;
const TIMES: usize = 2;
const CONTINUED: usize = 3;
/// Each chunk is a block's whole sum, and has a matrix of its own in `out`.
const IN_PARTS: usize = 4;

task! {
    Product for Product {
        rows, columns,
        /// Where the words of the [`Pair`]s lie whose products are added.
        pairs, pair_count,
        bias, start, finish, slopes, out,
    }
}

task! {
    /// Each factor has a stride along the outputs and one along the depth.
    Pair for Product { depth, left, left_across, left_along, right, right_across, right_along }
}

/// Which of a slice's numbers a thread fetches. Neighbouring threads take neighbours in memory.
#[derive(CubeType, Clone, Copy)]
struct Fetch {
    across: usize,
    along: usize,
    across_step: usize,
    along_step: usize,
}

#[cube]
impl Fetch {
    fn new(along_stride: usize) -> Self {
        let (unit, along_depth) = (UNIT_POS as usize, along_stride == 1);
        Fetch {
            across: select(along_depth, unit / SLICE, unit % SIDE),
            along: select(along_depth, unit % SLICE, unit / SIDE),
            across_step: select(along_depth, THREADS / SLICE, 0usize),
            along_step: select(along_depth, 0usize, THREADS / SIDE),
        }
    }

    /// `strides` and `limits` are across and along.
    fn load(
        &self,
        memory: &Array<f32>,
        corner: usize,
        strides: (usize, usize),
        limits: (usize, usize),
        padding: f32,
        into: &mut Array<f32>,
    ) {
        let first = corner + self.across * strides.0 + self.along * strides.1;
        let step = self.across_step * strides.0 + self.along_step * strides.1;
        #[unroll]
        for index in 0..FETCHED {
            let mut value = padding;
            if self.across + index * self.across_step < limits.0
                && self.along + index * self.along_step < limits.1
            {
                value = memory[first + index * step];
            }
            into[index] = value;
        }
    }

    fn store(&self, fetched: &Array<f32>, tile: &mut SharedMemory<f32>) {
        let first = self.along * PITCH + self.across;
        let step = self.along_step * PITCH + self.across_step;
        #[unroll]
        for index in 0..FETCHED {
            tile[first + index * step] = fetched[index];
        }
    }
}

#[cube(launch_unchecked)]
pub(super) fn product_kernel(memory: &mut Array<f32>, words: &Array<u32>, table: Table) {
    let (at, block) = table.find(words);
    let task = Product::read(words, at);
    let (across, down) = (task.columns.div_ceil(SIDE), task.rows.div_ceil(SIDE));
    let (top, left, part) =
        (block / across % down * SIDE, block % across * SIDE, block / across / down);
    let own_row = UNIT_POS as usize / comptime!(SIDE / COLUMNS);
    let own_column = UNIT_POS as usize % comptime!(SIDE / COLUMNS);

    let mut totals = Array::<f32>::new(ROWS * COLUMNS);
    let mut sums = Array::<f32>::new(ROWS * COLUMNS);
    #[unroll]
    for output in 0..ROWS * COLUMNS {
        let row = top + own_row + comptime!(output / COLUMNS * (SIDE / ROWS));
        let column = left + own_column + comptime!(output % COLUMNS * (SIDE / COLUMNS));
        let mut total = 0.0f32;
        if row < task.rows && column < task.columns {
            total = or_zero(memory, task.bias, column);
            if task.start != NONE {
                let start = memory[task.start + row * task.columns + column];
                total = select(task.finish == CONTINUED, start, total + start);
            }
        }
        totals[output] = total;
        sums[output] = 0.0;
    }

    let mut lefts = SharedMemory::<f32>::new(SLICE * PITCH);
    let mut rights = SharedMemory::<f32>::new(SLICE * PITCH);
    let mut next_left = Array::<f32>::new(FETCHED);
    let mut next_right = Array::<f32>::new(FETCHED);
    for index in 0..task.pair_count {
        let pair = Pair::read(
            words,
            task.pairs + index * comptime!(size_of::<Pair>() / size_of::<usize>()),
        );
        let (of_left, of_right) = (Fetch::new(pair.left_along), Fetch::new(pair.right_along));
        let first = part * CHUNK;
        let end = select(
            task.finish == IN_PARTS && first + CHUNK < pair.depth,
            first + CHUNK,
            pair.depth,
        );
        // A slice is fetched into registers while the one before it is multiplied.
        for turn in 0..(end - first).div_ceil(SLICE) + 1 {
            let fetching = first + turn * SLICE;
            if fetching < end {
                // Past the depth the products are -0, which changes no sum.
                of_left.load(
                    memory,
                    pair.left + top * pair.left_across + fetching * pair.left_along,
                    (pair.left_across, pair.left_along),
                    (task.rows - top, end - fetching),
                    0.0,
                    &mut next_left,
                );
                of_right.load(
                    memory,
                    pair.right + left * pair.right_across + fetching * pair.right_along,
                    (pair.right_across, pair.right_along),
                    (task.columns - left, end - fetching),
                    -0.0,
                    &mut next_right,
                );
            }
            if turn > 0 {
                let depth = select(fetching < end, SLICE, end + SLICE - fetching);
                if top + own_row < task.rows {
                    multiply(&lefts, &rights, own_row, own_column, depth, &mut sums);
                }
                if fetching >= end || fetching.is_multiple_of(CHUNK) {
                    #[unroll]
                    for output in 0..ROWS * COLUMNS {
                        totals[output] += sums[output];
                        sums[output] = 0.0;
                    }
                }
            }
            if fetching < end {
                sync_cube();
                of_left.store(&next_left, &mut lefts);
                of_right.store(&next_right, &mut rights);
                sync_cube();
            }
        }
    }

    #[unroll]
    for output in 0..ROWS * COLUMNS {
        let row = top + own_row + comptime!(output / COLUMNS * (SIDE / ROWS));
        let column = left + own_column + comptime!(output % COLUMNS * (SIDE / COLUMNS));
        if row < task.rows && column < task.columns {
            let place = (part * task.rows + row) * task.columns + column;
            let mut total = totals[output];
            if task.finish == TIMES {
                total *= memory[task.slopes + place];
            } else if task.finish == ACTIVATED {
                let (value, slope) = gelu(total);
                total = value;
                if task.slopes != NONE {
                    memory[task.slopes + place] = slope;
                }
            }
            memory[task.out + place] = total;
        }
    }
}

#[cube]
fn multiply(
    lefts: &SharedMemory<f32>,
    rights: &SharedMemory<f32>,
    own_row: usize,
    own_column: usize,
    depth: usize,
    sums: &mut Array<f32>,
) {
    for run in 0..depth.div_ceil(RUN) {
        #[unroll]
        for step in 0..RUN {
            let inner = (run * RUN + step) * PITCH;
            #[unroll]
            for output in 0..ROWS * COLUMNS {
                let a = lefts[inner + own_row + comptime!(output / COLUMNS * (SIDE / ROWS))];
                let b = rights[inner + own_column + comptime!(output % COLUMNS * (SIDE / COLUMNS))];
                sums[output] = fma(a, b, sums[output]);
            }
        }
    }
}

/// Two matrices to multiply.
#[derive(Clone, Copy)]
pub(crate) struct Factors {
    pair: Pair,
    rows: usize,
    columns: usize,
    regions: [Region; 2],
}

impl Factors {
    pub fn plain(left: Region, right: Region) -> Self {
        let pair = Pair {
            depth: left.columns,
            left: left.at,
            left_across: left.columns,
            left_along: 1,
            right: right.at,
            right_across: 1,
            right_along: right.columns,
        };
        Self { pair, rows: left.rows, columns: right.columns, regions: [left, right] }
    }

    pub fn against_transposed(left: Region, right: Region) -> Self {
        let plain = Self::plain(left, right);
        let pair = Pair { right_across: right.columns, right_along: 1, ..plain.pair };
        Self { pair, columns: right.rows, ..plain }
    }
}

/// What becomes of a product's sums.
#[derive(Clone, Copy)]
pub(crate) enum Finish {
    AsItIs,
    /// They go on from a gradient, which unlike a residual is not first added to a bias or zero.
    Continued,
    /// GELU, with its slopes kept here.
    Activated(Option<Region>),
    /// Times the slopes that were kept.
    Times(Region),
}

impl Program {
    /// The sum of several products of one shape.
    pub fn product(
        &mut self,
        factors: &[Factors],
        bias: Option<Region>,
        start: Option<Region>,
        finish: Finish,
    ) -> Region {
        let out = self.fresh(factors[0].rows, factors[0].columns);
        let (finish, slopes) = match finish {
            Finish::AsItIs => (AS_IT_IS, None),
            Finish::Continued => (CONTINUED, None),
            Finish::Activated(slopes) => (ACTIVATED, slopes),
            Finish::Times(slopes) => (TIMES, Some(slopes)),
        };
        let wave = wave_for(factors.iter().flat_map(|factors| factors.regions).chain(start));
        let [bias, start, slopes] = [bias, start, slopes].map(address);
        let task = Product { bias, start, finish, slopes, out: out.at, ..self.task_for(factors) };
        self.add(wave, task.tiles(), task);
        out.written_in(wave)
    }

    /// `xᵀ × d_out`, as a row of parts for each chunk of their rows.
    pub fn weight_gradient(&mut self, x: Region, d_out: Region) -> Region {
        self.in_parts(x, [1, x.columns], d_out)
    }

    /// The sum of each column, as a row of parts for each chunk of the rows.
    pub fn column_sums(&mut self, matrix: Region) -> Region {
        self.in_parts(Self::ones(matrix.rows, 1), [0, 0], matrix)
    }

    fn in_parts(
        &mut self,
        x: Region,
        [left_across, left_along]: [usize; 2],
        d_out: Region,
    ) -> Region {
        let plain = Factors::plain(x, d_out);
        let pair = Pair { depth: x.rows, left_across, left_along, ..plain.pair };
        let out = self.fresh(x.rows.div_ceil(CHUNK), x.columns * d_out.columns);
        let task = self.task_for(&[Factors { pair, rows: x.columns, ..plain }]);
        self.add(LATE, out.rows * task.tiles(), Product { finish: IN_PARTS, out: out.at, ..task });
        out.written_in(LATE)
    }

    fn task_for(&mut self, factors: &[Factors]) -> Product {
        let pairs = self.list(factors.iter().flat_map(|factors| super::Task::words(factors.pair)));
        let Factors { rows, columns, .. } = factors[0];
        Product { rows, columns, pairs, pair_count: factors.len(), ..Product::default() }
    }
}

impl Product {
    fn tiles(self) -> usize {
        self.rows.div_ceil(SIDE) * self.columns.div_ceil(SIDE)
    }
}
