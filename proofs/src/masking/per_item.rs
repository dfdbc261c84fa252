//! Each item of a list can withhold its own value by a flag, and the model recovers it from the
//! item's other field.
//!
//! # Example
//!
//! | Item | x | Selected | Value = 2x + 0.3 | Answer |
//! |---|---|---|---|---|
//! | 1 | 0.4 | yes | skipped | 1.1 |
//! | 2 | -0.5 | no | -0.7 | none |
//! | 3 | 0.1 | yes | skipped | 0.5 |
//! | padding | | | | none |
//!
//! # What it shows
//!
//! A selected value has no token, and replacing it moves no answer. Drawing every `x` again ruins
//! the answers. Exactly the selected slots are trained on and answered.
//!
//! # Limits
//!
//! An item needs nothing from its neighbours.
//!
//! # Remaining work
//!
//! A slope that differs from row to row, and must be read from the items that are shown.

use super::slots::faults;
use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training,
    controls::{each_list, each_row},
    largest_drift,
    metrics::mean,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [2048, 256, 1024], record)?;
    let items = Branch::list("items", 4)
        .heads(2)
        .unreduced()
        .with(Field::number("x"))
        .with(Field::number("value").masked_where("selected").skipped_where("selected"));
    let schema = Branch::root("sample").heads(2).with(items);
    let mut model = train(cx, &schema, 64, Training::adamw(0.002).batch(64).steps(400), &data)?;

    let mut rng = cx.stream("redrawn");
    let redrawn = each_list(&data.test, "items", |items| {
        each_row(items, |item| item.with("x", rng.uniform(-1.0, 1.0)))
    });
    let poisoned = each_list(&data.test, "items", |items| {
        each_row(items, |item| if is_selected(&item) { item.with("value", 1000.0) } else { item })
    });
    let mut answer = |rows: &[Row]| -> Result<Answers> {
        Ok(Answers {
            predicted: model.predict(rows, "items.value")?.numbers(),
            truth: selected_values(&data.test),
            baseline: mean(&selected_values(&data.train)),
        })
    };
    let (intact, redrawn, poisoned) = (answer(&data.test)?, answer(&redrawn)?, answer(&poisoned)?);
    let is_shown = |item: &Row| !is_selected(item);
    let faults = faults(cx, &mut model, &data.test, "items.value", is_shown, is_selected)?;

    let mut measured = model.measurements();
    measured.add("nrmse", intact.nrmse()?);
    measured.add("redrawn_nrmse", redrawn.nrmse()?);
    measured.add("hidden_value_drift", largest_drift(&intact.predicted, &poisoned.predicted)?);
    measured.add("wrong_token_rows", faults.tokens);
    measured.add("wrong_target_rows", faults.targets);
    Ok(measured)
}

fn record(rng: &mut Stream) -> Row {
    let length = rng.integer(1, 4);
    let forced = rng.integer(0, length - 1);
    let items = (0..length).map(|place| {
        let x = rng.uniform(-1.0, 1.0);
        row! { x, value: 2.0 * x + 0.3, selected: rng.coin() || place == forced }
    });
    row! { items: Vec::from_iter(items) }
}

fn is_selected(item: &Row) -> bool {
    item.boolean("selected")
}

fn selected_values(rows: &[Row]) -> Vec<f64> {
    let items = rows.iter().flat_map(|row| row.list("items"));
    items.filter(|item| is_selected(item)).map(|item| item.number("value")).collect()
}
