//! With nothing to go on, a Set target gives each member its own base rate.
//!
//! # Example
//!
//! | x | Labels in training | Answer |
//! |---|---|---|
//! | 0 | red in nine rows of ten, blue in two | red 0.9, blue 0.2 |
//!
//! # What it shows
//!
//! Members do not compete as classes do: the two rates add up to more than 1, and both are learned.
//! Rows with unknown members are then scored in two orders, to show that what counts as known is
//! fixed by training alone.
//!
//! # How it departs from relflow's experiment
//!
//! - relflow trains a second model whose head has spare room. A head here has none.
//! - The decoder has two heads, like the root, and not four.
//!
//! # Limits
//!
//! The members are independent, and the input is constant.
//!
//! # Remaining work
//!
//! Rates that depend on an input, and members that are very rare.

use anyhow::Context as _;

use super::log_loss::log_loss;
use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Trained, Training, Value,
    draws::shuffled, largest_drift, metrics::mean, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [32768, 1024, 0], |rng| {
        let members = RATES.iter().filter(|(_, rate)| rng.uniform(0.0, 1.0) < *rate);
        record(Some(&Vec::from_iter(members.map(|(member, _)| *member))))
    })?;
    let schema = Branch::root("tagged")
        .heads(2)
        .with(Field::number("x"))
        .with(Field::set("labels").hidden());
    let mut model = train(cx, &schema, 16, Training::adamw(0.002).steps(400), &data)?;
    let state = model.snapshot()?;

    let (mut measured, mut excess) = (model.measurements(), Vec::new());
    let answer = model.predict(&[record(None)], "labels")?;
    for (member, rate) in RATES {
        let place = answer.candidates().iter().position(|candidate| candidate == member);
        let p = answer.probabilities()[0][place.context("a member is no candidate")?];
        measured.add(member, p);
        measured.add(format!("{member}_error"), (p - rate).abs());
        excess.push(log_loss(&[p], &[rate]) - log_loss(&[rate], &[rate]));
    }
    measured.add("excess_nll", mean(&excess));

    let kinds =
        [Some(&["red", "unknown"][..]), Some(&["unknown"]), Some(&[]), Some(&["blue"]), None];
    let control = Vec::from_iter(kinds.into_iter().flat_map(|kind| vec![record(kind); 128]));
    let in_order = scores(&mut model, &control)?;
    let reordered = scores(&mut model, &shuffled(&mut cx.stream("shuffled"), control))?;
    in_order.iter().for_each(|&(name, value)| measured.add(name, value));
    let [in_order, reordered] = [in_order, reordered].map(|scores| scores.map(|(_, value)| value));
    measured.add("shuffle_drift", largest_drift(&in_order, &reordered)?);
    measured.add("state_changes", model.changes_since(&state)?);
    Ok(measured)
}

const RATES: [(&str, f64); 2] = [("red", 0.9), ("blue", 0.2)];

fn record(members: Option<&[&str]>) -> Row {
    let labels = members.map(|members| Vec::from_iter(members.iter().copied().map(String::from)));
    row! { x: 0.0, labels }
}

/// Scores over the rows whose set is not null.
fn scores(model: &mut Trained, rows: &[Row]) -> Result<[(&'static str, f64); 7]> {
    let answers = model.predict(rows, "labels")?;
    let (mut known, mut unknown, mut named, mut hits) = (0, 0, 0, 0);
    let (mut complete, mut exact, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    for ((row, given), probabilities) in
        rows.iter().zip(answers.sets(0.5)).zip(answers.probabilities())
    {
        let Value::Set(truth) = &row["labels"] else { continue };
        let holds = Vec::from_iter(
            answers.candidates().iter().map(|label| f64::from(truth.contains(label))),
        );
        let its_known = truth.iter().filter(|member| answers.candidates().contains(member)).count();
        let its_hits = truth.iter().filter(|member| given.contains(&member.as_str())).count();
        known += its_known;
        unknown += truth.len() - its_known;
        named += given.len();
        hits += its_hits;
        complete.push(f64::from(its_known == truth.len()));
        exact.push(f64::from(its_hits == truth.len() && its_hits == given.len()));
        losses.push(log_loss(probabilities, &holds));
    }
    Ok([
        ("known_members", known as f64),
        ("unknown_members", unknown as f64),
        ("member_coverage", known as f64 / (known + unknown) as f64),
        ("set_coverage", mean(&complete)),
        ("known_log_loss", mean(&losses)),
        ("exact_set_accuracy", mean(&exact)),
        ("f1", 2.0 * hits as f64 / (named + known + unknown) as f64),
    ])
}
