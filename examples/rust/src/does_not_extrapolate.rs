//! Nearest neighbours do not follow a curve beyond their training points.
//!
//! # What it shows
//!
//! The model that passes E001 is worse than a constant just outside its training range. Fitted
//! there, it does well, so that stretch of the curve is no harder.

use proof_runner::{Context, Measurements, Result};

use crate::neighbours::{Neighbours, parabola};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let model = Neighbours::fit(cx, parabola(&mut cx.stream("train"), -1.0, 1.0))?;
    let control = Neighbours::fit(cx, parabola(&mut cx.stream("control"), 1.0, 2.0))?;
    let beyond = parabola(&mut cx.stream("test"), 1.0, 2.0);

    let mut measured = Measurements::new();
    measured.add("beyond_nrmse", model.nrmse(&beyond)?);
    measured.add("refitted_nrmse", control.nrmse(&beyond)?);
    Ok(measured)
}
