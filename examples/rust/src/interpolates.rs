//! Nearest neighbours recover a curve between their training points.
//!
//! # What it shows
//!
//! Fitted to the same inputs with the targets shuffled, the model does no better than a constant.
//! So the low error comes from the curve, and not from the range of the targets.

use proof_runner::{Context, Measurements, Result};

use crate::neighbours::{Neighbours, parabola};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let train = parabola(&mut cx.stream("train"), -1.0, 1.0);
    let test = parabola(&mut cx.stream("test"), -1.0, 1.0);

    let (inputs, mut targets): (Vec<f64>, Vec<f64>) = train.iter().copied().unzip();
    cx.stream("control").shuffle(&mut targets);
    let control = Neighbours::fit(cx, inputs.into_iter().zip(targets).collect())?;

    let mut measured = Measurements::new();
    measured.add("nrmse", Neighbours::fit(cx, train)?.nrmse(&test)?);
    measured.add("shuffled_nrmse", control.nrmse(&test)?);
    Ok(measured)
}
