//! Eight codes that a cue gives away, scored as more and more of the true codes become unknown.

use super::coverage::Coverage;
use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Training, Value, draws::shuffled,
    largest_drift, row, train,
};

/// Trains `code` from `x`, which holds `cue(k)` where the code is the k-th.
pub fn measure(
    cx: &Context,
    x: Field,
    cue: fn(usize) -> Value,
    code: Field,
    steps: usize,
) -> Result<Measurements> {
    let data = Splits::draw(cx, [8192, 1024, 2048], |_, rng, count| {
        Ok(Vec::from_iter((0..count).map(|index| {
            let k = rng.integer(0, 7);
            row! { x: cue(k), code: format!("code-{k}"), hide: index.is_multiple_of(2) }
        })))
    })?;
    let schema = Branch::root("coded").with(x).with(code.masked_where("hide"));
    let mut model = train(cx, &schema, 32, Training::adamw(0.002).batch(64).steps(steps), &data)?;
    let state = model.snapshot()?;

    let mut measured = model.measurements();
    let mut score =
        |rows: &[Row]| Coverage::of(&mut model, rows, "code", |row| row.boolean("hide"));
    for kept in [1024, 512, 102, 0] {
        let scores = score(&keeping(&data.test, kept))?;
        let mut add = |name: &str, value| measured.add(format!("kept_{kept}_{name}"), value);
        add("known", scores.known);
        add("unknown", scores.unknown);
        add("coverage", scores.share());
        add("all_accuracy", scores.all_accuracy);
        if kept > 0 {
            add("known_accuracy", scores.known_accuracy.unwrap_or(f64::NAN));
            add("known_nll", scores.known_nll.unwrap_or(f64::NAN));
        }
    }
    let rows = keeping(&data.test, 102);
    let in_order = listed(&score(&rows)?);
    let reordered = listed(&score(&shuffled(&mut cx.stream("shuffled"), rows))?);
    measured.add("shuffle_drift", largest_drift(&in_order, &reordered)?);
    let shown = model.predict(&data.test, "code")?.probabilities().concat();
    let replaced = model.predict(&keeping(&data.test, 0), "code")?.probabilities().concat();
    measured.add("hidden_code_drift", largest_drift(&shown, &replaced)?);
    measured.add("state_changes", model.changes_since(&state)?);
    Ok(measured)
}

/// The first `kept` hidden rows keep their code, and the other hidden rows get an unknown one.
fn keeping(rows: &[Row], kept: usize) -> Vec<Row> {
    Vec::from_iter(rows.iter().cloned().enumerate().map(|(index, row)| {
        if row.boolean("hide") && index >= 2 * kept { row.with("code", "novel") } else { row }
    }))
}

fn listed(scores: &Coverage) -> [f64; 5] {
    let [accuracy, nll] =
        [scores.known_accuracy, scores.known_nll].map(|score| score.unwrap_or(f64::NAN));
    [scores.known, scores.unknown, scores.all_accuracy, accuracy, nll]
}
