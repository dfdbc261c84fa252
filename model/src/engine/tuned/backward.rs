//! The backward pass over the tape.

use std::mem::take;

use proof_kernels::{
    Buffer, Gradient, feed_forward::Scratch, gelu, lookup::add_gathered, norm, rows,
};

use super::{Attend, FeedForward, Op, Operands, Step, Values, Var};
use crate::engine::gradient_flow::{Tracked, Uses};

pub(super) struct Gradients {
    pub(super) weights: Vec<Buffer>,
    computed: Vec<Option<Buffer>>,
    tracked: Tracked,
    /// Last freed, first reused: it is the likeliest to be in cache.
    spare: Vec<Buffer>,
}

/// The gradient of one matrix, while a kernel adds to it.
struct Lent {
    var: Var,
    buffer: Buffer,
    is_blank: bool,
}

impl Lent {
    fn gradient(&mut self) -> Gradient<'_> {
        match self.is_blank {
            true => Gradient::blank(&mut self.buffer),
            false => Gradient::so_far(&mut self.buffer),
        }
    }
}

impl Gradients {
    pub(super) fn new(weights: Vec<Buffer>) -> Self {
        Self { weights, computed: Vec::new(), tracked: Tracked::default(), spare: Vec::new() }
    }

    pub(super) fn begin(&mut self, tape: &[Step]) {
        self.computed.resize_with(tape.len(), || None);
        self.tracked = Tracked::of(tape.iter().map(|step| &step.op));
    }

    pub(super) fn add(&mut self, var: Var, gradient: &[f32]) {
        let mut lent = self.borrow(var, gradient.len());
        rows::add(lent.gradient().filled(), gradient);
        self.give_back(lent);
    }

    /// Lends a kernel the gradients of several different matrices at once.
    fn lend<const N: usize>(
        &mut self,
        vars: [Var; N],
        values: &Values,
        kernel: impl FnOnce([Gradient; N]),
    ) {
        let mut lent = vars.map(|var| self.borrow(var, values.of(var).len()));
        kernel(lent.each_mut().map(Lent::gradient));
        lent.into_iter().for_each(|lent| self.give_back(lent));
    }

    fn borrow(&mut self, var: Var, len: usize) -> Lent {
        let so_far = match var {
            Var::Weight(index) => Some(take(&mut self.weights[index])),
            Var::Stored(_) => unreachable!("stored rows are only ever read by a sum of rows"),
            Var::Computed(index) => self.computed[index].take(),
        };
        let is_blank = so_far.is_none();
        let buffer = so_far.unwrap_or_else(|| self.spare.pop().unwrap_or_default().resized(len));
        Lent { var, buffer, is_blank }
    }

    fn give_back(&mut self, Lent { var, buffer, .. }: Lent) {
        match var {
            Var::Weight(index) => self.weights[index] = buffer,
            Var::Stored(_) => unreachable!("stored rows have no gradient to lend"),
            Var::Computed(index) => self.computed[index] = Some(buffer),
        }
    }

    pub(super) fn propagate(&mut self, tape: &[Step], values: &Values, scratch: &mut Scratch) {
        for (index, step) in tape.iter().enumerate().rev() {
            let Some(d_out) = self.computed[index].take() else {
                continue;
            };
            self.step(step, values, &d_out, scratch);
            match step.op {
                Op::Linear { residual: Some(residual), .. } | Op::FeedForward { residual, .. } => {
                    self.pass_on(d_out, residual);
                }
                _ => self.spare.push(d_out),
            }
        }
    }

    /// A residual's gradient is its result's, so the buffer itself moves if it is the first.
    fn pass_on(&mut self, gradient: Buffer, residual: Var) {
        match residual {
            Var::Computed(index) if self.computed[index].is_none() => {
                self.computed[index] = Some(gradient)
            }
            _ => {
                self.add(residual, &gradient);
                self.spare.push(gradient);
            }
        }
    }

    fn step(&mut self, step: &Step, values: &Values, d_out: &[f32], scratch: &mut Scratch) {
        match &step.op {
            &Op::Linear { x, map, .. } => {
                let wanted = [self.tracked.has(x).then_some(x), map.bias];
                let mut lent = wanted.map(|var| Some(self.borrow(var?, values.of(var?).len())));
                let [d_x, d_bias] = lent.each_mut().map(|lent| lent.as_mut().map(Lent::gradient));
                self.lend([map.weight], values, |[d_weight]| {
                    let (d_weight, d_bias) = (d_weight.filled(), d_bias.map(Gradient::filled));
                    values.linear(map).backward(values.of(x), d_out, d_x, d_weight, d_bias);
                });
                lent.into_iter().flatten().for_each(|lent| self.give_back(lent));
            }
            &Op::Gelu(x) => {
                self.lend([x], values, |[d_x]| gelu::backward(values.of(x), d_out, d_x))
            }
            &Op::RmsNorm { x, gain } => self.lend([x, gain], values, |[d_x, d_gain]| {
                norm::backward(values.of(x), values.of(gain), d_out, d_x, d_gain.filled());
            }),
            &Op::FeedForward { x, weights, .. } => {
                let vars = [x, weights.up, weights.up_bias, weights.down, weights.down_bias];
                self.lend(vars, values, |[d_x, d_weights @ ..]| {
                    let [up, up_bias, down, down_bias] = d_weights.map(Gradient::filled);
                    let d_weights = FeedForward { up, up_bias, down, down_bias };
                    let layer = values.feed_forward(weights);
                    layer.backward(values.of(x), &step.saved, d_out, d_x, d_weights, scratch);
                });
            }
            Op::Attend(attend) => self.attend(attend, &step.saved, values, d_out),
            Op::RowSums(row_sums) => {
                for Uses { source, terms, ends } in
                    row_sums.uses(&self.tracked, |var| values.of(var).len())
                {
                    self.lend([source], values, |[d_source]| {
                        add_gathered(d_source, row_sums.columns, d_out, &terms, &ends);
                    });
                }
            }
            &Op::Join(left, right) => self.lend([left, right], values, |gradients| {
                let [d_left, d_right] = gradients.map(Gradient::filled);
                let (split, rest) = (values.columns(left), values.columns(right));
                let halves = d_left.chunks_exact_mut(split).zip(d_right.chunks_exact_mut(rest));
                for ((d_left, d_right), d_out) in halves.zip(d_out.chunks_exact(split + rest)) {
                    for (into, gradient) in d_left.iter_mut().zip(d_out) {
                        *into += gradient;
                    }
                    for (into, gradient) in d_right.iter_mut().zip(&d_out[split..]) {
                        *into += gradient;
                    }
                }
            }),
            Op::Constant(_) => {}
        }
    }

    fn attend(&mut self, attend: &Attend, column_gains: &[f32], values: &Values, d_out: &[f32]) {
        let (kernel, inputs) = (values.attention(attend, column_gains), attend.inputs);
        let mut d_columns = vec![0.0; column_gains.len()];
        let d_gains = d_columns.split_at_mut(kernel.query_gain.len()).into();
        self.lend(
            [inputs.queries, inputs.keys, inputs.values],
            values,
            |[queries, keys, d_values]| {
                let d_inputs = Operands { queries, keys, values: d_values };
                kernel.backward(values.operands(inputs), d_out, d_inputs, d_gains);
            },
        );
        let d_gains = values.head_gains(attend).gradients(&d_columns);
        self.add(attend.query_gain, &d_gains.queries);
        self.add(attend.key_gain, &d_gains.keys);
        self.add(attend.head_scales, &d_gains.scales);
    }
}
