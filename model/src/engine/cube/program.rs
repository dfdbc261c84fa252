//! The plan of a pass: where each matrix lies, and which tasks go in which launch.
//!
//! No task overwrites what another of its pass reads, so each can run in the first wave after its
//! inputs are ready. Only the update works in place, and it comes last.

use std::{collections::BTreeMap, mem::take, ops::Range};

use super::task::{Kernel, Task};

/// The address of an operand that is absent.
pub(super) const NONE: usize = 0;
/// The address of the number 1.
const ONE: usize = 1;
/// Matrices start on a multiple of this many numbers, which is a GPU's cache line.
pub(super) const ALIGNMENT: usize = 32;

/// A row-major matrix in the device's buffer.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub at: usize,
    pub rows: usize,
    pub columns: usize,
    /// The first wave that may read it.
    pub ready: Wave,
}

pub(super) type Wave = u32;
/// The weights' gradients wait for this wave, where together they fill the device.
pub(super) const LATE: Wave = 1 << 30;
/// After every other task.
pub(super) const LAST: Wave = LATE + 2;

impl Region {
    pub(super) fn len(self) -> usize {
        self.rows * self.columns
    }

    pub(super) fn span(self) -> Range<usize> {
        self.at..self.at + self.len()
    }

    /// As later programs see it.
    pub(super) fn settled(self) -> Self {
        Self { ready: 0, ..self }
    }

    pub(super) fn written_in(self, wave: Wave) -> Self {
        Self { ready: wave + 1, ..self }
    }
}

/// The first wave that may read all of `inputs`.
pub(super) fn wave_for(inputs: impl IntoIterator<Item = Region>) -> Wave {
    inputs.into_iter().map(|input| input.ready).max().unwrap_or(0)
}

pub(super) fn address(region: Option<Region>) -> usize {
    region.map_or(NONE, |region| region.at)
}

/// One launch: where its table lies in the words, and its numbers of tasks and of blocks.
pub(super) struct Launch {
    pub kernel: Kernel,
    pub table: usize,
    pub tasks: usize,
    pub blocks: usize,
}

#[derive(Default)]
struct Batch {
    /// For each task: its first block, and where it lies in the words.
    table: Vec<[u32; 2]>,
    blocks: usize,
}

pub(super) struct Program {
    /// Where the next matrix goes.
    pub end: usize,
    words: Vec<u32>,
    batches: BTreeMap<(Wave, Kernel), Batch>,
}

impl Program {
    /// The first program of a buffer.
    pub(super) fn new() -> Self {
        let mut program = Self { end: 0, words: Vec::new(), batches: BTreeMap::new() };
        program.place(&[f32::NAN, 1.0], 1);
        program
    }

    /// A matrix that is 1 everywhere, given strides of 0.
    pub(super) fn ones(rows: usize, columns: usize) -> Region {
        Region { at: ONE, rows, columns, ready: 0 }
    }

    /// Room for a matrix.
    pub(super) fn fresh(&mut self, rows: usize, columns: usize) -> Region {
        let region = Region { at: self.end, rows, columns, ready: 0 };
        self.end += region.len().next_multiple_of(ALIGNMENT);
        region
    }

    pub(super) fn fresh_like(&mut self, other: Region) -> Region {
        self.fresh(other.rows, other.columns)
    }

    /// Adds words for tasks to read, and says where they start.
    pub(super) fn list(&mut self, words: impl IntoIterator<Item = u32>) -> usize {
        let start = self.words.len();
        self.words.extend(words);
        start
    }

    pub(super) fn list_numbers(&mut self, numbers: &[f32]) -> usize {
        self.list(numbers.iter().map(|number| number.to_bits()))
    }

    pub(super) fn add<T: Task>(&mut self, wave: Wave, blocks: usize, task: T) {
        if blocks > 0 {
            let at = self.list(task.words());
            let batch = self.batches.entry((wave, T::KERNEL)).or_default();
            batch.table.push([batch.blocks as u32, at as u32]);
            batch.blocks += blocks;
        }
    }

    /// The words to upload and the launches to make, in order. It leaves no task behind.
    pub(super) fn take(&mut self) -> (Vec<u32>, Vec<Launch>) {
        let launches =
            Vec::from_iter(take(&mut self.batches).into_iter().map(|((_, kernel), batch)| {
                let (tasks, blocks) = (batch.table.len(), batch.blocks);
                Launch { kernel, table: self.list(batch.table.into_flattened()), tasks, blocks }
            }));
        let room = Vec::with_capacity(self.words.len());
        (std::mem::replace(&mut self.words, room), launches)
    }
}
