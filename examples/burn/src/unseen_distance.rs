//! A transformer orders two tokens at a distance that it never saw in training.
//!
//! # What it shows
//!
//! No training row has A and B three places apart, and every test row has. So the model has learned
//! an order of the places, and not a table of their pairs. With the test rows shuffled it is at chance.
//!
//! # Limits
//!
//! Shorter and longer distances are both in the training rows, so this is no extrapolation.

use burn::tensor::backend::AutodiffBackend;
use proof_runner::{Context, Measurements, Result};

use crate::{model, task};

const HELD_OUT: usize = 3;

pub fn prove(cx: &Context) -> Result<Measurements> {
    proof_runner_burn::on_device!(cx, measure)
}

fn measure<B: AutodiffBackend>(cx: &Context, device: &B::Device) -> Result<Measurements> {
    let train = task::rows(&mut cx.stream("train"), 2048, |distance| distance != HELD_OUT);
    let test = task::rows(&mut cx.stream("test"), 512, |distance| distance == HELD_OUT);
    let shuffled = task::shuffled(&mut cx.stream("control"), &test);
    let model = model::train::<B>(cx, &train, device)?;

    let mut measured = Measurements::new();
    measured.add("accuracy", model.accuracy(&test, device)?);
    measured.add("shuffled_accuracy", model.accuracy(&shuffled, device)?);
    Ok(measured)
}
