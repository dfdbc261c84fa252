//! What the model learns on two to six items behaves as a weighted average must. Mismatched weights
//! change the answer; shuffling the list, repeating it or rescaling all its weights does not.
//!
//! # Example
//!
//! | Row | Items | Label |
//! |---|---|---|
//! | test | 1.0 × 3, -1.0 × 1 | 0.5 |
//! | mismatched | 1.0 × 1, -1.0 × 3 | 0.5, kept |
//! | scaled | 1.0 × 2.25, -1.0 × 0.75 | 0.5 |
//!
//! # What it shows
//!
//! The answer is divided by the total weight: a weighted sum would move under scaling and doubling,
//! and a plain mean would not notice a mismatch.
//!
//! # Limits
//!
//! Weights span two orders of magnitude and the factor is close to 1, so scaled rows stay in the
//! familiar range.
//!
//! # Remaining work
//!
//! Factors that take the weights outside it.

use super::{
    lists::{attended, predicting, training},
    weighted,
};
use crate::support::{
    Context, Measurements, Result, Row, Splits, column,
    controls::{doubled, reordered},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [1536, 384, 768], |rng| {
        let count = rng.integer(2, 6);
        let items = weighted::draw(rng, count, |rng| {
            0.03 * proof_runner::math::powf(100.0, rng.uniform(0.0, 1.0))
        });
        let total_weight: f64 = column(&items, "weight").iter().sum();
        let total: f64 = items.iter().map(weighted::product).sum();
        row! { weighted_mean: total / total_weight, items }
    })?;
    let schema = predicting("weighted_mean", attended(6, &["value", "weight"]));
    let mut model = train(cx, &schema, 32, training(1100), &data)?;

    let mut answer = |rows: &[Row]| model.answer(rows, "weighted_mean");
    let test = answer(&data.test)?;
    let mismatched = answer(&weighted::mismatched(&data.test, cx.stream("mismatched")))?.nrmse()?;
    let shuffled = answer(&reordered(&data.test, 1, cx.stream("reordered")))?;
    let scaled = answer(&weighted::scaled(&data.test, 0.75))?;
    let short =
        Vec::from_iter(data.test.iter().filter(|row| row.list("items").len() <= 3).cloned());
    let (once, twice) = (answer(&short)?, answer(&doubled(&short))?);

    let mut measured = model.measurements();
    measured.add("test_nrmse", test.nrmse()?);
    measured.add("mismatched_nrmse", mismatched);
    measured.add("mismatch_penalty", mismatched - test.nrmse()?);
    measured.add("reorder_drift", test.drift(&shuffled)?);
    measured.add("scaling_drift", test.drift(&scaled)?);
    measured.add("doubling_drift", once.distance(1.0, &twice)? / test.spread());
    Ok(measured)
}
