//! `out = alpha × left × right + beta × out`, in the kernels' fixed order.
//!
//! Each output starts as `beta × out`, or as zero if `beta` is zero. Then, for each chunk of the
//! inner dimension in turn, it becomes `fma(alpha, chain, output)`, where the chain is
//! `t = fma(left, right, t)` over the chunk's terms from zero. Lanes, tiles, blocks and threads all
//! divide the outputs and never a sum, so none of them changes a bit.

mod blocks;
mod pack;
mod tile;

use std::ops::Range;

use crate::{instructions::InstructionSet, lanes::Real, threads};

/// A sum is cut into chunks of this many terms, as in `proof_kernels`.
pub const CHUNK: usize = 256;

/// Fewer multiply-adds than this are done before another thread could have joined in.
const WORK_OF_A_THREAD: usize = 1 << 19;
/// Packing an operand's row or column takes about as long as multiplying it by this many others.
const COST_OF_PACKING: usize = 12;
/// Threads divide the columns at multiples of this, which are whole vectors and cache lines.
const COLUMN_UNIT: usize = 16;

/// A matrix in the caller's memory. Steps count elements, and may be negative.
#[derive(Clone, Copy)]
pub struct Matrix<T> {
    pub start: *const T,
    pub row_step: isize,
    pub column_step: isize,
}

impl<T> Matrix<T> {
    pub fn transposed(self) -> Self {
        Self { start: self.start, row_step: self.column_step, column_step: self.row_step }
    }

    /// The part of it whose first element is at this row and column.
    #[inline(always)]
    pub fn shifted(self, row: usize, column: usize) -> Self {
        let offset = row as isize * self.row_step + column as isize * self.column_step;
        Self { start: self.start.wrapping_offset(offset), ..self }
    }
}

/// A product to compute. `left` has `rows` by `depth` elements, and `right` `depth` by `columns`.
/// To compute it is safe if all of those can be read, and if `out` can be written, overlaps
/// neither, and has a step of 1 along its rows or its columns.
#[derive(Clone, Copy)]
pub struct Product<T> {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub alpha: T,
    pub left: Matrix<T>,
    pub right: Matrix<T>,
    pub beta: T,
    pub out: Matrix<T>,
}

impl<T: Real> Product<T> {
    /// Computes it, on as many of PyTorch's threads as are worth waking.
    pub unsafe fn compute(self) {
        let set = InstructionSet::configured();
        threads::share(self.work() / WORK_OF_A_THREAD, |part, parts| {
            // SAFETY: the caller vouches for the whole, and parts share no output.
            unsafe { self.part(part, parts).compute_on(set) }
        });
    }

    /// Computes `count` products of one shape, whose outputs do not overlap.
    pub unsafe fn compute_each(count: usize, product: impl Fn(usize) -> Self) {
        let set = InstructionSet::configured();
        let work = if count == 0 { 0 } else { product(0).work() };
        threads::share(work.saturating_mul(count) / WORK_OF_A_THREAD, |part, parts| {
            // The products that cannot be dealt out evenly are each divided among all the threads.
            let dealt = count - count % parts;
            let whole = portion(dealt, 1, part, parts).map(&product);
            let divided = (dealt..count).map(|at| product(at).part(part, parts));
            // SAFETY: the caller vouches for each product, and threads share no output.
            whole.chain(divided).for_each(|product| unsafe { product.compute_on(set) });
        });
    }

    /// Computes it on this thread.
    pub unsafe fn compute_on(self, set: InstructionSet) {
        let product = self.along_rows();
        // SAFETY: the caller vouches for the matrices, and `set` for the instructions.
        unsafe {
            if self.rows == 0 || self.columns == 0 {
            } else if self.depth == 0 || self.alpha == T::ZERO {
                product.scale_only();
            } else if self.rows == 1 && self.columns == 1 {
                set.run(
                    #[inline(always)]
                    || product.single_output(),
                );
            } else if set.is_avx512() {
                blocks::multiply::<T::Avx512>(product);
            } else {
                blocks::multiply::<T::Avx2>(product);
            }
        }
    }

    /// One of the rectangles of outputs that together make the whole.
    pub fn part(self, part: usize, parts: usize) -> Self {
        if parts == 1 {
            return self;
        }
        let whole = self.along_rows();
        let time = |&down: &usize| {
            let rows = portion(whole.rows, 1, 0, down).len();
            let columns = portion(whole.columns, COLUMN_UNIT, 0, parts / down).len();
            (rows + COST_OF_PACKING) * (columns + COST_OF_PACKING / 2)
        };
        let grids = (1..=parts).filter(|&down| parts.is_multiple_of(down));
        let down = grids.min_by_key(time).unwrap_or(1);
        let rows = portion(whole.rows, 1, part % down, down);
        let columns = portion(whole.columns, COLUMN_UNIT, part / down, parts / down);
        Self {
            rows: rows.len(),
            columns: columns.len(),
            left: whole.left.shifted(rows.start, 0),
            right: whole.right.shifted(0, columns.start),
            out: whole.out.shifted(rows.start, columns.start),
            ..whole
        }
    }

    /// The time that it takes, in multiply-adds.
    fn work(self) -> usize {
        let outputs = (self.rows + COST_OF_PACKING / 2) * (self.columns + COST_OF_PACKING / 2);
        outputs.saturating_mul(self.depth)
    }

    /// The same sums, transposed if need be so that the outputs of a row are neighbours.
    fn along_rows(self) -> Self {
        let is_long_column = self.rows > self.columns && self.columns == 1;
        if self.out.column_step == 1 && !(is_long_column && self.out.row_step == 1) {
            return self;
        }
        Self {
            rows: self.columns,
            columns: self.rows,
            left: self.right.transposed(),
            right: self.left.transposed(),
            out: self.out.transposed(),
            ..self
        }
    }

    /// BLAS reads no old output when `beta` is zero, since the memory may hold anything.
    #[inline(always)]
    unsafe fn start_of(self, output: *const T) -> T {
        // SAFETY: the caller passes one of the outputs.
        if self.beta == T::ZERO { T::ZERO } else { self.beta * unsafe { *output } }
    }

    unsafe fn scale_only(self) {
        for row in 0..self.rows {
            for column in 0..self.columns {
                let output = self.out.shifted(row, column).start;
                // SAFETY: it is one of the outputs.
                unsafe { *output.cast_mut() = self.start_of(output) };
            }
        }
    }

    /// With one output there is nothing to put in lanes, so several chunks advance side by side.
    #[inline(always)]
    unsafe fn single_output(self) {
        const ABREAST: usize = 8;
        // SAFETY: every term is below `depth`, and the output is the only one.
        unsafe {
            let (left, right) = (self.left, self.right);
            let add =
                |chain, at| (*left.shifted(0, at).start).fma(*right.shifted(at, 0).start, chain);
            let mut sum = self.start_of(self.out.start);
            let abreast = self.depth - self.depth % (ABREAST * CHUNK);
            for first in (0..abreast).step_by(ABREAST * CHUNK) {
                let mut chains = [T::ZERO; ABREAST];
                for term in first..first + CHUNK {
                    for (chunk, chain) in chains.iter_mut().enumerate() {
                        *chain = add(*chain, term + chunk * CHUNK);
                    }
                }
                for chain in chains {
                    sum = self.alpha.fma(chain, sum);
                }
            }
            for first in (abreast..self.depth).step_by(CHUNK) {
                let mut chain = T::ZERO;
                for term in first..self.depth.min(first + CHUNK) {
                    chain = add(chain, term);
                }
                sum = self.alpha.fma(chain, sum);
            }
            *self.out.start.cast_mut() = sum;
        }
    }
}

/// One of `parts` nearly equal ranges that cover `0..length`, and meet at multiples of `unit`.
/// None is longer than the first.
fn portion(length: usize, unit: usize, part: usize, parts: usize) -> Range<usize> {
    let edge = |part: usize| ((length.div_ceil(unit) * part).div_ceil(parts) * unit).min(length);
    edge(part)..edge(part + 1)
}
