//! A trained classifier can take on new labels. Admitting them changes no old weight, and more
//! training teaches them.
//!
//! # Example
//!
//! | Model | Labels | Answer at x = 1 | Answer at x = 3 |
//! |---|---|---|---|
//! | trained | left, right | right | an old label |
//! | after admission | left, right, far-left, far-right | not judged | not learned yet |
//! | trained on | the same | right | far-right |
//!
//! # What it shows
//!
//! New labels go after the old ones, which keep their indices through admission, training and two
//! trips through a file. Being asked about a label does not admit it.
//!
//! # How it departs from relflow's experiment
//!
//! - The scale of `x` stays as the first phase fitted it, so the new values lie about three
//!   deviations out. relflow's keeps moving.
//! - Admitting adds labels and no counts, and a new label's logit starts at 0, where relflow's is -20.
//! - A model here has its first labels from the start, so the check of one with none is left out.
//!
//! # Limits
//!
//! The second phase shows the old labels too, so nothing is shown about forgetting.
//!
//! # Remaining work
//!
//! Learning a new label from a handful of rows.

use super::coverage::vocabulary;
use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, draws::evenly,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let (old, new) = CENTRES.split_at(2);
    let first = Splits::draw(cx, [4096, 512, 1024], |_, rng, count| Ok(records(rng, count, old)))?;
    let second = Splits::named(cx, "second", [4096, 512, 0], |_, rng, count| {
        Ok(records(rng, count, &CENTRES))
    })?;
    let new_test = records(&mut cx.stream("new test"), 1024, new);
    let schema = Branch::root("initial")
        .heads(2)
        .with(Field::number("x"))
        .with(Field::category("label").hidden());
    let training = Training::adamw(0.002).batch(64);
    let mut trained = train(cx, &schema, 64, training.steps(300), &first)?;
    let mut round_trip_faults = trained.round_trip_faults(cx, &first.test, "label")?;
    let mut model = trained.reloaded(cx)?;
    let (state, old_labels) = (model.snapshot()?, vocabulary(&model, "label")?);

    let mut measured = model.measurements();
    measured.add("initial_accuracy", model.accuracy(&first.test, "label")?);
    measured.add("unadmitted_accuracy", model.accuracy(&new_test, "label")?);
    measured.add("unadmitted_labels", vocabulary(&model, "label")?.len() as f64);
    measured.add("state_changes", model.changes_since(&state)?);

    model.admit(&records(&mut cx.stream("admission"), 32, new))?;
    let labels = vocabulary(&model, "label")?;
    measured.add("admitted_labels", labels.len() as f64);
    measured.add("admission_moves_indices", f64::from(!labels.starts_with(&old_labels)));
    measured.add("admission_state_changes", state.changed_in(&model.snapshot()?).len() as f64);
    measured.add("admitted_accuracy", model.accuracy(&new_test, "label")?);

    model.train_on(cx, "expanded", training.steps(400), &second)?;
    round_trip_faults += model.round_trip_faults(cx, &second.validation, "label")?;
    measured.add("final_old_accuracy", model.accuracy(&first.test, "label")?);
    measured.add("final_new_accuracy", model.accuracy(&new_test, "label")?);
    measured.add("training_moves_indices", f64::from(vocabulary(&model, "label")? != labels));
    measured.add("round_trip_faults", round_trip_faults);
    Ok(measured)
}

const CENTRES: [(&str, f64); 4] =
    [("left", -1.0), ("right", 1.0), ("far-left", -3.0), ("far-right", 3.0)];

fn records(rng: &mut Stream, count: usize, centres: &[(&str, f64)]) -> Vec<Row> {
    let chosen = evenly(rng, count, centres.len()).into_iter().map(|k| centres[k]);
    chosen.map(|(label, centre)| row! { x: centre + rng.uniform(-0.15, 0.15), label }).collect()
}
