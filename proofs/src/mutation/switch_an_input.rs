//! An input that is switched off has no influence at all, and switching it on again brings back the
//! trained answers.
//!
//! # Example
//!
//! | b is | a | b | Answer for a + b |
//! |---|---|---|---|
//! | on | 0.5 | 0.2 | 0.7 |
//! | off | 0.5 | 0.2, −0.2 or left out | one wrong answer for all three |
//! | on again | 0.5 | 0.2 | 0.7 |
//!
//! # What it shows
//!
//! With `b` off the model does no better than the oracle that knows only `a`, so nothing of `b`
//! gets through. Its weights are kept meanwhile, even in a saved file. Under the planted fault
//! `inactive-read` it does get through, and under `forgetful-edits` the answers do not come back.
//!
//! # How it departs from relflow's experiment
//!
//! relflow also checks a Python block that switches a field off for its duration. There is no such
//! block here.
//!
//! # Limits
//!
//! The model never trained without `b`, and may do far worse than the oracle. P050 trains it on.
//!
//! # Remaining work
//!
//! Switching off a whole list.

use super::{
    edits::{drift, poison_drift, training},
    lines::{Y, phase, schema, with_b_negated, without_b},
};
use crate::support::{
    Answers, Context, Field, Measurements, Result, Row, column,
    controls::{each_row, redealt},
    largest, smallest, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = phase(cx, "first", [2048, 512, 2048], &[Y])?;
    let on = schema("source", &[Y]);
    let off = on.clone().replacing(Field::number("b").inactive());
    let mut model = train(cx, &on, 32, training(512), &data)?;
    let (source, state) = (model.answer(&data.test, "y")?, model.snapshot()?);

    let oracle =
        Answers { predicted: column(&data.test, "a"), truth: source.truth.clone(), ..source };
    let mut nrmse = |rows: Vec<Row>| model.answer(&rows, "y")?.nrmse();
    let permuted = nrmse(redealt(&data.test, "b", cx.stream("permuted")))?;
    let zeroed = nrmse(each_row(&data.test, |row| row.with("b", 0.0)))?;
    let mut round_trip_faults = model.round_trip_faults(cx, &data.test, "y")?;

    let mut rng = cx.stream("edits");
    let (mut inactive, mut off_drifts, mut on_drifts) = (Vec::new(), Vec::new(), Vec::new());
    let (mut state_changes, mut wrong_schemas) = (0.0, 0.0);
    for round in 0..3 {
        model.edit(&off, &data.train, &mut rng)?;
        let answers = model.answer(&data.test, "y")?;
        inactive.push(answers.nrmse()?);
        for rows in [without_b(&data.test), with_b_negated(&data.test)] {
            off_drifts.push(drift(&answers, &mut model, &rows, "y")?);
        }
        state_changes += model.changes_since(&state)?;

        let mut saved = None;
        if round == 0 {
            round_trip_faults += model.round_trip_faults(cx, &data.test, "y")?;
            saved = Some(model.reloaded(cx)?);
        }
        for model in saved.iter_mut().chain([&mut model]) {
            model.edit(&on, &data.train, &mut rng)?;
            on_drifts.push(drift(&source, model, &data.test, "y")?);
            state_changes += model.changes_since(&state)?;
            wrong_schemas += f64::from(*model.schema() != on);
        }
    }

    let mut measured = model.measurements();
    measured.add("source_nrmse", source.nrmse()?);
    measured.add("oracle_nrmse", oracle.nrmse()?);
    measured.add("zeroed_nrmse", zeroed);
    for (name, nrmse) in [("permuted", permuted), ("inactive", smallest(inactive))] {
        measured.add(format!("{name}_nrmse"), nrmse);
        measured.add(format!("{name}_penalty"), nrmse - source.nrmse()?);
        measured.add(format!("{name}_over_oracle"), nrmse / oracle.nrmse()?);
    }
    measured.add("poison_drift", poison_drift(&mut model, &data, &["y"])?);
    measured.add("inactive_drift", largest(off_drifts));
    measured.add("restored_drift", largest(on_drifts));
    measured.add("state_changes", state_changes);
    measured.add("wrong_schemas", wrong_schemas);
    measured.add("round_trip_faults", round_trip_faults);
    Ok(measured)
}
