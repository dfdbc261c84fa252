//! Affine maps, with an optional residual.

use crate::{
    lanes::{LANES, load, splat, store, vectorised},
    product::{View, add_product, set_product},
    rows::add_rows,
};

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
    fn matrix(self) -> View<'a> {
        View::new(self.weight, self.outputs)
    }

    fn inputs(self) -> usize {
        self.weight.len() / self.outputs
    }

    /// `out = residual + x × weight + bias`
    pub fn forward(self, x: &[f32], residual: Option<&[f32]>, out: &mut [f32]) {
        let x = View::new(x, self.inputs());
        if self.bias.is_none() && residual.is_none() {
            return set_product(out, x, self.matrix());
        }
        vectorised!(simd => {
            for (row, out) in out.chunks_exact_mut(self.outputs).enumerate() {
                for column in (0..self.outputs).step_by(LANES) {
                    let mut start = splat(simd, 0.0);
                    if let Some(bias) = self.bias {
                        start = load(simd, &bias[column..]);
                    }
                    if let Some(residual) = residual {
                        start += load(simd, &residual[row * self.outputs + column..]);
                    }
                    store(start, &mut out[column..]);
                }
            }
        });
        add_product(out, x, self.matrix());
    }

    /// Adds the gradient of the input.
    pub fn backward_input(self, d_out: &[f32], d_x: &mut [f32]) {
        add_product(d_x, View::new(d_out, self.outputs), self.matrix().transposed());
    }

    /// Adds the gradient of the weight.
    pub fn backward_weight(self, x: &[f32], d_out: &[f32], d_weight: &mut [f32]) {
        let x = View::new(x, self.inputs()).transposed();
        add_product(d_weight, x, View::new(d_out, self.outputs));
    }
}

/// Adds the gradient of a bias.
pub fn backward_bias(d_out: &[f32], d_bias: &mut [f32]) {
    vectorised!(simd => add_rows(simd, d_bias, d_out));
}
