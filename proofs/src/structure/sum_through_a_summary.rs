//! The total of six amounts survives being squeezed through a single summary token.
//!
//! # Example
//!
//! | Row | Amounts (abridged) | Total |
//! |---|---|---|
//! | test | 0.4, -0.1, 0.7 | 1.0 |
//! | test | -0.9, 0.2, -0.3 | -1.0 |
//!
//! # What it shows
//!
//! This is the control for P040: one level of pooling, from only 512 training rows.
//!
//! # Limits
//!
//! At one fixed length, six times the average would pass too. There is no intervention.
//!
//! # Remaining work
//!
//! Several totals through the one summary.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training,
    draws::{items_of, uniforms},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [512, 128, 256], |rng| {
        let amounts = uniforms(rng, 6, -1.0, 1.0);
        let global_total: f64 = amounts.iter().sum();
        row! { transactions: items_of("amount", &amounts), global_total }
    })?;
    let schema = Branch::root("account")
        .layers(2)
        .pooled(1, 2)
        .with(Branch::list("transactions", 6).layers(2).pooled(1, 2).with(Field::number("amount")))
        .with(Field::number("global_total").hidden());
    let mut model = train(cx, &schema, 32, Training::adam(0.001).batch(64).steps(400), &data)?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", model.answer(&data.test, "global_total")?.nrmse()?);
    Ok(measured)
}
