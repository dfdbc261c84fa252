//! When one of two inputs is deleted from a trained model, more training takes it to the best answer
//! that the other allows.
//!
//! # Example
//!
//! | Model | a | b | Answer for a + b |
//! |---|---|---|---|
//! | source | 0.5 | 0.2 | 0.7 |
//! | b deleted | 0.5 | | anything |
//! | b deleted, trained on | 0.5 | | 0.5, since b is 0 on average |
//!
//! # What it shows
//!
//! Deleting `b`, switching it off and never having had it all end near the oracle that answers `a`.
//! Doing much better than that oracle would be a leak, so the band has two sides. The deletion is
//! for good: a new field of the same name gets nothing of the old one, as it does under the
//! planted fault `kept-after-deletion`.
//!
//! # How it departs from relflow's experiment
//!
//! - A model with no field `b` refuses a row that holds one, and that is checked in place of its
//!   answers to such rows. The arm with `b` switched off takes them.
//! - The new `b` is fitted at once, so its scale is checked to differ from the old one, not to be
//!   empty.
//! - The new model draws its weights from the source's stream. It is compared with the edited one
//!   by its size, since an edit is handed the whole new schema.
//! - The arms' progress is kept as loss curves, in place of a validation nRMSE at four steps.
//! - No check asks what an optimiser holds, since one lasts for a single call here.
//! - A weight counts as moved only if it has grown, which weight decay alone cannot do.
//!   The planted fault `decay-only` shows it.
//!
//! # Limits
//!
//! The inputs are independent, so `a` cannot stand in for `b`.
//!
//! # Remaining work
//!
//! Correlated inputs, where the best slope changes when one goes.

use super::{
    edits::{changes, drift, examined, moved_weights, poison_drift, training},
    lines::{Y, phase, schema, with_b_negated, without_b},
};
use crate::support::{
    Answers, Context, Field, Measurements, Result, Splits, Trained, column, largest, train,
    untrained,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let first = phase(cx, "first", [2048, 512, 2048], &[Y])?;
    let second = phase(cx, "second", [4096, 512, 0], &[Y])?;
    let (first_of_a, second_of_a) = (only_a(&first), only_a(&second));
    let both = schema("source", &[Y]);
    let mut source = train(cx, &both, 32, training(512), &first)?;
    let (learned, state) = (source.answer(&first.test, "y")?, source.snapshot()?);
    let oracle =
        Answers { predicted: column(&first.test, "a"), truth: learned.truth.clone(), ..learned };

    let (mut deleted, mut inactive) = (source.reloaded(cx)?, source.reloaded(cx)?);
    let (mut rng, shorter) = (cx.stream("edits"), both.clone().without("b"));
    deleted.edit(&shorter, &second_of_a.train, &mut rng)?;
    inactive.edit(&both.replacing(Field::number("b").inactive()), &second.train, &mut rng)?;
    let mut renewed = source.reloaded(cx)?;
    renewed.edit(&shorter, &second_of_a.train, &mut rng)?;
    renewed.edit(&shorter.with(Field::number("b")), &second.train, &mut rng)?;
    let mut scratch = untrained(cx, &schema("scratch", &[Y]).without("b"), 32, &second_of_a)?;
    let mut continuation = source.reloaded(cx)?;

    let cut = examined(&mut deleted, &first_of_a, "y")?;
    let [gone, others] = changes(&state, &mut deleted, "b")?;
    let [replaced, _] = changes(&state, &mut renewed, "b")?;
    let [all_of_b, _] = changes(&state, &mut scratch, "b")?;
    let revived = all_of_b.iter().filter(|piece| !replaced.contains(piece));
    let mut measured = source.measurements();
    measured.add("source_nrmse", learned.nrmse()?);
    measured.add("oracle_nrmse", oracle.nrmse()?);
    measured.add("deletion_penalty", cut.nrmse()? - learned.nrmse()?);
    measured.add("deletion_over_oracle", cut.nrmse()? / oracle.nrmse()?);
    measured.add("b_state_changes", gone.len() as f64);
    measured.add("other_state_changes", others.len() as f64);
    measured.add("surplus_parameters", deleted.parameters() as f64 - scratch.parameters() as f64);
    measured.add("revived_pieces", revived.count() as f64);
    measured.add("inactive_state_changes", inactive.changes_since(&state)?);
    measured.add("inactive_to_deleted_drift", drift(&cut, &mut inactive, &first.test, "y")?);
    measured.add("continuation_drift", drift(&learned, &mut continuation, &first.test, "y")?);
    measured.add("inactive_b_drift_before", b_drift(&mut inactive, &first)?);

    for (arm, model, first, second) in [
        ("deleted", &mut deleted, &first_of_a, &second_of_a),
        ("inactive", &mut inactive, &first, &second),
        ("scratch", &mut scratch, &first_of_a, &second_of_a),
        ("continuation", &mut continuation, &first, &second),
    ] {
        measured.add(format!("{arm}_nrmse_before"), examined(model, first, "y")?.nrmse()?);
        let before = model.snapshot()?;
        model.train_on(cx, arm, training(256), second)?;
        let answers = examined(model, first, "y")?;
        let distance = answers.distance(1.0, &oracle)? / answers.baseline_rmse()?;
        measured.add(format!("{arm}_nrmse"), answers.nrmse()?);
        measured.add(format!("{arm}_excess_nrmse"), answers.nrmse()? - oracle.nrmse()?);
        measured.add(format!("{arm}_oracle_distance"), distance);
        measured.add(format!("{arm}_moved_weights"), moved_weights(&before, model, "y")?);
        measured.add(format!("{arm}_poison_drift"), poison_drift(model, first, &["y"])?);
    }

    let taking_b =
        [&mut deleted, &mut scratch].map(|model| model.predict(&first.test, "y").is_ok());
    measured.add("models_taking_b", taking_b.map(f64::from).iter().sum());
    measured.add("inactive_b_drift", b_drift(&mut inactive, &first)?);
    measured.add("round_trip_faults", deleted.round_trip_faults(cx, &first_of_a.test, "y")?);
    Ok(measured)
}

fn only_a(data: &Splits) -> Splits {
    let [train, validation, test] =
        [&data.train, &data.validation, &data.test].map(|rows| without_b(rows));
    Splits { train, validation, test }
}

/// How far any answer moves when `b` is left out or negated.
fn b_drift(model: &mut Trained, first: &Splits) -> Result<f64> {
    let answers = examined(model, first, "y")?;
    let absent = drift(&answers, model, &without_b(&first.test), "y")?;
    Ok(largest([absent, drift(&answers, model, &with_b_negated(&first.test), "y")?]))
}
