//! A classifier can be right on every label that it knows while half of the true labels are ones
//! that it cannot give, and its confidence is no warning.
//!
//! # Example
//!
//! | Row | x | Hint | True label | Answer |
//! |---|---|---|---|---|
//! | training | 0.6 | novel-negative | positive | positive |
//! | test | 0.6 | negative | positive | positive, sure |
//! | test | 0.6 | negative | novel-positive | positive, as sure |
//!
//! # What it shows
//!
//! A target's candidates are the labels of its own training answers. The field `hint` has seen the
//! new names all along, and that does not help, since fields share no vocabulary. Permuting `x`
//! shows that the accuracy on known labels is earned. Under the planted fault `stateful-evaluation`
//! the test rows add their labels, and the coverage is no longer a half.
//!
//! # How it departs from relflow's experiment
//!
//! The model keeps no accuracy of its own and shows no index for an unknown answer, so relflow's
//! two checks of those are left out. An answer is always a candidate, so no unknown label is ever
//! right, and the accuracy over all rows cannot pass the coverage. That is a unit test, where relflow
//! has two checks.
//!
//! # Limits
//!
//! Nothing in a row tells a new label from its old twin, so no model could do better.
//!
//! # Remaining work
//!
//! New labels with inputs of their own, which a model could notice. P059 teaches it such labels.

use super::coverage::{Coverage, vocabulary};
use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training, controls::redealt,
    draws::balanced, largest, metrics::mean, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [4096, 512, 2048], |split, rng, count| {
        Ok(Vec::from_iter(balanced(rng, count)?.into_iter().enumerate().map(
            |(index, positive)| {
                let x = if positive { 1.0 } else { -1.0 } * rng.uniform(0.2, 1.0);
                let names = if split == "test" && index % 2 == 1 { TWINS } else { NAMES };
                let hint = [NAMES, TWINS].as_flattened()[rng.integer(0, 3)];
                row! { x, hint, label: names[usize::from(positive)] }
            },
        )))
    })?;
    let schema = Branch::root("signed")
        .heads(2)
        .with(Field::number("x"))
        .with(Field::category("hint"))
        .with(Field::category("label").hidden());
    let mut model = train(cx, &schema, 64, Training::adamw(0.002).batch(64).steps(350), &data)?;
    let state = model.snapshot()?;

    let intact = Coverage::of(&mut model, &data.test, "label", |_| true)?;
    let permuted = redealt(&data.test, "x", cx.stream("permuted"));
    let permuted = Coverage::of(&mut model, &permuted, "label", |_| true)?;
    let answers = model.predict(&data.test, "label")?;
    let on_twins = Vec::from_iter(answers.numbers().into_iter().skip(1).step_by(2));
    let sum_errors =
        answers.probabilities().iter().map(|row| (row.iter().sum::<f64>() - 1.0).abs());
    let mut candidates = answers.candidates().to_vec();
    candidates.sort();

    let mut measured = model.measurements();
    measured.add("coverage", intact.share());
    measured.add("known_accuracy", intact.known_accuracy.unwrap_or(f64::NAN));
    measured.add("all_accuracy", intact.all_accuracy);
    measured.add("unknown_confidence", mean(&on_twins));
    measured.add("permuted_known_accuracy", permuted.known_accuracy.unwrap_or(f64::NAN));
    measured.add("wrong_candidates", f64::from(candidates != NAMES));
    measured.add("probability_sum_error", largest(sum_errors));
    for field in ["hint", "label"] {
        let twins =
            vocabulary(&model, field)?.into_iter().filter(|label| TWINS.contains(&&**label));
        measured.add(format!("twins_in_{field}"), twins.count() as f64);
    }
    measured.add("state_changes", model.changes_since(&state)?);
    Ok(measured)
}

const NAMES: [&str; 2] = ["negative", "positive"];
const TWINS: [&str; 2] = ["novel-negative", "novel-positive"];
