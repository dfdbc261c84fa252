//! The plain form of each operation: what the fused kernels must agree with.

use burn_autodiff::Autodiff;
use burn_tensor::{
    Tensor, TensorData,
    activation::{gelu_approximate, log_sigmoid, log_softmax, softmax},
    backend::Backend,
};
use proof_kernels::norm::EPSILON;

use super::{Burn, Tracked};
use crate::engine::{Affine, Attend, Loss, Objective, Op, RowSums, Slots, Var};

/// Indexed by group, head, slot and column.
type Heads<B> = Tensor<Autodiff<B>, 4>;

impl<B: Backend> Burn<B> {
    pub(super) fn compute(&self, op: Op) -> Tracked<B> {
        match op {
            Op::Linear { x, map, residual: None } => self.affine(self.get(x), map),
            Op::Linear { x, map, residual: Some(residual) } => {
                self.get(residual) + self.affine(self.get(x), map)
            }
            Op::Gelu(x) => gelu_approximate(self.get(x)),
            Op::RmsNorm { x, gain } => rms_norm(self.get(x), self.get(gain)),
            Op::FeedForward { x, residual, weights } => {
                let up = Affine { weight: weights.up, bias: Some(weights.up_bias) };
                let down = Affine { weight: weights.down, bias: Some(weights.down_bias) };
                self.get(residual)
                    + self.affine(gelu_approximate(self.affine(self.get(x), up)), down)
            }
            Op::Attend(attend) => self.attend(&attend),
            Op::RowSums(row_sums) => self.sum_rows(&row_sums),
            Op::Join(left, right) => Tensor::cat(vec![self.get(left), self.get(right)], 1),
            Op::Constant(matrix) => self.upload(matrix.values, matrix.columns),
        }
    }

    fn affine(&self, x: Tracked<B>, map: Affine) -> Tracked<B> {
        let product = x.matmul(self.get(map.weight));
        match map.bias {
            Some(bias) => product + self.get(bias),
            None => product,
        }
    }

    fn attend(&self, attend: &Attend) -> Tracked<B> {
        let [_, heads] = self.get(attend.head_scales).dims();
        let [_, width] = self.get(attend.query_gain).dims();
        let groups = attend.queries.groups();
        let by_head =
            |var: Var, slots: &Slots| self.get(var).reshape([slots.rows.len() * heads, width]);
        let grouped = |x: Tracked<B>, slots: &Slots| {
            x.reshape([groups, slots.per_group, heads, width]).swap_dims(1, 2)
        };
        let shaped = |var: Var, gain: Var, slots: &Slots| -> Heads<B> {
            let x = rms_norm(by_head(var, slots), self.get(gain));
            let Some(rotation) = &attend.rotation else {
                return grouped(x, slots);
            };
            let [cos, sin] = [0, 1].map(|part| {
                let pairs = rotation[..slots.per_group * width].chunks(2);
                self.upload(pairs.flat_map(|pair| [pair[part]; 2]).collect(), width)
                    .unsqueeze::<4>()
            });
            let perpendicular = x.clone().matmul(self.quarter_turn(width));
            grouped(x, slots) * cos + grouped(perpendicular, slots) * sin
        };
        let scales = self.get(attend.head_scales).reshape([1, heads, 1, 1]) / (width as f32).sqrt();
        let queries = shaped(attend.inputs.queries, attend.query_gain, &attend.queries) * scales;
        let keys = shaped(attend.inputs.keys, attend.key_gain, &attend.keys);
        let values = grouped(by_head(attend.inputs.values, &attend.keys), &attend.keys);

        let present = attend.keys.rows.iter().map(|row| f32::from(row.is_some())).collect();
        let present: Heads<B> =
            self.upload(present, 1).reshape([groups, 1, 1, attend.keys.per_group]);
        let scores = queries.matmul(keys.swap_dims(2, 3)) + (present.clone() - 1.0) * 1e30;
        let mixed = (softmax(scores, 3) * present).matmul(values);
        mixed.swap_dims(1, 2).reshape([attend.queries.rows.len(), heads * width])
    }

    /// The matrix that takes each adjacent pair (x, y) to (−y, x).
    fn quarter_turn(&self, width: usize) -> Tracked<B> {
        let mut matrix = vec![0.0; width * width];
        for x in (0..width).step_by(2) {
            matrix[x * width + x + 1] = 1.0;
            matrix[(x + 1) * width + x] = -1.0;
        }
        self.upload(matrix, width)
    }

    fn sum_rows(&self, row_sums: &RowSums) -> Tracked<B> {
        let (rows, fan_in, columns) = (row_sums.ends.len(), row_sums.fan_in, row_sums.columns);
        let mut sources: Vec<(Var, usize)> = Vec::new();
        let (mut stack, mut height) = (Vec::new(), 0);
        let (mut indices, mut weights) = (vec![0; rows * fan_in], vec![0.0; rows * fan_in]);
        for (row, terms) in row_sums.rows().enumerate() {
            for (at, term) in (row * fan_in..).zip(terms) {
                let known = sources.iter().find(|(source, _)| *source == term.source);
                let first = known.map(|&(_, first)| first).unwrap_or_else(|| {
                    let source = self.get(term.source).reshape([-1, columns as i32]);
                    let first = height;
                    height += source.dims()[0];
                    stack.push(source);
                    sources.push((term.source, first));
                    first
                });
                (indices[at], weights[at]) = (first as i32 + term.row as i32, term.weight as f32);
            }
        }
        let stack = match stack.len() {
            0 => return Tensor::zeros([rows, columns], &self.device),
            1 => stack.remove(0),
            _ => Tensor::cat(stack, 0),
        };
        let indices = Tensor::from_data(TensorData::new(indices, [rows * fan_in]), &self.device);
        let terms = stack.select(0, indices) * self.upload(weights, 1);
        if fan_in == 1 {
            return terms;
        }
        terms.reshape([rows, fan_in, columns]).sum_dim(1).reshape([rows, columns])
    }

    pub(super) fn loss(&self, loss: Loss) -> Tensor<Autodiff<B>, 1> {
        let output = self.get(loss.output);
        let truth = self.upload(loss.truth, output.dims()[1]);
        let losses = match loss.objective {
            Objective::SquaredError => squared(output - truth),
            Objective::AbsoluteError => absolute(output - truth),
            Objective::BinaryCrossEntropy => output.clone() * (-truth + 1.0) - log_sigmoid(output),
            Objective::CrossEntropy => -log_softmax(output, 1) * truth,
        };
        (losses * self.upload(loss.weights, 1)).sum()
    }
}

/// With the fused kernels' slope of 1 at zero, where `abs` has 0.
fn absolute<B: Backend>(x: Tensor<B, 2>) -> Tensor<B, 2> {
    x.clone().mask_where(x.clone().lower_elem(0.0), -x)
}

fn squared<B: Backend>(x: Tensor<B, 2>) -> Tensor<B, 2> {
    x.clone() * x
}

fn rms_norm<B: Backend>(x: Tensor<B, 2>, gain: Tensor<B, 2>) -> Tensor<B, 2> {
    x.clone() / (squared(x).mean_dim(1) + EPSILON).sqrt() * gain
}
