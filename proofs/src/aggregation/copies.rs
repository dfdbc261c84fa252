//! Copies of one amount in a list that is only averaged, with their mean and their total to learn.

use std::ops::Range;

use super::{amounts::totalled, lists::averaged_unless_ablated};
use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Splits, Training, train,
};

/// Trains on `amounts`. Beside the measurements are the totals for one copy of `probe` and for six.
pub fn experiment(
    cx: &Context,
    amounts: Range<f64>,
    probe: f64,
) -> Result<(Measurements, Answers)> {
    let copies = |amount, count| totalled(&vec![amount; count]).with("mean", amount);
    let data = Splits::of_rows(cx, [1024, 256, 512], |rng| {
        copies(rng.uniform(amounts.start, amounts.end), rng.integer(1, 6))
    })?;
    let schema = Branch::root("record")
        .with(averaged_unless_ablated(cx, 6, "amount")?)
        .with(Field::number("mean").hidden())
        .with(Field::number("total").hidden());
    let mut model = train(cx, &schema, 24, Training::adamw(0.003).batch(64).steps(300), &data)?;

    let totals = model.answer(&[copies(probe, 1), copies(probe, 6)], "total")?;

    let mut measured = model.measurements();
    measured.add("mean_nrmse", model.answer(&data.test, "mean")?.nrmse()?);
    measured.add("total_for_one", totals.predicted[0]);
    measured.add("total_for_six", totals.predicted[1]);
    Ok((measured, totals))
}
