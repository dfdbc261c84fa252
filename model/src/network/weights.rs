//! Initial weights, drawn on the host so that every backend starts from the same numbers.

use proof_math::standard_normal;
use rand::{Rng, RngExt};

use super::Design;
use crate::engine::{Affine, Matrix, Var};

pub(super) struct Weights<'a> {
    pub design: Design,
    rng: &'a mut dyn Rng,
    matrices: Vec<Matrix>,
}

impl<'a> Weights<'a> {
    pub(super) fn new(design: Design, rng: &'a mut dyn Rng) -> Self {
        Self { design, rng, matrices: Vec::new() }
    }

    pub(super) fn into_matrices(self) -> Vec<Matrix> {
        self.matrices
    }

    fn draw(
        &mut self,
        rows: usize,
        columns: usize,
        mut value: impl FnMut(&mut dyn Rng) -> f32,
    ) -> Var {
        let values = (0..rows * columns).map(|_| value(self.rng)).collect();
        self.add(Matrix { values, columns })
    }

    fn add(&mut self, matrix: Matrix) -> Var {
        self.matrices.push(matrix);
        Var::Weight(self.matrices.len() - 1)
    }

    pub(super) fn constant(&mut self, rows: usize, columns: usize, value: f32) -> Var {
        self.draw(rows, columns, |_| value)
    }

    pub(super) fn normal(&mut self, rows: usize, columns: usize, deviation: f32) -> Var {
        self.draw(rows, columns, |rng| deviation * standard_normal(rng) as f32)
    }

    /// Rows that all start as the same standard normal token.
    pub(super) fn alike(&mut self, rows: usize) -> Var {
        let token =
            Vec::from_iter((0..self.design.width).map(|_| standard_normal(self.rng) as f32));
        self.add(Matrix { values: token.repeat(rows), columns: token.len() })
    }

    /// A map without a bias, whose weights are uniform within ±√(`spread` / inputs).
    pub(super) fn linear(&mut self, inputs: usize, outputs: usize, spread: f32) -> Affine {
        Affine {
            weight: self.uniform(inputs, outputs, (spread / inputs as f32).sqrt()),
            bias: None,
        }
    }

    /// A map whose weights and bias are uniform within ±1 / √inputs.
    pub(super) fn affine(&mut self, inputs: usize, outputs: usize) -> Affine {
        let [weight, bias] = self.weight_and_bias(inputs, outputs);
        Affine { weight, bias: Some(bias) }
    }

    pub(super) fn weight_and_bias(&mut self, inputs: usize, outputs: usize) -> [Var; 2] {
        [inputs, 1].map(|rows| self.uniform(rows, outputs, 1.0 / (inputs as f32).sqrt()))
    }

    fn uniform(&mut self, rows: usize, columns: usize, bound: f32) -> Var {
        self.draw(rows, columns, |rng| bound * (2.0 * rng.random::<f32>() - 1.0))
    }

    /// The gain of a norm over whole tokens.
    pub(super) fn gain(&mut self) -> Var {
        self.constant(1, self.design.width, 1.0)
    }

    /// Learned queries, which start near zero.
    pub(super) fn queries(&mut self, count: usize) -> Var {
        self.normal(count, self.design.width, 0.01)
    }
}
