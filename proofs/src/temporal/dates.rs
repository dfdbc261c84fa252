//! A classifier that sees some parts of one date.

use chrono::{NaiveDate, NaiveDateTime};
use proof_model::DatePart;

use crate::support::{
    Branch, Context, Field, Result, Row, Splits, Trained, Training, row, share_right, train,
};

pub fn date(year: i32, month: u32, day: u32) -> Option<NaiveDate> {
    NaiveDate::from_ymd_opt(year, month, day)
}

pub fn labelled(observed_at: impl Into<NaiveDateTime>, target: impl ToString) -> Row {
    row! { observed_at: observed_at.into(), target: target.to_string() }
}

pub fn classifier<'a>(
    cx: &Context,
    name: &'static str,
    parts: &[DatePart],
    steps: usize,
    data: &'a Splits,
) -> Result<Trained<'a>> {
    let schema = Branch::root(name)
        .layers(3)
        .with(Field::date("observed_at", parts))
        .with(Field::category("target").hidden());
    train(cx, &schema, 64, Training::adamw(0.003).steps(steps), data)
}

/// The share of `rows` whose likeliest label is the right one.
pub fn score(model: &mut Trained, rows: &[Row]) -> Result<f64> {
    let truth = Vec::from_iter(rows.iter().map(|row| row.text("target")));
    share_right(&model.predict(rows, "target")?.labels(), &truth)
}
