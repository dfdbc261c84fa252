//! The backward pass over the tape, in the order of [`gradient_flow`](crate::engine::gradient_flow).

use std::mem::take;

use super::{
    forward::{Saved, Step, Tape},
    kernels::product::{Factors, Finish},
    program::{Program, Region},
};
use crate::engine::{Affine, Loss, Op, Var, gradient_flow::Tracked};

pub(super) struct Gradients<'a> {
    tape: &'a Tape,
    program: &'a mut Program,
    tracked: Tracked,
    computed: Vec<Sum>,
    /// For each weight, matrices whose rows are each a part of its gradient.
    parts: Vec<Vec<Region>>,
}

/// A result's gradient so far.
#[derive(Default)]
struct Sum {
    start: Option<Region>,
    /// Held back, so that those of queries, keys and values become one task.
    products: Vec<Factors>,
}

impl<'a> Gradients<'a> {
    pub(super) fn new(tape: &'a Tape, program: &'a mut Program) -> Self {
        Self {
            tracked: Tracked::of(tape.steps.iter().map(|step| &step.op)),
            computed: tape.steps.iter().map(|_| Sum::default()).collect(),
            parts: vec![Vec::new(); tape.weights.len()],
            tape,
            program,
        }
    }

    /// Returns the parts of the loss.
    pub(super) fn add_loss(&mut self, loss: &Loss) -> Region {
        let (values, slopes) = self.program.loss(loss, self.tape.get(loss.output));
        self.add(loss.output, slopes);
        self.program.column_sums(values)
    }

    /// Returns the parts of each weight's gradient.
    pub(super) fn propagate(mut self) -> Vec<Vec<Region>> {
        for (index, step) in self.tape.steps.iter().enumerate().rev() {
            if let Some(d_out) = self.take(Var::Computed(index)) {
                self.step(step, d_out);
            }
        }
        self.parts
    }

    fn sum(&mut self, var: Var) -> &mut Sum {
        let Var::Computed(index) = var else {
            unreachable!("weights and stored rows only ever enter a pass through a sum of rows")
        };
        &mut self.computed[index]
    }

    fn take(&mut self, var: Var) -> Option<Region> {
        let Sum { start, products } = take(self.sum(var));
        match products.is_empty() {
            true => start,
            false => Some(self.program.product(&products, None, start, Finish::Continued)),
        }
    }

    /// Replaces the gradient of `var` by what `plan` makes of it.
    fn extend(&mut self, var: Var, plan: impl FnOnce(&mut Program, Option<Region>) -> Region) {
        let start = self.take(var);
        self.sum(var).start = Some(plan(self.program, start));
    }

    fn add(&mut self, var: Var, gradient: Region) {
        self.extend(var, |program, start| match start {
            None => gradient,
            Some(_) => program.add_columns(start, gradient, 0..gradient.columns),
        });
    }

    fn add_parts(&mut self, weight: Var, parts: Region) {
        let Var::Weight(index) = weight else { unreachable!("maps and gains are weights") };
        self.parts[index].push(parts);
    }

    fn add_map(&mut self, map: Affine, x: Region, d_out: Region) {
        let parts = self.program.weight_gradient(x, d_out);
        self.add_parts(map.weight, parts);
        if let Some(bias) = map.bias {
            let parts = self.program.column_sums(d_out);
            self.add_parts(bias, parts);
        }
    }

    fn add_through(&mut self, x: Var, weight: Var, d_out: Region) {
        if self.tracked.has(x) {
            let factors = Factors::against_transposed(d_out, self.tape.get(weight));
            self.sum(x).products.push(factors);
        }
    }

    fn step(&mut self, step: &Step, d_out: Region) {
        let tape = self.tape;
        match (&step.op, &step.saved) {
            (&Op::Linear { x, map, residual }, _) => {
                self.add_map(map, tape.get(x), d_out);
                self.add_through(x, map.weight, d_out);
                residual.inspect(|&residual| self.add(residual, d_out));
            }
            (&Op::Gelu(x), _) => {
                self.extend(x, |program, start| program.gelu_backward(tape.get(x), d_out, start));
            }
            (&Op::RmsNorm { x, gain }, _) => {
                let start = self.take(x);
                let (d_x, shares) =
                    self.program.norm_backward(tape.get(x), tape.get(gain), d_out, start);
                self.sum(x).start = Some(d_x);
                let parts = self.program.column_sums(shares);
                self.add_parts(gain, parts);
            }
            (&Op::FeedForward { x, residual, weights }, &Saved::Middle { activated, slopes }) => {
                let factors = [Factors::against_transposed(d_out, tape.get(weights.down))];
                let d_middle = self.program.product(&factors, None, None, Finish::Times(slopes));
                let up = Affine { weight: weights.up, bias: Some(weights.up_bias) };
                let down = Affine { weight: weights.down, bias: Some(weights.down_bias) };
                self.add_map(down, activated, d_out);
                self.add_map(up, tape.get(x), d_middle);
                self.add_through(x, weights.up, d_middle);
                self.add(residual, d_out);
            }
            (Op::Attend(attend), Saved::Attended(attended)) => {
                let (d_inputs, d_gains) = self.program.attend_backward(attended, d_out);
                self.add(attend.inputs.queries, d_inputs.queries);
                self.add(attend.inputs.keys, d_inputs.keys);
                self.add(attend.inputs.values, d_inputs.values);
                self.add_parts(attend.query_gain, d_gains.queries);
                self.add_parts(attend.key_gain, d_gains.keys);
                self.add_parts(attend.head_scales, d_gains.scales);
            }
            (Op::RowSums(row_sums), _) => {
                for uses in row_sums.uses(&self.tracked, |var| tape.get(var).len()) {
                    let like = tape.get(uses.source);
                    match uses.source {
                        Var::Weight(_) => {
                            let parts = self.program.gather_parts(&uses, d_out);
                            self.add_parts(uses.source, parts);
                        }
                        source => self.extend(source, |program, start| {
                            program.gather(&uses, d_out, start, like)
                        }),
                    }
                }
            }
            (&Op::Join(left, right), _) => {
                let split = tape.get(left).columns;
                for (var, columns) in [(left, 0..split), (right, split..d_out.columns)] {
                    self.extend(var, |program, start| program.add_columns(start, d_out, columns));
                }
            }
            (Op::Constant(_), _) => {}
            (Op::FeedForward { .. } | Op::Attend(_), _) => {
                unreachable!("a pass that learns saves what these need")
            }
        }
    }
}
