//! The model continues an arithmetic sequence from its beginning alone, also when it is fed its own
//! answers.
//!
//! # Example
//!
//! | Cut | Events | Answer |
//! |---|---|---|
//! | 2 | 0.1, 0.4, ?, skipped, skipped | 0.7 |
//! | 4 | 0.1, 0.4, 0.7, 1.0, ? | 1.3 |
//! | rollout | 0.1, 0.4, and then each answer in turn | 0.7, 1.0, 1.3 |
//!
//! # What it shows
//!
//! Flags make a forecaster of a model that attends both ways. No event from the cut on has a token,
//! and replacing those events moves no answer. Three steps on its own answers, it still beats
//! repeating the last value that it was given.
//!
//! # Limits
//!
//! The sequences have no noise, and are never longer than in training.
//!
//! # Remaining work
//!
//! Noise, and a rollout long enough for errors to pile up.

use super::slots::faults;
use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Training, column,
    controls::redealt,
    largest_drift,
    metrics::{mean, rmse},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [4096, 512, 1024], |rng| {
        let (offset, step) = (rng.uniform(-1.0, 1.0), rng.uniform(-0.4, 0.4));
        sequence(rng.integer(2, 4), |time| offset + time as f64 * step)
    })?;
    let events = Branch::list("events", LENGTH)
        .unreduced()
        .skipped_where("future")
        .with(Field::number("value").masked_where("next"));
    let schema = Branch::root("series").layers(2).with(events);
    let mut model = train(cx, &schema, 32, Training::adamw(0.002).batch(64).steps(800), &data)?;

    let truth = by_time(&data.test);
    let means = Vec::from_iter(by_time(&data.train).iter().map(|values| mean(values)));
    let rows_at = |cut, value: &dyn Fn(usize, usize) -> f64| {
        Vec::from_iter((0..data.test.len()).map(|row| sequence(cut, |time| value(time, row))))
    };

    let mut measured = model.measurements();
    for cut in 2..LENGTH {
        let rows = rows_at(cut, &|time, row| truth[time][row]);
        let poisoned = rows_at(cut, &|time, row| {
            if time < cut { truth[time][row] } else { 1000.0 + time as f64 }
        });
        let mut answer = |rows: &[Row]| -> Result<Answers> {
            let predicted = model.predict(rows, VALUE)?.numbers();
            Ok(Answers { predicted, truth: truth[cut].clone(), baseline: means[cut] })
        };
        let (intact, poisoned) = (answer(&rows)?, answer(&poisoned)?);
        let permuted = answer(&redealt(&rows, "events", cx.stream("permuted")))?;
        let is_past = |event: &Row| !event.boolean("future");
        let faults = faults(cx, &mut model, &rows, VALUE, is_past, |event| event.boolean("next"))?;

        let mut add = |name: &str, value| measured.add(format!("cut_{cut}_{name}"), value);
        add("nrmse", intact.nrmse()?);
        add("permuted_nrmse", permuted.nrmse()?);
        add("future_drift", largest_drift(&intact.predicted, &poisoned.predicted)?);
        add("wrong_token_rows", faults.tokens);
        add("wrong_target_rows", faults.targets);
    }

    let mut rolled = truth[..2].to_vec();
    for cut in 2..LENGTH {
        let rows = rows_at(cut, &|time, row| rolled.get(time).map_or(0.0, |values| values[row]));
        rolled.push(model.predict(&rows, VALUE)?.numbers());
    }
    let future = truth[2..].concat();
    let rollout = rmse(&rolled[2..].concat(), &future)?;
    let persistence = rmse(&truth[1].repeat(LENGTH - 2), &future)?;
    let baseline = Vec::from_iter(means[2..].iter().flat_map(|&mean| vec![mean; data.test.len()]));
    measured.add("rollout_rmse", rollout);
    measured.add("rollout_nrmse", rollout / rmse(&baseline, &future)?);
    measured.add("persistence_rmse", persistence);
    measured.add("gain_over_persistence", persistence - rollout);
    Ok(measured)
}

const LENGTH: usize = 5;
const VALUE: &str = "events.value";

fn sequence(cut: usize, value: impl Fn(usize) -> f64) -> Row {
    let event = |time| row! { value: value(time), future: time >= cut, next: time == cut };
    row! { events: Vec::from_iter((0..LENGTH).map(event)) }
}

/// For each time, every row's value.
fn by_time(rows: &[Row]) -> Vec<Vec<f64>> {
    let values = column(rows, VALUE);
    (0..LENGTH).map(|time| values[time..].iter().step_by(LENGTH).copied().collect()).collect()
}
