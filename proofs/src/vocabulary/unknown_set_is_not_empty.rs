//! Dropping members in training teaches the model that a set of unknown members is not empty.
//!
//! # Example
//!
//! | Tags | Nonempty | Control's answer | Answer with dropout |
//! |---|---|---|---|
//! | none | 0 | 0 | 0 |
//! | tag-7 | 1 | 1 | 1 |
//! | new-tag-7 | 1 | 0 | 1 |
//!
//! # What it shows
//!
//! A set's token has a learned part that is added when some member is unknown. Only dropout ever
//! trains it: the control, which differs in nothing else, takes an unknown set for an empty one.
//! Neither model cares what the unknown member is called, or how often it is listed.
//!
//! # Limits
//!
//! The model learns that some member is unknown, and not how many are.
//!
//! # Remaining work
//!
//! Sets that mix known and unknown members.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Training, ablated, largest_drift,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [8192, 512, 2048], |rng| {
        let tags = Vec::from_iter(rng.coin().then(|| format!("tag-{}", rng.integer(0, 31))));
        row! { nonempty: tags.len() as f64, tags }
    })?;
    let unknown = retagged(&data.test, |tag| vec![format!("new-{tag}")]);
    let repeated = retagged(&data.test, |_| vec!["stranger".into(); 2]);
    let dropout = if ablated(cx, "dropout")? { 0.0 } else { 0.5 };

    let (mut measured, mut errors) = (Measurements::new(), Vec::new());
    for (arm, dropout) in [("control", 0.0), ("augmented", dropout)] {
        let schema = Branch::root(arm)
            .with(Field::set("tags").dropout(dropout))
            .with(Field::number("nonempty").hidden());
        let mut model = train(cx, &schema, 32, Training::adamw(0.002).batch(64).steps(400), &data)?;
        let state = model.snapshot()?;

        let answers = model.answer(&unknown, "nonempty")?;
        let repeated = model.predict(&repeated, "nonempty")?.numbers();
        let mut add = |name: &str, value| measured.add(format!("{arm}_{name}"), value);
        add("parameters", model.parameters() as f64);
        add("known_rmse", model.answer(&data.test, "nonempty")?.rmse()?);
        add("unknown_rmse", answers.rmse()?);
        add("renaming_drift", largest_drift(&answers.predicted, &repeated)?);
        add("state_changes", model.changes_since(&state)?);
        errors.push(answers.rmse()?);
    }
    measured.add("dropout_gain", errors[0] - errors[1]);
    Ok(measured)
}

fn retagged(rows: &[Row], replace: impl Fn(&String) -> Vec<String>) -> Vec<Row> {
    let tags = |row: &Row| Vec::from_iter(row.set("tags").iter().flat_map(&replace));
    rows.iter().map(|row| row.clone().with("tags", tags(row))).collect()
}
