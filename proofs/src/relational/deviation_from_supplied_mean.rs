//! When every item also holds the list's mean, the model learns to subtract it.
//!
//! # Example
//!
//! | Value | Mean | Deviation |
//! |---|---|---|
//! | 2.6 | 2.0 | 0.6 |
//! | 1.1 | 2.0 | -0.9 |
//!
//! # What it shows
//!
//! This is the control for P032, P033 and P035: a small difference of two large numbers, with an
//! answer for each item and nothing to aggregate.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model is 32 wide and takes 300 steps. relflow's is 48 wide and
//! takes 600.
//!
//! # Limits
//!
//! The hard part is done by the data. There is no intervention, so the model may also be using the
//! other items.
//!
//! # Remaining work
//!
//! Supply a wrong mean, to see which of the two it trusts.

use super::deviations::{self, TARGET};
use crate::support::{Context, Field, Measurements, Result, Splits, Training, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [1024, 256, 512], |rng| deviations::ungrouped(rng, true))?;
    let schema = deviations::schema(deviations::items().with(Field::number("peer_mean")));
    let mut model = train(cx, &schema, 32, Training::adam(0.001).steps(300), &data)?;

    let mut measured = model.measurements();
    measured.add("intact_nrmse", model.answer(&data.test, TARGET)?.nrmse()?);
    Ok(measured)
}
