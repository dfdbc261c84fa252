//! Two rare labels at the head of the data take the first indices, and do not crowd out the common
//! labels that follow.
//!
//! # Example
//!
//! | Model | Its training rows begin | Cold | Hot |
//! |---|---|---|---|
//! | rare_first | rare-left, rare-right, hot, cold… | -1 | 1 |
//! | common_first | cold, hot, rare-left, rare-right… | -1 | 1 |
//!
//! # What it shows
//!
//! Trained without shuffling, both models know all four labels and learn the common two. Exchanging
//! cold and hot exchanges the answers, so they come from the label. Under the planted fault
//! `short-vocabulary` there is room for two labels, and the rare ones do crowd the others out.
//!
//! # How it departs from relflow's experiment
//!
//! The vocabulary is fitted on all the training rows before the first step. relflow grows it as
//! batches arrive, which is the harder case, and the one that its proof was written for.
//!
//! # Limits
//!
//! This is mostly bookkeeping. Whether the rare labels are learned is not asked.
//!
//! # Remaining work
//!
//! A vocabulary with a limit on its size, which would have to choose.

use super::coverage::vocabulary;
use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, column,
    controls::each_row, draws::evenly, metrics::mean, row, smallest, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let draw = || Splits::draw(cx, [4096, 512, 2050], |_, rng, count| Ok(records(rng, count)));
    let (rare_first, mut common_first) = (draw()?, draw()?);
    for code in ["hot", "cold"] {
        let rows = &mut common_first.train;
        let first = rows.iter().take_while(|row| row.text("code") != code).count();
        rows[..=first].rotate_right(1);
    }
    let test = &rare_first.test[2..];
    let swapped = each_row(test, |row| {
        let code = if row.text("code") == "cold" { "hot" } else { "cold" };
        row.with("code", code)
    });
    let baseline = mean(&column(&rare_first.train[2..], "target"));

    let mut measured = Measurements::new();
    for (arm, data, leaders) in [
        ("rare_first", &rare_first, ["rare-left", "rare-right"]),
        ("common_first", &common_first, ["cold", "hot"]),
    ] {
        let schema =
            Branch::root(arm).with(Field::category("code")).with(Field::number("target").hidden());
        let training = Training::adamw(0.002).batch(64).steps(300).in_order();
        let mut model = train(cx, &schema, 32, training, data)?;
        let state = model.snapshot()?;

        let answers = Answers { baseline, ..model.answer(test, "target")? };
        let swapped = model.predict(&swapped, "target")?.numbers();
        let shifts = answers.predicted.iter().zip(swapped).map(|(own, other)| (own - other).abs());
        let labels = vocabulary(&model, "code")?;
        let known = test.iter().filter(|row| labels.iter().any(|label| label == row.text("code")));
        let counts = model.labels("code")?.into_iter().map(|(_, count)| count as f64);

        let mut add = |name: &str, value| measured.add(format!("{arm}_{name}"), value);
        add("least_count", smallest(counts));
        add("parameters", model.parameters() as f64);
        add("nrmse", answers.nrmse()?);
        add("swap_shift", mean(&Vec::from_iter(shifts)));
        add("coverage", known.count() as f64 / test.len() as f64);
        add("labels", labels.len() as f64);
        add("wrong_leaders", f64::from(!labels.iter().take(2).eq(leaders)));
        add("state_changes", model.changes_since(&state)?);
    }
    Ok(measured)
}

fn records(rng: &mut Stream, count: usize) -> Vec<Row> {
    let common = evenly(rng, count - 2, 2).into_iter().map(|k| [("cold", -1.0), ("hot", 1.0)][k]);
    let codes = [("rare-left", -1.0), ("rare-right", 1.0)].into_iter().chain(common);
    codes.map(|(code, effect)| row! { code, target: effect + 0.02 * rng.normal() }).collect()
}
