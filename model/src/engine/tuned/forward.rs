//! Each operation as a kernel call.

use std::mem::take;

use proof_kernels::{Buffer, feed_forward::Scratch, gelu, lookup::weighted_sums, norm};

use super::{Op, Value, Values};

/// Computes `op` in `out`, leaving in `saved` what its backward pass will need, if the pass `learns`.
pub(super) fn run(
    op: &Op,
    values: &Values,
    out: Buffer,
    saved: &mut Buffer,
    learns: bool,
    scratch: &mut Scratch,
) -> Value {
    let (rows, columns) = shape(op, values);
    let mut out = out.resized(rows * columns);
    match op {
        Op::Linear { x, map, residual } => {
            let residual = residual.map(|residual| values.of(residual));
            values.linear(*map).forward(values.of(*x), residual, &mut out);
        }
        Op::Gelu(x) => gelu::forward(values.of(*x), &mut out),
        Op::RmsNorm { x, gain } => norm::forward(values.of(*x), values.of(*gain), &mut out),
        Op::FeedForward { x, residual, weights } => {
            let layer = values.feed_forward(*weights);
            layer.forward(
                values.of(*x),
                values.of(*residual),
                learns.then_some(saved),
                &mut out,
                scratch,
            );
        }
        Op::Attend(attend) => {
            *saved = take(saved).holding(&values.head_gains(attend).columns());
            values.attention(attend, saved).forward(values.operands(attend.inputs), &mut out);
        }
        Op::RowSums(row_sums) => {
            let terms = Vec::from_iter(row_sums.terms.iter().map(|term| {
                (&values.of(term.source)[term.row as usize * columns..][..columns], term.weight)
            }));
            weighted_sums(&mut out, columns, &terms, &row_sums.ends);
        }
        Op::Join(left, right) => {
            let [lefts, rights] =
                [*left, *right].map(|var| values.of(var).chunks_exact(values.columns(var)));
            for ((left, right), out) in lefts.zip(rights).zip(out.chunks_exact_mut(columns)) {
                out[..left.len()].copy_from_slice(left);
                out[left.len()..].copy_from_slice(right);
            }
        }
        Op::Constant(matrix) => out.copy_from_slice(&matrix.values),
    }
    Value { numbers: out, columns }
}

fn shape(op: &Op, values: &Values) -> (usize, usize) {
    let like = |var| (values.rows(var), values.columns(var));
    match op {
        Op::Linear { x, map, .. } => (values.rows(*x), values.columns(map.weight)),
        Op::Gelu(x) | Op::RmsNorm { x, .. } | Op::FeedForward { x, .. } => like(*x),
        Op::Attend(attend) => like(attend.inputs.queries),
        Op::RowSums(row_sums) => (row_sums.ends.len(), row_sums.columns),
        Op::Join(left, right) => {
            (values.rows(*left), values.columns(*left) + values.columns(*right))
        }
        Op::Constant(matrix) => (matrix.values.len() / matrix.columns, matrix.columns),
    }
}
