//! The specification: each kernel, one number at a time. Every operation here is one whose result
//! IEEE 754 fixes, and their order is part of the record format.

use libm::fmaf;
use proof_kernels::{
    adam::{MEAN_DECAY, Update},
    constants::*,
    feed_forward::FeedForward,
    lookup::exact_weight,
    norm::EPSILON,
};

/// The sum of the products of `terms`, as one chain from zero.
pub fn chain(terms: impl IntoIterator<Item = (f32, f32)>) -> f32 {
    terms.into_iter().fold(0.0, |sum, (a, b)| fmaf(a, b, sum))
}

/// `start` plus, in order, a chain for each chunk of the terms.
pub fn chunked(start: f32, count: usize, term: impl Fn(usize) -> (f32, f32)) -> f32 {
    let chunks = (0..count).step_by(CHUNK).map(|first| first..count.min(first + CHUNK));
    chunks.fold(start, |total, chunk| total + chain(chunk.map(&term)))
}

/// A row padded with zeros, in interleaved chains whose upper half is added to their lower.
fn along_row(count: usize, term: impl Fn(usize) -> (f32, f32)) -> f32 {
    let padded = |at| if at < count { term(at) } else { (0.0, 0.0) };
    let places = |lane| (lane..count.next_multiple_of(PARTIAL_SUMS)).step_by(PARTIAL_SUMS);
    let mut sums = Vec::from_iter((0..PARTIAL_SUMS).map(|lane| chain(places(lane).map(padded))));
    while sums.len() > 1 {
        let upper = sums.split_off(sums.len() / 2);
        sums.iter_mut().zip(upper).for_each(|(lower, upper)| *lower += upper);
    }
    sums[0]
}

pub fn exp2_plus(x: f32, addend: f32) -> f32 {
    let x = x.clamp(-EXP2_LIMIT, EXP2_LIMIT);
    let rounded = x + EXP2_ROUNDER;
    let fraction = x - (rounded - EXP2_ROUNDER);
    let power = EXP2_SERIES.into_iter().reduce(|sum, next| fmaf(sum, fraction, next)).unwrap();
    fmaf(power, f32::from_bits(rounded.to_bits() << 23), addend)
}

/// The value and the slope.
pub fn gelu(x: f32) -> (f32, f32) {
    let gate = 1.0 / exp2_plus(x * fmaf(x * x, GELU_EXPONENT[0], GELU_EXPONENT[1]), 1.0);
    let value = x * gate;
    (value, fmaf(fmaf(-value, gate, value), fmaf(x * x, GELU_SLOPE[0], GELU_SLOPE[1]), gate))
}

/// The sine of an angle in turns.
pub fn sine(turns: f32) -> f32 {
    let within_half = turns - turns.round_ties_even();
    let size = within_half.abs();
    let angle = if size > 0.25 { 0.5 - size } else { size }.copysign(within_half);
    let angle = angle * std::f32::consts::TAU;
    let series = [-39_916_800.0, 362_880.0, -5040.0, 120.0, -6.0, 1.0].map(|term: f32| 1.0 / term);
    series.into_iter().reduce(|sum, next| fmaf(sum, angle * angle, next)).unwrap() * angle
}

pub fn linear(
    x: &[f32],
    weight: &[f32],
    outputs: usize,
    bias: Option<&[f32]>,
    residual: Option<&[f32]>,
) -> Vec<f32> {
    let inputs = weight.len() / outputs;
    Vec::from_iter((0..x.len() / inputs * outputs).map(|at| {
        let (row, column) = (at / outputs, at % outputs);
        let bias = bias.map_or(0.0, |bias| bias[column]);
        let start = residual.map_or(bias, |residual| bias + residual[at]);
        chunked(start, inputs, |k| (x[row * inputs + k], weight[k * outputs + column]))
    }))
}

pub fn add_input_gradient(d_x: &mut [f32], d_out: &[f32], weight: &[f32], outputs: usize) {
    let inputs = weight.len() / outputs;
    for (at, d_x) in d_x.iter_mut().enumerate() {
        let (row, input) = (at / inputs, at % inputs);
        *d_x = chunked(*d_x, outputs, |k| (d_out[row * outputs + k], weight[input * outputs + k]));
    }
}

pub fn add_weight_gradient(d_weight: &mut [f32], x: &[f32], d_out: &[f32], outputs: usize) {
    let inputs = d_weight.len() / outputs;
    for (at, d_weight) in d_weight.iter_mut().enumerate() {
        let term = |row| (x[row * inputs + at / outputs], d_out[row * outputs + at % outputs]);
        *d_weight = chunked(*d_weight, d_out.len() / outputs, term);
    }
}

pub fn add_column_sums(sums: &mut [f32], matrix: &[f32]) {
    let width = sums.len();
    for (column, sum) in sums.iter_mut().enumerate() {
        *sum = chunked(*sum, matrix.len() / width, |row| (matrix[row * width + column], 1.0));
    }
}

/// The output, having added the gradients.
pub fn feed_forward(
    weights: FeedForward<&[f32]>,
    [x, residual, d_out]: [&[f32]; 3],
    d_x: &mut [f32],
    d_weights: FeedForward<&mut [f32]>,
) -> Vec<f32> {
    let (width, hidden) = (weights.down_bias.len(), weights.up_bias.len());
    let middle = linear(x, weights.up, hidden, Some(weights.up_bias), None);
    let (activated, slopes): (Vec<_>, Vec<_>) = middle.into_iter().map(gelu).unzip();
    let mut d_middle = vec![0.0; activated.len()];
    add_input_gradient(&mut d_middle, d_out, weights.down, width);
    d_middle.iter_mut().zip(slopes).for_each(|(gradient, slope)| *gradient *= slope);
    add_column_sums(d_weights.down_bias, d_out);
    add_weight_gradient(d_weights.down, &activated, d_out, width);
    add_column_sums(d_weights.up_bias, &d_middle);
    add_weight_gradient(d_weights.up, x, &d_middle, hidden);
    add_input_gradient(d_x, &d_middle, weights.up, hidden);
    linear(&activated, weights.down, width, Some(weights.down_bias), Some(residual))
}

/// The output, having added the gradients.
pub fn norm(
    x: &[f32],
    gain: &[f32],
    d_out: &[f32],
    d_x: &mut [f32],
    d_gain: &mut [f32],
) -> Vec<f32> {
    let width = gain.len();
    let (mut out, mut shares) = (Vec::new(), Vec::new());
    for ((x, d_out), d_x) in x.chunks(width).zip(d_out.chunks(width)).zip(d_x.chunks_mut(width)) {
        let scale = 1.0 / (along_row(width, |at| (x[at], x[at])) / width as f32 + EPSILON).sqrt();
        let radial = along_row(width, |at| (x[at] * d_out[at], gain[at]));
        let radial = radial * scale * scale / -(width as f32);
        for at in 0..width {
            out.push(x[at] * scale * gain[at]);
            shares.push(x[at] * d_out[at] * scale);
            d_x[at] = fmaf(fmaf(x[at], radial, d_out[at] * gain[at]), scale, d_x[at]);
        }
    }
    add_column_sums(d_gain, &shares);
    out
}

pub fn weighted_sum(terms: impl Iterator<Item = (f32, f64)>) -> f32 {
    let products = terms.map(|(value, weight)| f64::from(value) * exact_weight(weight));
    products.reduce(|sum, product| sum + product).unwrap_or(0.0) as f32
}

/// The new weight, mean and square.
pub fn adam(update: Update, [weight, slope, mean, square]: [f32; 4]) -> [f32; 3] {
    let mean = fmaf(mean, MEAN_DECAY, slope * (1.0 - MEAN_DECAY));
    let square = fmaf(square, update.square_decay, slope * slope * (1.0 - update.square_decay));
    let change = mean * update.rate / (square.sqrt() + update.epsilon);
    [fmaf(weight, update.kept, -change), mean, square]
}
