//! A small transformer and its training, for any backend.

use burn::module::AutodiffModule;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::transformer::{
    TransformerEncoder, TransformerEncoderConfig, TransformerEncoderInput,
};
use burn::nn::{Embedding, EmbeddingConfig, Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams, Optimizer};
use burn::prelude::*;
use burn::tensor::backend::AutodiffBackend;
use proof_runner::{Context, Result, metrics};
use proof_runner_burn::{Training, seeded};

use crate::task::{LENGTH, Row, TOKENS};

const WIDTH: usize = 16;
const BATCH: usize = 32;
const STEPS: usize = 200;
const LEARNING_RATE: f64 = 0.01;

#[derive(Module, Debug)]
pub struct Model<B: Backend> {
    tokens: Embedding<B>,
    positions: Option<Embedding<B>>,
    encoder: TransformerEncoder<B>,
    head: Linear<B>,
}

impl<B: Backend> Model<B> {
    fn new(has_positions: bool, device: &B::Device) -> Self {
        let encoder = TransformerEncoderConfig::new(WIDTH, 2 * WIDTH, 2, 1).with_dropout(0.0);
        Self {
            tokens: EmbeddingConfig::new(TOKENS, WIDTH).init(device),
            positions: has_positions.then(|| EmbeddingConfig::new(LENGTH, WIDTH).init(device)),
            encoder: encoder.init(device),
            head: LinearConfig::new(WIDTH, 2).init(device),
        }
    }

    fn logits(&self, rows: &[Row], device: &B::Device) -> Tensor<B, 2> {
        let tokens = rows.iter().flat_map(|row| row.tokens).collect();
        let tokens = Tensor::from_data(TensorData::new(tokens, [rows.len(), LENGTH]), device);
        let mut x = self.tokens.forward(tokens);
        if let Some(positions) = &self.positions {
            x = x + positions.forward(Tensor::arange(0..LENGTH as i64, device).unsqueeze());
        }
        let x = self.encoder.forward(TransformerEncoderInput::new(x));
        self.head.forward(x.mean_dim(1).squeeze_dim(1))
    }

    pub fn accuracy(&self, rows: &[Row], device: &B::Device) -> Result<f64> {
        let answers = self.logits(rows, device).argmax(1).into_data();
        metrics::accuracy(&Vec::from_iter(answers.iter::<i32>()), &labels(rows))
    }
}

fn labels(rows: &[Row]) -> Vec<i32> {
    rows.iter().map(|row| row.a_is_first.into()).collect()
}

/// Trains a new model on `rows`, and gives it back without autodiff.
pub fn train<B: AutodiffBackend>(
    cx: &Context,
    rows: &[Row],
    device: &B::Device,
) -> Result<Model<B::InnerBackend>> {
    let has_positions = cx.param("positions")?.unwrap_or(true);
    let mut model = seeded(cx, "weights", device, |device| Model::<B>::new(has_positions, device));
    let mut optimiser = AdamConfig::new().init();
    let criterion = CrossEntropyLossConfig::new().init(device);

    let mut training = Training::start(cx, "train", STEPS);
    for (step, batch) in training.steps().zip(rows.chunks(BATCH).cycle()) {
        let targets = Tensor::from_data(&labels(batch)[..], device);
        let loss = criterion.forward(model.logits(batch, device), targets);
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimiser.step(LEARNING_RATE, model, gradients);
        training.report(step, loss, &model);
    }
    Ok(model.valid())
}
