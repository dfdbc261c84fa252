//! The engine for any Burn backend, differentiated by Burn.
//!
//! Padding keeps its rows, so that attention is a batched product, and nothing comes back from
//! the device until it is asked for.

mod ops;

use burn_autodiff::Autodiff;
use burn_tensor::{Device, Tensor, TensorData, backend::Backend};
use proof_kernels::adam::MEAN_DECAY;

use super::{Engine, Log, Loss, Matrix, Op, Update, Var, digest};
use crate::error::Result;

type Tracked<B> = Tensor<Autodiff<B>, 2>;

pub(crate) struct Burn<B: Backend> {
    device: Device<B>,
    shapes: Vec<[usize; 2]>,
    /// Every weight in one vector, so that an update is a handful of kernels.
    flat: Tensor<B, 1>,
    gradient: Tensor<B, 1>,
    mean: Tensor<B, 1>,
    square: Tensor<B, 1>,
    weights: Vec<Tracked<B>>,
    stored: Vec<Tracked<B>>,
    computed: Vec<Tracked<B>>,
    learns: bool,
    losses: Vec<Tensor<B, 1>>,
    logged_weights: Vec<Tensor<B, 1>>,
}

impl<B: Backend> Burn<B> {
    pub(crate) fn new(weights: &[Matrix], device: Device<B>) -> Self {
        let values =
            Vec::from_iter(weights.iter().flat_map(|matrix| matrix.values.iter().copied()));
        let flat = Tensor::from_floats(values.as_slice(), &device);
        Self {
            shapes: weights.iter().map(Matrix::shape).collect(),
            gradient: flat.zeros_like(),
            mean: flat.zeros_like(),
            square: flat.zeros_like(),
            flat,
            device,
            weights: Vec::new(),
            stored: Vec::new(),
            computed: Vec::new(),
            learns: false,
            losses: Vec::new(),
            logged_weights: Vec::new(),
        }
    }

    fn get(&self, var: Var) -> Tracked<B> {
        match var {
            Var::Weight(index) => &self.weights[index],
            Var::Stored(index) => &self.stored[index],
            Var::Computed(index) => &self.computed[index],
        }
        .clone()
    }

    fn upload(&self, values: Vec<f32>, columns: usize) -> Tracked<B> {
        let shape = [values.len() / columns, columns];
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    /// Cuts a vector laid out like `flat` into one matrix for each weight.
    fn unflatten(&self, flat: &Tensor<B, 1>) -> Vec<Tensor<B, 2>> {
        let mut start = 0;
        Vec::from_iter(self.shapes.iter().map(|&[rows, columns]| {
            start += rows * columns;
            flat.clone().narrow(0, start - rows * columns, rows * columns).reshape([rows, columns])
        }))
    }
}

fn download<B: Backend, const RANK: usize>(tensor: Tensor<B, RANK>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

impl<B: Backend> Engine for Burn<B> {
    fn keeps_padding(&self) -> bool {
        true
    }

    fn store(&mut self, matrices: Vec<Matrix>) {
        self.stored =
            matrices.into_iter().map(|matrix| self.upload(matrix.values, matrix.columns)).collect();
    }

    fn begin(&mut self, learns: bool) {
        self.learns = learns;
        self.computed.clear();
        let weights = self.unflatten(&self.flat).into_iter();
        self.weights =
            weights.map(|weight| Tensor::from_inner(weight).set_require_grad(learns)).collect();
    }

    fn apply(&mut self, op: Op) -> Var {
        self.computed.push(self.compute(op));
        Var::Computed(self.computed.len() - 1)
    }

    fn read(&mut self, var: Var) -> Result<Vec<f32>> {
        Ok(download(self.get(var).inner()))
    }

    fn minimise(&mut self, losses: Vec<Loss>) {
        let total = Tensor::cat(losses.into_iter().map(|loss| self.loss(loss)).collect(), 0).sum();
        self.losses.push(total.clone().inner());
        if self.learns {
            let mut gradients = total.backward();
            let parts = self.weights.iter().map(|weight| {
                let unused = || weight.clone().inner().zeros_like();
                weight.grad_remove(&mut gradients).unwrap_or_else(unused).flatten(0, 1)
            });
            self.gradient = Tensor::cat(parts.collect(), 0);
        }
    }

    fn update(&mut self, update: Update) {
        let gradient = self.gradient.clone();
        self.mean = self.mean.clone() * MEAN_DECAY + gradient.clone() * (1.0 - MEAN_DECAY);
        self.square = self.square.clone() * update.square_decay
            + gradient.clone() * gradient * (1.0 - update.square_decay);
        let change =
            self.mean.clone() * update.rate / (self.square.clone().sqrt() + update.epsilon);
        self.flat = self.flat.clone() * update.kept - change;
    }

    fn log_weights(&mut self) {
        self.logged_weights.push(self.flat.clone());
    }

    fn take_log(&mut self) -> Result<Log> {
        let losses = match self.losses.is_empty() {
            true => Vec::new(),
            false => download(Tensor::cat(std::mem::take(&mut self.losses), 0)),
        };
        let digests = self.logged_weights.drain(..).map(|flat| digest([&*download(flat)]));
        Ok(Log { losses, digests: digests.collect() })
    }

    fn gradients(&mut self) -> Result<Vec<Vec<f32>>> {
        Ok(self.unflatten(&self.gradient).into_iter().map(download).collect())
    }
}
