//! The few operations that the network is written in, and the three engines that carry them out.
//!
//! [`burn::Burn`] is the plain form of each operation on any Burn backend. [`tuned::Tuned`] is the
//! fused CPU form, and is tested against it. `cube::Cube` is the fused GPU form, which follows the
//! order of the CPU's operations exactly.

pub(crate) mod burn;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
pub(crate) mod cube;
mod gradient_flow;
mod log;
pub(crate) mod tuned;

use std::rc::Rc;

pub(crate) use proof_kernels::{
    Objective,
    adam::Update,
    attention::{Operands, Slots},
    feed_forward::FeedForward,
};

pub(crate) use self::log::{Log, digest};
use crate::error::Result;

/// A matrix held by an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Var {
    /// A trainable matrix, by its place in the list that the engine was made from.
    Weight(usize),
    /// Encoded rows, which stay on the device from step to step.
    Stored(usize),
    /// A result of the current pass.
    Computed(usize),
}

/// A row-major matrix on the host.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix {
    pub values: Vec<f32>,
    pub columns: usize,
}

impl Matrix {
    pub(crate) fn shape(&self) -> [usize; 2] {
        [self.values.len() / self.columns, self.columns]
    }

    /// The same with zeros below and to the right, if `shape` is no smaller.
    pub(crate) fn padded(&self, [rows, columns]: [usize; 2]) -> Option<Self> {
        (self.shape()[0] <= rows && self.columns <= columns).then(|| {
            let mut values = vec![0.0; rows * columns];
            for (new, old) in values.chunks_mut(columns).zip(self.values.chunks(self.columns)) {
                new[..old.len()].copy_from_slice(old);
            }
            Self { values, columns }
        })
    }
}

/// An affine map, whose weight has a row for each input.
#[derive(Clone, Copy)]
pub(crate) struct Affine {
    pub weight: Var,
    pub bias: Option<Var>,
}

/// A multiple of one row of a matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub source: Var,
    pub row: u32,
    pub weight: f64,
}

impl Term {
    pub(crate) fn row(source: Var, row: usize) -> Self {
        Self { source, row: row as u32, weight: 1.0 }
    }

    pub(crate) fn times(self, weight: f64) -> Self {
        Self { weight: self.weight * weight, ..self }
    }
}

/// Weighted sums of rows: every lookup, concatenation, broadcast and mean in the network.
pub(crate) struct RowSums {
    /// The width of the result. Each source is read as rows of this width.
    pub columns: usize,
    /// The most terms that a row could have, whatever the batch.
    pub fan_in: usize,
    pub terms: Vec<Term>,
    /// Where each row's terms end.
    pub ends: Vec<usize>,
}

impl RowSums {
    fn rows(&self) -> impl Iterator<Item = &[Term]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.terms[start..end])
    }
}

/// Multi-head attention between projected tokens.
pub(crate) struct Attend {
    pub inputs: Operands<Var>,
    pub queries: Rc<Slots>,
    pub keys: Rc<Slots>,
    /// One head wide, and shared by the heads.
    pub query_gain: Var,
    pub key_gain: Var,
    /// A factor on the queries of each head.
    pub head_scales: Var,
    /// For each position, a head's width of (cosine, sine) pairs.
    pub rotation: Option<Rc<[f32]>>,
}

/// A weighted sum of the losses of rows.
pub(crate) struct Loss {
    pub output: Var,
    pub objective: Objective,
    /// Shaped like the output.
    pub truth: Vec<f32>,
    /// One for each row; zero for padding.
    pub weights: Vec<f32>,
}

pub(crate) enum Op {
    /// `residual + x × weight + bias`
    Linear {
        x: Var,
        map: Affine,
        residual: Option<Var>,
    },
    Gelu(Var),
    RmsNorm {
        x: Var,
        gain: Var,
    },
    /// `residual + down(gelu(up(x)))`
    FeedForward {
        x: Var,
        residual: Var,
        weights: FeedForward<Var>,
    },
    Attend(Attend),
    RowSums(RowSums),
    /// The columns of one matrix, then those of another.
    Join(Var, Var),
    Constant(Matrix),
}

/// Holds a network's weights, runs passes over them and trains them. A device works behind the
/// host's back, so its faults surface when something is next brought from it.
pub(crate) trait Engine {
    /// Whether padding takes up rows, which keeps shapes the same from batch to batch. No
    /// operation reads those rows.
    fn keeps_padding(&self) -> bool;

    /// Replaces the stored matrices; the first becomes `Var::Stored(0)`.
    fn store(&mut self, matrices: Vec<Matrix>);

    /// Starts a pass, forgetting the last one. Only a pass that `learns` may go backward.
    fn begin(&mut self, learns: bool);

    fn apply(&mut self, op: Op) -> Var;

    /// Brings a matrix to the host.
    fn read(&mut self, var: Var) -> Result<Vec<f32>>;

    /// Adds the sum of `losses` to the log, and finds its gradients if the pass learns.
    fn minimise(&mut self, losses: Vec<Loss>);

    /// Moves the weights along the gradients.
    fn update(&mut self, update: Update);

    /// Adds the digest of the weights to the log. The pass ends here.
    fn log_weights(&mut self);

    /// Brings the log to the host and empties it. The pass ends here.
    fn take_log(&mut self) -> Result<Log>;

    /// The gradient of each weight, between `minimise` and `update`.
    fn gradients(&mut self) -> Result<Vec<Vec<f32>>>;
}
