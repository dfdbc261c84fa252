//! The model learns a dot product. It multiplies within each of six items and adds across them, so
//! handing the weights to the wrong items spoils the answer.
//!
//! # Example
//!
//! | Row | Items (abridged) | Label |
//! |---|---|---|
//! | test | 0.5 × 1.2, -0.4 × 0.5 | 0.4 |
//! | mismatched | 0.5 × 0.5, -0.4 × 1.2 | 0.4, kept |
//! | scaled | 0.5 × 0.9, -0.4 × 0.375 | 0.3 |
//!
//! # What it shows
//!
//! Dealing the weights to other items hurts, moving whole items does not, and scaling the weights
//! scales the answer. A sum of products behaves in all three ways.
//!
//! # Limits
//!
//! Every list has six items, and every weight is positive.
//!
//! # Remaining work
//!
//! Negative weights, and lists of varying length.

use super::{
    lists::{attended, predicting, training},
    weighted,
};
use crate::support::{
    Context, Measurements, Result, Row, Splits, controls::reordered, metrics::nrmse, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [1024, 256, 512], |rng| {
        let items = weighted::draw(rng, 6, |rng| rng.uniform(0.15, 1.5));
        row! { weighted_sum: items.iter().map(weighted::product).sum::<f64>(), items }
    })?;
    let schema = predicting("weighted_sum", attended(6, &["value", "weight"]));
    let mut model = train(cx, &schema, 32, training(900).validate_every(1), &data)?;

    let mut answer = |rows: &[Row]| model.answer(rows, "weighted_sum");
    let test = answer(&data.test)?;
    let mismatched = answer(&weighted::mismatched(&data.test, cx.stream("mismatched")))?.nrmse()?;
    let shuffled = answer(&reordered(&data.test, 1, cx.stream("reordered")))?;
    let scaled = answer(&weighted::scaled(&data.test, FACTOR))?;
    let scaled_truth = Vec::from_iter(test.truth.iter().map(|sum| FACTOR * sum));

    let mut measured = model.measurements();
    measured.add("test_nrmse", test.nrmse()?);
    measured.add("mismatched_nrmse", mismatched);
    measured.add("mismatch_penalty", mismatched - test.nrmse()?);
    measured.add("scaled_nrmse", nrmse(&scaled.predicted, &scaled_truth, FACTOR * test.baseline)?);
    measured.add("reorder_drift", test.drift(&shuffled)?);
    measured.add("scaling_error", test.distance(FACTOR, &scaled)? / (FACTOR * test.spread()));
    Ok(measured)
}

/// What the scaled control multiplies every weight by.
const FACTOR: f64 = 0.75;
