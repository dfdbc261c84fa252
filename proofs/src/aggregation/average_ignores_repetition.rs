//! A list whose tokens are only averaged yields the arithmetic mean, and neither reordering nor
//! repeating it changes the answer beyond rounding.
//!
//! # Example
//!
//! | Row | Amounts | Mean |
//! |---|---|---|
//! | test | 0.2, 0.8 | 0.5 |
//! | reordered | 0.8, 0.2 | 0.5 |
//! | doubled | 0.2, 0.8, 0.2, 0.8 | 0.5 |
//!
//! # What it shows
//!
//! Without attention the list carries no position and no length, so both invariances are exact.
//! The `no-plain-mean` ablation gives the list a learned summary, which sees both, and loses both.
//!
//! # Limits
//!
//! Only the accuracy is learned; an untrained model is just as invariant.
//!
//! # Remaining work
//!
//! The same invariances for a list inside a list.

use super::{
    amounts,
    lists::{averaged_unless_ablated, predicting, training},
};
use crate::support::{
    Context, Measurements, Result, Splits,
    controls::{doubled, reordered},
    draws::items_of,
    metrics::mean,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [768, 192, 384], |split, rng, count| {
        let most = if split == "test" { 3 } else { 6 };
        let lists = (0..count).map(|_| amounts::draw(rng, 1, most));
        Ok(lists
            .map(|list| row! { items: items_of("amount", &list), mean_amount: mean(&list) })
            .collect())
    })?;
    let schema = predicting("mean_amount", averaged_unless_ablated(cx, 12, "amount")?);
    let mut model = train(cx, &schema, 32, training(350), &data)?;

    let test = model.answer(&data.test, "mean_amount")?;
    let shuffled =
        model.answer(&reordered(&data.test, 1, cx.stream("reordered")), "mean_amount")?;
    let twice = model.answer(&doubled(&data.test), "mean_amount")?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", test.nrmse()?);
    measured.add("reorder_drift", test.drift(&shuffled)?);
    measured.add("doubling_drift", test.drift(&twice)?);
    Ok(measured)
}
