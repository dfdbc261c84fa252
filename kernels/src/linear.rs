//! Affine maps, with an optional residual.

use std::cell::RefCell;

use crate::{
    Buffer, Gradient,
    constants::CHUNK,
    product::{Left, Out, Right, SPLIT_ROWS, Start, multiply, spans},
    rows::add_column_sums,
    threads::{self, add_by_chunks, parts_for, share},
};

thread_local!(static PACKED: RefCell<Buffer> = RefCell::default());

/// An affine map. Its weight has a row for each input and a column for each output.
#[derive(Clone, Copy)]
pub struct Linear<'a> {
    /// The matrix.
    pub weight: &'a [f32],
    /// One number for each output.
    pub bias: Option<&'a [f32]>,
    /// How many outputs there are.
    pub outputs: usize,
}

impl<'a> Linear<'a> {
    fn inputs(self) -> usize {
        self.weight.len() / self.outputs
    }

    /// `out = residual + x × weight + bias`
    pub fn forward(self, x: &[f32], residual: Option<&[f32]>, out: &mut [f32]) {
        let x = Left::matrix(x, self.inputs());
        let rows = out.len() / self.outputs;
        assert_eq!(x.rows(), rows);
        let height = share(rows, parts_for(rows * self.weight.len()), SPLIT_ROWS);
        let parts = spans(0..rows, height).zip(out.chunks_mut(height * self.outputs));
        threads::for_each(parts, |(rows, out)| {
            let residual = residual.map(|residual| &residual[rows.start * self.outputs..]);
            let start = Start::Fresh { bias: self.bias, residual };
            PACKED.with_borrow_mut(|room| {
                let weight = Right::matrix(self.weight, self.outputs, room);
                multiply(x.only_rows(rows), weight, start, Out::matrix(out, self.outputs));
            });
        });
    }

    /// Adds the gradient of the weight, and those of the bias and the input if they are wanted.
    pub fn backward(
        self,
        x: &[f32],
        d_out: &[f32],
        mut d_x: Option<Gradient>,
        d_weight: &mut [f32],
        d_bias: Option<&mut [f32]>,
    ) {
        let (inputs, rows) = (self.inputs(), d_out.len() / self.outputs);
        assert!(x.len() == rows * inputs && d_weight.len() == self.weight.len());
        assert!(d_x.as_ref().is_none_or(|d_x| d_x.values.len() == x.len()));
        let d_bias = d_bias.unwrap_or_default();
        let chunks = x.chunks(CHUNK * inputs).zip(d_out.chunks(CHUNK * self.outputs));
        let mut chunks = chunks.map(|(x, d_out)| Rows {
            x,
            d_out,
            d_x: d_x.as_mut().map(|d_x| d_x.split_off(x.len())),
        });
        let parts = &mut vec![(); parts_for(2 * rows * self.weight.len())];
        add_by_chunks(
            &mut chunks,
            rows,
            parts,
            [d_weight, d_bias],
            |rows, (), [d_weight, d_bias]| {
                self.backward_chunk(rows, d_weight, d_bias);
            },
        );
        chunks.for_each(|rows| self.backward_chunk(rows, d_weight, d_bias));
    }

    /// Each thread takes some rows of the weight's gradient, and some of the input's.
    fn backward_chunk(self, rows: Rows, d_weight: &mut [f32], d_bias: &mut [f32]) {
        let (Rows { x, d_out, d_x }, inputs) = (rows, self.inputs());
        let parts = parts_for(2 * x.len() * self.outputs);
        let [height, taken] =
            [x.len() / inputs, inputs].map(|count| share(count, parts, SPLIT_ROWS));
        let d_x = d_x.into_iter().flat_map(|d_x| d_x.chunks(height * inputs));
        let mut d_x = d_x.zip(d_out.chunks(height * self.outputs));
        let mut d_weight = spans(0..inputs, taken).zip(d_weight.chunks_mut(taken * self.outputs));
        let mut d_bias = Some(d_bias);
        let parts = (0..parts).map(|_| (d_x.next(), d_weight.next(), d_bias.take()));
        threads::for_each(parts, |(d_x, d_weight, d_bias)| {
            PACKED.with_borrow_mut(|room| {
                if let Some((d_x, d_out)) = d_x {
                    let weight = Right::transposed(self.weight, self.outputs, room);
                    let (start, d_x) = (d_x.start(), Out::matrix(d_x.values, inputs));
                    multiply(Left::matrix(d_out, self.outputs), weight, start, d_x);
                }
                if let Some(d_bias) = d_bias {
                    add_bias_gradient(d_out, d_bias);
                }
                if let Some((taken, d_weight)) = d_weight {
                    let x = Left::matrix(x, inputs).transposed().only_rows(taken);
                    let d_out = Right::matrix(d_out, self.outputs, room);
                    multiply(x, d_out, Start::Output, Out::matrix(d_weight, self.outputs));
                }
            });
        });
    }
}

/// A chunk of the rows of a backward pass.
struct Rows<'a> {
    x: &'a [f32],
    d_out: &'a [f32],
    d_x: Option<Gradient<'a>>,
}

pub(crate) fn add_bias_gradient(d_out: &[f32], d_bias: &mut [f32]) {
    add_column_sums(d_bias, d_out, d_bias.len(), d_out.len() / d_bias.len().max(1));
}
