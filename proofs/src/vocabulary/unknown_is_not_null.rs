//! Dropping labels in training teaches one sensible answer for every unknown label, and that answer
//! is not the one for null.
//!
//! # Example
//!
//! | x | Code | Answer for 2x + effect |
//! |---|---|---|
//! | 0.5 | left | -0.5 |
//! | 0.5 | right | 2.5 |
//! | 0.5 | null | -2.0 |
//! | 0.5 | any new label | 1.0, halfway between left and right |
//!
//! # What it shows
//!
//! A dropped label is left or right with equal odds, so the best answer for it is their mean. A new
//! label gets that answer, and null keeps its own. Under the planted fault `aliased-unknowns` a new
//! label is read as left or right, by its name.
//!
//! # How it departs from relflow's experiment
//!
//! relflow also looks at the index that an unknown label is given. Here the two things that follow
//! from it are checked: all unknown labels are alike, and they differ from null.
//!
//! # Limits
//!
//! Two new labels cannot be told apart. If one means left and the other right, the error is 1.5 at
//! best, and `paired_rmse` shows the model at that floor.
//!
//! # Remaining work
//!
//! Labels of unequal frequency, where the fallback should lean to the common ones.

use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Training, Value, ablated,
    column,
    controls::each_row,
    largest_drift,
    metrics::{mean, nrmse, rmse},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [4096, 512, 2048], |rng| {
        let x = rng.uniform(-1.0, 1.0);
        let (code, effect) = match rng.integer(0, 4) {
            0 | 1 => (Some("left"), -1.5),
            2 | 3 => (Some("right"), 1.5),
            _ => (None, -3.0),
        };
        row! { x, code, target: 2.0 * x + effect }
    })?;
    let dropout = if ablated(cx, "dropout")? { 0.0 } else { 0.3 };
    let schema = Branch::root("coded")
        .heads(2)
        .with(Field::number("x"))
        .with(Field::category("code").dropout(dropout))
        .with(Field::number("target").hidden());
    let mut model = train(cx, &schema, 64, Training::adamw(0.002).batch(64).steps(600), &data)?;
    let state = model.snapshot()?;

    let mut measured = model.measurements();
    for (name, is_null) in [("known_nrmse", false), ("null_nrmse", true)] {
        let alike = |rows: &[Row]| {
            Vec::from_iter(
                rows.iter().filter(|row| (row["code"] == Value::Null) == is_null).cloned(),
            )
        };
        let baseline = mean(&column(&alike(&data.train), "target"));
        measured.add(
            name,
            Answers { baseline, ..model.answer(&alike(&data.test), "target")? }.nrmse()?,
        );
    }

    let mut answer = |code: Option<&str>| -> Result<Vec<f64>> {
        Ok(model.predict(&each_row(&data.test, |row| row.with("code", code)), "target")?.numbers())
    };
    let (first, second, null) = (answer(Some("novel"))?, answer(Some("another"))?, answer(None)?);
    let line =
        |effect: f64| Vec::from_iter(data.test.iter().map(|row| 2.0 * row.number("x") + effect));
    let gaps = Vec::from_iter(first.iter().zip(&null).map(|(first, null)| (first - null).abs()));

    measured
        .add("fallback_nrmse", nrmse(&first, &line(0.0), 2.0 * mean(&column(&data.train, "x")))?);
    measured.add("renaming_drift", largest_drift(&first, &second)?);
    measured
        .add("paired_rmse", rmse(&[first, second].concat(), &[line(-1.5), line(1.5)].concat())?);
    measured.add("null_gap", mean(&gaps));
    measured.add("state_changes", model.changes_since(&state)?);
    Ok(measured)
}
