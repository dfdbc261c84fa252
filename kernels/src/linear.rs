//! Affine maps, with an optional residual.

use std::cell::RefCell;

use crate::{
    Buffer,
    constants::CHUNK,
    product::{Left, Right, Start, multiply},
    rows::add_column_sums,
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
        assert_eq!(x.len() / self.inputs() * self.outputs, out.len());
        PACKED.with_borrow_mut(|room| {
            let start = Start::Fresh { bias: self.bias, residual };
            let weight = Right::matrix(self.weight, self.outputs, room);
            multiply(Left::matrix(x, self.inputs()), weight, start, out, self.outputs);
        });
    }

    /// Adds the gradient of the input.
    pub fn backward_input(self, d_out: &[f32], d_x: &mut [f32]) {
        assert_eq!(d_out.len() / self.outputs * self.inputs(), d_x.len());
        PACKED.with_borrow_mut(|room| {
            let weight = Right::transposed(self.weight, self.outputs, room);
            multiply(Left::matrix(d_out, self.outputs), weight, Start::Output, d_x, self.inputs());
        });
    }

    /// Adds the gradient of the weight.
    pub fn backward_weight(self, x: &[f32], d_out: &[f32], d_weight: &mut [f32]) {
        assert_eq!(x.len() / self.inputs() * self.outputs, d_out.len());
        assert_eq!(d_weight.len(), self.weight.len());
        PACKED.with_borrow_mut(|room| {
            // A chunk at a time, which then stays in cache for every tile of the weight.
            let chunks = x.chunks(CHUNK * self.inputs()).zip(d_out.chunks(CHUNK * self.outputs));
            for (x, d_out) in chunks {
                let x = Left::matrix(x, self.inputs()).transposed();
                let d_out = Right::matrix(d_out, self.outputs, room);
                multiply(x, d_out, Start::Output, d_weight, self.outputs);
            }
        });
    }
}

/// Adds the gradient of a bias.
pub fn backward_bias(d_out: &[f32], d_bias: &mut [f32]) {
    add_column_sums(d_bias, d_out, d_bias.len(), d_out.len() / d_bias.len().max(1));
}
