//! Compares a device with flex, on one forward and backward pass of a small transformer.

use anyhow::{Context, Result};
use burn::backend::Autodiff;
use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::transformer::{
    TransformerEncoder, TransformerEncoderConfig, TransformerEncoderInput,
};
use burn::nn::{Embedding, EmbeddingConfig, Initializer, Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::backend::AutodiffBackend;
use burn_flex::Flex;
use proof_runner::{Accelerator, Parity, Stream};

use crate::devices::{Found, Work};

const ROWS: usize = 32;
const LENGTH: usize = 6;
const TOKENS: usize = 8;
const WIDTH: usize = 16;
const CLASSES: usize = 2;

const CPU_TOLERANCE: f64 = 1e-3;
/// A GPU may multiply in TF32, which keeps 10 bits of each factor.
const GPU_TOLERANCE: f64 = 3e-2;
/// Some gradients, such as that of a key's bias, are zero but for rounding. So no tensor's scale
/// is taken to be less than this share of the largest tensor's.
const LEAST_SCALE: f64 = 1e-2;

pub(crate) fn with_flex(found: &Found, accelerator: Accelerator) -> Result<Parity> {
    let reference = Pass.run::<Autodiff<Flex>>(&Default::default())?;
    let own = found.run(1, Pass)?;
    let tolerance = if accelerator == Accelerator::Cpu { CPU_TOLERANCE } else { GPU_TOLERANCE };
    let values = error(&own.values, &reference.values);
    Ok(Parity::new(values, error(&own.gradients, &reference.gradients), tolerance))
}

/// The largest difference in any tensor, as a share of that tensor's largest entry.
fn error(own: &[Vec<f64>], reference: &[Vec<f64>]) -> f64 {
    if !own.iter().map(Vec::len).eq(reference.iter().map(Vec::len)) {
        return f64::NAN;
    }
    let least = LEAST_SCALE * largest(reference.iter().flatten().copied());
    largest(own.iter().zip(reference).map(|(own, reference)| {
        let difference = largest(own.iter().zip(reference).map(|(a, b)| a - b));
        difference / largest(reference.iter().copied()).max(least)
    }))
}

/// The largest magnitude, or NaN if there is one, which `f64::max` would pass over.
fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}

#[derive(Module, Debug)]
struct Network<B: Backend> {
    tokens: Embedding<B>,
    encoder: TransformerEncoder<B>,
    head: Linear<B>,
}

struct Pass;

struct Numbers {
    values: Vec<Vec<f64>>,
    gradients: Vec<Vec<f64>>,
}

impl Work for Pass {
    type Output = Result<Numbers>;

    fn run<B: AutodiffBackend>(self, device: &B::Device) -> Self::Output {
        let encoder = TransformerEncoderConfig::new(WIDTH, 2 * WIDTH, 2, 1).with_dropout(0.0);
        let network = Network::<B> {
            tokens: EmbeddingConfig::new(TOKENS, WIDTH)
                .with_initializer(Initializer::Zeros)
                .init(device),
            encoder: encoder.with_initializer(Initializer::Zeros).init(device),
            head: LinearConfig::new(WIDTH, CLASSES)
                .with_initializer(Initializer::Zeros)
                .init(device),
        };
        let network = network.map(&mut Fill(Stream::new(0, "weights")));

        let mut rng = Stream::new(0, "rows");
        let mut draw = |count: usize, kinds: usize| {
            let numbers = Vec::from_iter((0..count).map(|_| rng.integer(0, kinds - 1) as i32));
            Tensor::<B, 1, Int>::from_data(&numbers[..], device)
        };
        let tokens = network.tokens.forward(draw(ROWS * LENGTH, TOKENS).reshape([ROWS, LENGTH]));
        let encoded = network.encoder.forward(TransformerEncoderInput::new(tokens));
        let logits = network.head.forward(encoded.mean_dim(1).reshape([ROWS, WIDTH]));
        let criterion = CrossEntropyLossConfig::new().init(device);
        let loss = criterion.forward(logits.clone(), draw(ROWS, CLASSES));

        let mut gradients = Gradients::<B> { all: loss.backward(), read: Vec::new() };
        network.visit(&mut gradients);
        let values = vec![read(logits)?, read(loss)?];
        Ok(Numbers { values, gradients: gradients.read.into_iter().collect::<Result<_>>()? })
    }
}

/// Gives every backend the same weights, which their own generators would not.
struct Fill(Stream);

impl<B: Backend> ModuleMapper<B> for Fill {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<B, D>>) -> Param<Tensor<B, D>> {
        parameter.map(|old| {
            let values = (0..old.shape().num_elements()).map(|_| self.0.uniform(-0.5, 0.5) as f32);
            let data = TensorData::new(values.collect(), old.shape());
            Tensor::from_data(data, &old.device()).require_grad()
        })
    }
}

struct Gradients<B: AutodiffBackend> {
    all: B::Gradients,
    read: Vec<Result<Vec<f64>>>,
}

impl<B: AutodiffBackend> ModuleVisitor<B> for Gradients<B> {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<B, D>>) {
        let gradient = parameter.val().grad(&self.all).context("a parameter has no gradient");
        self.read.push(gradient.and_then(read));
    }
}

fn read<B: Backend, const D: usize>(tensor: Tensor<B, D>) -> Result<Vec<f64>> {
    Ok(tensor.try_into_data().context("the device failed")?.iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_in_any_one_gradient_or_a_nan_of_either_sign_fails() {
        let pass = || Pass.run::<Autodiff<Flex>>(&Default::default()).unwrap().gradients;
        let reference = pass();
        assert_eq!(error(&pass(), &reference), 0.0);
        let holds =
            |own: &[Vec<f64>]| Parity::new(0.0, error(own, &reference), GPU_TOLERANCE).holds();

        let mut unnoticed = 0;
        for tensor in 0..reference.len() {
            let mut halved = reference.clone();
            halved[tensor].iter_mut().for_each(|value| *value /= 2.0);
            unnoticed += usize::from(holds(&halved));
            for fault in [f64::NAN, -f64::NAN, f64::INFINITY] {
                let mut spoiled = reference.clone();
                spoiled[tensor][0] = fault;
                assert!(!holds(&spoiled));
            }
        }
        assert_eq!(unnoticed, 1, "only the gradient of the key's bias is zero");
        assert!(!holds(&reference[1..]));
    }
}
