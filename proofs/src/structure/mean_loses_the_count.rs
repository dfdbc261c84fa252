//! Once a list of identical items has been averaged, nothing further up the model can recover its
//! length.
//!
//! # Example
//!
//! | Row | Amounts | Mean | True total |
//! |---|---|---|---|
//! | probe | 1.25 | 1.25 | 1.25 |
//! | probe | 1.25, six times | 1.25 | 7.5 |
//!
//! # What it shows
//!
//! This documents a limitation. The model is trained on the total as well as the mean, and
//! attention at the root cannot bring back what the list has averaged away.
//!
//! # Limits
//!
//! A pass means that the model fails to count. With attention inside the list, positions might give
//! the count away.
//!
//! # Remaining work
//!
//! Test that case.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training, draws::items_of, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let copies = |amount: f64, count: usize| {
        let transactions = items_of("amount", &vec![amount; count]);
        row! { transactions, mean_amount: amount, global_total: amount * count as f64 }
    };
    let data = Splits::of_rows(cx, [1024, 256, 512], |rng| {
        copies(rng.uniform(0.5, 1.5), rng.integer(1, 6))
    })?;
    let schema = Branch::root("account")
        .with(Branch::list("transactions", 6).layers(0).averaged().with(Field::number("amount")))
        .with(Field::number("mean_amount").hidden())
        .with(Field::number("global_total").hidden());
    let mut model = train(cx, &schema, 24, Training::adamw(0.003).batch(64).steps(300), &data)?;

    let probes = model.answer(&[copies(1.25, 1), copies(1.25, 6)], "global_total")?;

    let mut measured = model.measurements();
    measured.add("mean_nrmse", model.answer(&data.test, "mean_amount")?.nrmse()?);
    measured.add("total_for_one", probes.predicted[0]);
    measured.add("total_for_six", probes.predicted[1]);
    measured.add("paired_total_difference", probes.widest_range(2));
    Ok(measured)
}
