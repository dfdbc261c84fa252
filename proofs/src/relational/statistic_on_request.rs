//! A label at the root chooses whether the model returns the sum, mean, minimum or maximum of eight
//! numbers, in any order.
//!
//! # Example
//!
//! | Row | Values (abridged) | Asked | Answer |
//! |---|---|---|---|
//! | test | 0.1, -1.0, 1.2, 0.5 | max | 1.2 |
//! | permuted | 1.2, 0.5, 0.1, -1.0 | max | 1.2 |
//! | hidden | 0.1, -1.0, 1.2, 0.5 | null | 1.2, kept |
//!
//! # What it shows
//!
//! Each statistic is scored against its own baseline. With the request hidden, a bag's four rows
//! get one answer and most of them become poor, so the request is what chooses. Under the planted
//! fault `visible-targets` the four answers differ.
//!
//! # How it departs from relflow's experiment
//!
//! - To keep the suite cheap, the model is 32 wide, where relflow's is 64.
//! - The order of the batches follows the run's seed. relflow fixes it.
//!
//! # Limits
//!
//! The least and the greatest value always stand well clear of the rest.
//!
//! # Remaining work
//!
//! Bags with no clear extremes, and of varying length.

use super::requests::{OPERATIONS, statistic, with_extremes};
use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training, Value,
    controls::{each_row, reordered},
    draws::items_of,
    metrics::mean,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_bags(cx, [768, 96, 192], |rng| {
        let mut values = with_extremes(rng, 6);
        rng.shuffle(&mut values);
        OPERATIONS.map(|operation| {
            let answer = statistic(operation, &values);
            row! { items: items_of("value", &values), answer, operation }
        })
    })?;
    let schema = Branch::root("request")
        .layers(2)
        .pooled(1, 2)
        .with(Branch::list("items", 8).layers(2).pooled(1, 2).with(Field::number("value")))
        .with(Field::number("answer").hidden())
        .with(Field::category("operation"));
    let mut model = train(cx, &schema, 32, Training::adam(0.001).steps(800), &data)?;

    let intact = model.answer(&data.test, "answer")?;
    let permuted =
        model.answer(&reordered(&data.test, OPERATIONS.len(), cx.stream("permuted")), "answer")?;
    let hidden =
        model.answer(&each_row(&data.test, |row| row.with("operation", Value::Null)), "answer")?;

    let mut measured = model.measurements();
    let (mut errors, mut degraded) = (Vec::new(), 0.0);
    for operation in OPERATIONS {
        let error =
            |answers| model.nrmse_within(answers, |_, row| row.text("operation") == operation);
        measured.add(format!("intact_{operation}_nrmse"), error(&intact)?);
        measured.add(format!("permuted_{operation}_nrmse"), error(&permuted)?);
        measured.add(format!("hidden_{operation}_nrmse"), error(&hidden)?);
        errors.push(error(&intact)?);
        degraded += f64::from(error(&hidden)? >= 0.75);
    }
    measured.add("mean_nrmse", mean(&errors));
    measured.add("permutation_delta", intact.drift(&permuted)?);
    measured.add("hidden_request_spread", hidden.widest_range(OPERATIONS.len()));
    measured.add("hidden_degraded_operations", degraded);
    Ok(measured)
}
