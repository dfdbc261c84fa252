//! The few operations that the network is written in, and the two engines that carry them out.
//!
//! [`burn::Burn`] is the plain form of each operation on any Burn backend. [`tuned::Tuned`] is the
//! fused CPU form, and is tested against it.

pub(crate) mod burn;
pub(crate) mod tuned;

use std::rc::Rc;

pub(crate) use proof_kernels::{
    adam::Update,
    attention::{Operands, Slots},
    feed_forward::FeedForward,
};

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
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub values: Vec<f32>,
    pub columns: usize,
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
pub(crate) struct Blend {
    /// The width of the result. Each source is read as rows of this width.
    pub columns: usize,
    /// The most terms that a row could have, whatever the batch.
    pub fan_in: usize,
    pub terms: Vec<Term>,
    /// Where each row's terms end.
    pub ends: Vec<usize>,
}

impl Blend {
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

#[derive(Clone, Copy, Debug)]
pub(crate) enum Objective {
    SquaredError,
    AbsoluteError,
    /// Of one logit, against 0 or 1.
    BinaryCrossEntropy,
    /// Of a logit for each class, against a one-hot row.
    CrossEntropy,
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
    Blend(Blend),
    /// The columns of one matrix, then those of another.
    Join(Var, Var),
    Constant(Matrix),
}

/// Holds a network's weights, runs passes over them and trains them.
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
    fn read(&mut self, var: Var) -> Vec<f32>;

    /// Adds the sum of `losses` to the log, and finds its gradients if the pass learns.
    fn minimise(&mut self, losses: Vec<Loss>);

    /// Moves the weights along the gradients.
    fn update(&mut self, update: Update);

    /// Brings the logged losses to the host and empties the log.
    fn take_losses(&mut self) -> Vec<f32>;

    /// The gradient of each weight, between `minimise` and `update`.
    fn gradients(&mut self) -> Vec<Vec<f32>>;
}
