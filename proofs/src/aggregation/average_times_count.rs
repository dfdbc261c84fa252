//! Supplying the length as a field of its own makes up for what averaging erases: the model
//! multiplies the two and gets the total.
//!
//! # Example
//!
//! | Row | Amounts | Count | Total |
//! |---|---|---|---|
//! | test | -0.3, -0.3 | 2 | -0.6 |
//! | probe | 0.7 | 1 | 0.7 |
//! | probe | 0.7, six times | 6 | 4.2 |
//!
//! # What it shows
//!
//! The two probes have the same average, so the gap between their answers can come only from
//! multiplying it by the count. The `no-count` ablation switches that field off, and the gap closes.
//!
//! # Limits
//!
//! The count is handed to the model, and all of a list's amounts are equal.
//!
//! # Remaining work
//!
//! Lists of unequal amounts, and a count that contradicts the list.

use super::{amounts, lists::training};
use crate::support::{Context, Measurements, Result, Splits, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [1024, 256, 512], |rng| amounts::draw_counted(rng, 1, 6))?;
    let mut model = train(cx, &amounts::counted_schema(cx)?, 32, training(700), &data)?;

    let probes = model.answer(&[amounts::counted(0.7, 1), amounts::counted(0.7, 6)], "total")?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", model.answer(&data.test, "total")?.nrmse()?);
    measured.add("probe_gap", probes.predicted[1] - probes.predicted[0]);
    measured.add("probe_rmse", probes.rmse()?);
    Ok(measured)
}
