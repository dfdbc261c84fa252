//! Affine maps, with an optional residual.

use std::cell::RefCell;

use fearless_simd::Simd;

use crate::{
    Buffer,
    constants::CHUNK,
    lanes::{Lanes, load, splat, store},
    product::{AddTo, Epilogue, Left, Right, multiply},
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
            let epilogue = Affine { bias: self.bias, residual, out, columns: self.outputs };
            let weight = Right::matrix(self.weight, self.outputs, room);
            multiply(Left::matrix(x, self.inputs()), weight, epilogue);
        });
    }

    /// Adds the gradient of the input.
    pub fn backward_input(self, d_out: &[f32], d_x: &mut [f32]) {
        assert_eq!(d_out.len() / self.outputs * self.inputs(), d_x.len());
        PACKED.with_borrow_mut(|room| {
            let weight = Right::transposed(self.weight, self.outputs, room);
            multiply(Left::matrix(d_out, self.outputs), weight, AddTo::matrix(d_x, self.inputs()));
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
                multiply(x, d_out, AddTo::matrix(d_weight, self.outputs));
            }
        });
    }
}

/// Adds the gradient of a bias.
pub fn backward_bias(d_out: &[f32], d_bias: &mut [f32]) {
    add_column_sums(d_bias, d_out, d_bias.len(), d_out.len() / d_bias.len());
}

/// `out = (bias + residual) + product`
pub(crate) struct Affine<'a> {
    pub bias: Option<&'a [f32]>,
    pub residual: Option<&'a [f32]>,
    pub out: &'a mut [f32],
    pub columns: usize,
}

impl Epilogue for Affine<'_> {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, row: usize, column: usize) -> Lanes<S> {
        let bias = match self.bias {
            Some(bias) => load(simd, &bias[column..]),
            None => splat(simd, 0.0),
        };
        match self.residual {
            Some(residual) => bias + load(simd, &residual[row * self.columns + column..]),
            None => bias,
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(&mut self, row: usize, column: usize, sum: Lanes<S>) {
        store(sum, &mut self.out[row * self.columns + column..][..self.columns - column]);
    }
}
