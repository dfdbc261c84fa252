//! From whichever sensors are present the model gives nearly the best estimate, also for a
//! combination that training never showed.
//!
//! # Example
//!
//! | First (SD 0.8) | Second (SD 1) | Third (SD 1.2) | Best estimate | In training |
//! |---|---|---|---|---|
//! | 1.0 | 0.5 | 2.0 | 0.81 | yes |
//! | 1.0 | hidden | 2.0 | 0.91 | never |
//! | hidden | hidden | hidden | 0 | yes |
//!
//! # What it shows
//!
//! The best estimate is known: it weights each reading by its precision and shrinks towards zero.
//! The same rows are answered under all eight patterns, and compared with it. A hidden reading
//! gives no token, so poisoning it, or the target, changes nothing. With no sensor the model falls
//! back on the mean, and an unrelated input hardly moves it. The planted faults `ignored-skips` and
//! `visible-targets` each let the poison through.
//!
//! # Limits
//!
//! The noise is normal, independent and of a fixed size. A faulty sensor that is left visible is
//! believed: that error is reported and not judged.
//!
//! # Remaining work
//!
//! Sensors whose errors are correlated, or that fail in training too.

use proof_runner::math::powi;

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training,
    controls::{each_row, redealt},
    largest, largest_drift,
    metrics::{mean, rmse, standard_deviation},
    row, rows_to_score, smallest, train,
};

/// Each sensor's field, the flag that hides it, and the standard deviation of its noise.
const SENSORS: [(&str, &str, f64); 3] =
    [("first", "hide_first", 0.8), ("second", "hide_second", 1.0), ("third", "hide_third", 1.2)];

/// A pattern's bit i is set when sensor i is visible, and it is named by those that are.
const PATTERNS: [&str; 8] =
    ["none", "first", "second", "first_second", "third", "first_third", "second_third", "all"];
const UNSEEN: usize = 0b101;
const ALL: usize = 0b111;

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [4096, 512, rows_to_score(cx, 2048)], reading)?;
    let sensors = SENSORS.map(|(sensor, flag, _)| Field::number(sensor).skipped_where(flag));
    let schema = (sensors.into_iter().fold(Branch::root("sensors").heads(2), Branch::with))
        .with(Field::number("nuisance"))
        .with(Field::number("target").hidden());
    let mut model = train(cx, &schema, 64, Training::adamw(0.002).batch(64).steps(600), &data)?;
    let mut measured = model.measurements();
    let mut answer = |rows: &[Row]| model.answer(rows, "target");
    let under = |rows: &[Row], pattern| each_row(rows, |row| showing(row, pattern));

    let (mut clean, mut errors, mut distances, mut drifts) = (vec![], vec![], vec![], vec![]);
    for (pattern, name) in PATTERNS.into_iter().enumerate() {
        let rows = under(&data.test, pattern);
        let (test, poisoned) = (answer(&rows)?, answer(&each_row(&rows, poisoned))?);
        let best = Vec::from_iter(rows.iter().map(oracle));
        errors.push(powi(test.rmse()?, 2));
        distances.push(powi(rmse(&test.predicted, &best)?, 2));
        drifts.push(largest_drift(&test.predicted, &poisoned.predicted)?);
        clean.push(test.predicted);
        measured.add(format!("{name}_mse"), errors[pattern]);
        measured.add(format!("{name}_oracle_distance"), distances[pattern]);
    }
    measured.add("unseen_oracle_distance", distances.remove(UNSEEN));
    measured.add("worst_seen_oracle_distance", largest(distances));
    measured.add("poison_drift", largest(drifts));
    measured.add("fusion_ratio", errors[ALL] / smallest([1, 2, 4].map(|single| errors[single])));
    measured.add("no_sensor_mean", mean(&clean[0]));
    measured.add("no_sensor_spread", standard_deviation(&clean[0]));

    let visible = under(&data.test, ALL);
    let distracted = answer(&redealt(&visible, "nuisance", cx.stream("permuted")))?;
    measured.add("nuisance_shift", rmse(&distracted.predicted, &clean[ALL])?);
    let corrupted = each_row(&visible, |row| {
        let first = row.number("first") + 6.0;
        row.with("first", first)
    });
    measured.add("corrupted_mse", powi(answer(&corrupted)?.rmse()?, 2));
    let hidden = answer(&under(&corrupted, 0b110))?;
    measured.add("hidden_corruption_drift", largest_drift(&hidden.predicted, &clean[0b110])?);
    Ok(measured)
}

/// A row under any pattern but the unseen one.
fn reading(rng: &mut Stream) -> Row {
    let target = rng.normal();
    let row =
        SENSORS.iter().fold(row! { target, nuisance: rng.normal() }, |row, (sensor, _, noise)| {
            row.with(sensor, target + noise * rng.normal())
        });
    let pattern = rng.integer(0, 6);
    showing(row, pattern + usize::from(pattern >= UNSEEN))
}

fn showing(row: Row, pattern: usize) -> Row {
    (0..3).fold(row, |row, sensor| row.with(SENSORS[sensor].1, pattern >> sensor & 1 == 0))
}

fn poisoned(row: Row) -> Row {
    SENSORS.iter().fold(row.with("target", -1000.0), |row, (sensor, flag, _)| {
        if row.boolean(flag) { row.with(sensor, 1000.0) } else { row }
    })
}

/// The target's mean given the visible sensors.
fn oracle(row: &Row) -> f64 {
    let visible = SENSORS.iter().filter(|(_, flag, _)| !row.boolean(flag));
    let (total, precision) = visible.fold((0.0, 1.0), |(total, precision), (sensor, _, noise)| {
        (total + row.number(sensor) / (noise * noise), precision + 1.0 / (noise * noise))
    });
    total / precision
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::support::draws::rows_of;

    #[test]
    fn training_shows_every_pattern_but_the_second_sensor_hidden_alone() {
        let rows = rows_of(Stream::new(1, "train"), 200, reading);
        let hidden = BTreeSet::from_iter(
            rows.iter().map(|row| SENSORS.map(|(_, flag, _)| row.boolean(flag))),
        );
        assert!(hidden.len() == 7 && !hidden.contains(&[false, true, false]));
    }

    #[test]
    fn the_oracle_gives_the_examples_estimates() {
        let estimate =
            |pattern| oracle(&showing(row! { first: 1.0, second: 0.5, third: 2.0 }, pattern));
        assert_eq!(
            [ALL, UNSEEN, 0].map(|pattern| (100.0 * estimate(pattern)).round()),
            [81.0, 91.0, 0.0]
        );
    }
}
