//! The fused GPU engine, in CubeCL kernels that follow the order of the CPU's operations exactly.
//!
//! A step is planned on the host as a [`Program`] of tasks over one device buffer. The program is
//! uploaded once, and tasks of one kind that do not depend on each other share a launch.

mod backward;
mod forward;
mod kernels;
mod program;
mod runner;
mod task;

use std::mem::take;

use cubecl::Runtime;

use self::{
    backward::Gradients,
    forward::Tape,
    program::{ALIGNMENT, Program, Region},
};
pub(crate) use self::{kernels::Sums, runner::Runner};
use super::{Engine, Log, Loss, Matrix, Op, Update, Var, digest};
use crate::error::Result;

/// The buffer holds, in order: the weights, Adam's two running means, the stored matrices, the log,
/// and whatever the current pass computes.
pub(crate) struct Cube<R: Runtime> {
    runner: Runner<R>,
    program: Program,
    tape: Tape,
    /// Every weight, one after another.
    weights: Region,
    /// Adam's running means of each gradient and of its square, laid out in the same way.
    moments: [Region; 2],
    stored_start: usize,
    log_start: usize,
    log: Vec<Entry>,
    /// Where the log ends and a pass begins.
    pass_start: usize,
    learns: bool,
    /// Reading sends off the words that the tape refers to.
    was_read: bool,
    /// Where this pass's loss goes, if it has one.
    loss: Region,
    /// For each weight, the parts of its gradient, in the order that they are added.
    parts: Vec<Vec<Region>>,
}

enum Entry {
    Loss(Region),
    Weights(Region),
}

impl<R: Runtime> Cube<R> {
    pub(crate) fn new(matrices: &[Matrix], mut runner: Runner<R>) -> Self {
        let mut program = Program::new();
        let values = Vec::from_iter(matrices.iter().flat_map(|matrix| &matrix.values).copied());
        let weights = program.place(&values, 1).settled();
        let moments = [(); 2].map(|()| program.zeros(values.len()));
        runner.run(&mut program);

        let mut at = weights.at;
        let each = matrices.iter().map(|Matrix { values, columns }| {
            at += values.len();
            Region {
                at: at - values.len(),
                rows: values.len() / columns,
                columns: *columns,
                ..weights
            }
        });
        let end = program.end;
        Self {
            runner,
            tape: Tape::new(each.collect()),
            program,
            weights,
            moments,
            stored_start: end,
            log_start: end,
            log: Vec::new(),
            pass_start: end,
            learns: false,
            was_read: false,
            loss: weights,
            parts: Vec::new(),
        }
    }

    /// Runs what is planned, and frees the memory of the pass.
    fn end_pass(&mut self) {
        self.runner.run(&mut self.program);
        self.tape.clear();
        self.parts.clear();
        self.program.end = self.pass_start;
    }
}

impl<R: Runtime> Engine for Cube<R> {
    fn keeps_padding(&self) -> bool {
        false
    }

    fn store(&mut self, matrices: Vec<Matrix>) {
        self.end_pass();
        // Only training that failed leaves a log behind.
        self.log.clear();
        self.program.end = self.stored_start;
        let place = |matrix: &Matrix| self.program.place(&matrix.values, matrix.columns).settled();
        self.tape.stored = matrices.iter().map(place).collect();
        (self.log_start, self.pass_start) = (self.program.end, self.program.end);
    }

    fn begin(&mut self, learns: bool) {
        self.end_pass();
        (self.learns, self.was_read) = (learns, false);
        self.loss = self.program.fresh(1, 1);
    }

    fn apply(&mut self, op: Op) -> Var {
        assert!(!self.was_read, "a pass is planned whole before it is read");
        self.tape.apply(op, self.learns, &mut self.program)
    }

    fn read(&mut self, var: Var) -> Result<Vec<f32>> {
        self.runner.run(&mut self.program);
        self.was_read = true;
        self.runner.download(self.tape.get(var).span())
    }

    fn minimise(&mut self, losses: Vec<Loss>) {
        assert!(!self.was_read, "a pass is planned whole before it is read");
        let mut gradients = Gradients::new(&self.tape, &mut self.program);
        let sums = Vec::from_iter(losses.iter().map(|loss| gradients.add_loss(loss)));
        if self.learns {
            self.parts = gradients.propagate();
        }
        self.program.sum_parts(&sums, self.loss);
        self.log.push(Entry::Loss(self.loss));
        self.pass_start = self.loss.at + ALIGNMENT;
    }

    fn update(&mut self, update: Update) {
        for (&weight, parts) in self.tape.weights.iter().zip(&self.parts) {
            let moments = self.moments.map(|moment| moment.at + weight.at - self.weights.at);
            self.program.update(parts, weight, moments, update);
        }
        self.end_pass();
    }

    fn log_weights(&mut self) {
        self.end_pass();
        self.log.push(Entry::Weights(self.program.copy(self.weights)));
        self.pass_start = self.program.end;
    }

    fn take_log(&mut self) -> Result<Log> {
        self.end_pass();
        let (start, entries) = (self.log_start, take(&mut self.log));
        let numbers = self.runner.download(start..self.pass_start)?;
        (self.pass_start, self.program.end) = (start, start);
        let mut log = Log::default();
        for entry in entries {
            match entry {
                Entry::Loss(loss) => log.losses.push(numbers[loss.at - start]),
                Entry::Weights(copy) => {
                    log.digests.push(digest([&numbers[copy.at - start..][..copy.len()]]))
                }
            }
        }
        Ok(log)
    }

    fn gradients(&mut self) -> Result<Vec<Vec<f32>>> {
        let start = self.program.end;
        let pairs = self.tape.weights.iter().zip(&self.parts);
        let gradients = Vec::from_iter(pairs.map(|(&weight, parts)| {
            let gradient = self.program.fresh_like(weight);
            self.program.sum_parts(parts, gradient);
            gradient
        }));
        self.runner.run(&mut self.program);
        let numbers = self.runner.download(start..self.program.end)?;
        Ok(gradients.iter().map(|out| numbers[out.at - start..][..out.len()].to_vec()).collect())
    }
}
