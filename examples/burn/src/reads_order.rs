//! A transformer can tell which of two tokens comes first.
//!
//! # What it shows
//!
//! With the tokens of each row shuffled and its label kept, the same model is at chance. So its
//! answers come from the order, and not from which tokens are there.
//!
//! # Limits
//!
//! Every row has six tokens, and a test row may also be among the training rows.

use burn::tensor::backend::AutodiffBackend;
use proof_runner::{Context, Measurements, Result};

use crate::{model, task};

pub fn prove(cx: &Context) -> Result<Measurements> {
    proof_runner_burn::on_device!(cx, measure)
}

fn measure<B: AutodiffBackend>(cx: &Context, device: &B::Device) -> Result<Measurements> {
    let train = task::rows(&mut cx.stream("train"), 2048, |_| true);
    let test = task::rows(&mut cx.stream("test"), 512, |_| true);
    let shuffled = task::shuffled(&mut cx.stream("control"), &test);
    let model = model::train::<B>(cx, &train, device)?;

    let mut measured = Measurements::new();
    measured.add("accuracy", model.accuracy(&test, device)?);
    measured.add("shuffled_accuracy", model.accuracy(&shuffled, device)?);
    Ok(measured)
}
