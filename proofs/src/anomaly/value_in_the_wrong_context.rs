//! A large reconstruction error picks out a value that is ordinary by itself but wrong for its row.
//!
//! # Example
//!
//! | Row | Group | x | y | Expected y |
//! |---|---|---|---|---|
//! | ordinary | a | 1.0 | 0.2 | 0.2 |
//! | anomaly | b | -1.5 | 0.2 | 1.7 |
//! | rare but valid | d | -1.9 | 2.8 | 2.8 |
//!
//! # What it shows
//!
//! The anomalies are the test rows with their values of `y` dealt out again, so no score of `y`
//! alone can find them. The alarm's threshold comes from ordinary validation rows, with no anomaly
//! in sight. Valid rows at the ends of the range show that the alarm is not merely for large
//! values. A model trained with `y` dealt out again shows that the skill is learned.
//!
//! # How it departs from relflow's experiment
//!
//! That the anomalies keep the test rows' inputs and values, and that a score without context is at
//! chance, holds on every seed. It is a unit test and not a check.
//!
//! # Limits
//!
//! The field to be judged is chosen in advance, the noise is the same everywhere, and the training
//! rows hold no anomalies.
//!
//! # Remaining work
//!
//! Noise that differs by group, and anomalies among the training rows.

use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, ablated,
    column,
    controls::redealt,
    draws::evenly,
    metrics::{auc, mean},
    percentile, row, train,
};

const GROUPS: [&str; 4] = ["a", "b", "c", "d"];
const SLOPES: [f64; 4] = [0.7, -0.8, 1.2, -1.3];
const OFFSETS: [f64; 4] = [-0.5, 0.5, -0.3, 0.3];

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data =
        Splits::draw(cx, [4096, 2048, 2048], |_, rng, count| Ok(readings(rng, count, anywhere)))?;
    let permuted =
        data.changed(|split, rows| redealt(rows, "y", cx.stream(&format!("permuted {split}"))));
    let anomalies = &permuted.test;
    let tail = readings(&mut cx.stream("tail"), 2048, |rng| {
        rng.uniform(1.8, 2.0) * if rng.coin() { 1.0 } else { -1.0 }
    });
    let group = Field::enumeration("group", &GROUPS);
    let group = if ablated(cx, "context")? { group.inactive() } else { group };

    let mut measured = Measurements::new();
    for (name, prefix, rows) in [("reading", "", &data), ("control", "control_", &permuted)] {
        let schema = Branch::root(name)
            .heads(2)
            .with(group.clone())
            .with(Field::number("x"))
            .with(Field::number("y").hidden());
        let mut model = train(cx, &schema, 64, Training::adamw(0.002).steps(500), rows)?;
        let test = model.answer(&data.test, "y")?;
        let mut scores = |rows: &[Row]| model.answer(rows, "y").map(|answers| errors(&answers));
        let threshold = percentile(&scores(&data.validation)?, 0.95);
        let (ordinary, odd, rare) = (errors(&test), scores(anomalies)?, scores(&tail)?);

        let mut add = |what, value| measured.add(format!("{prefix}{what}"), value);
        add("parameters", model.parameters() as f64);
        add("nrmse", test.nrmse()?);
        add("auc", separation(&odd, &ordinary)?);
        add("threshold", threshold);
        add("recall", share_above(&odd, threshold));
        add("false_alarms", share_above(&ordinary, threshold));
        add("tail_false_alarms", share_above(&rare, threshold));
    }
    let usual = mean(&column(&data.train, "y"));
    measured.add("context_free_auc", context_free_auc(anomalies, &data.test, usual)?);
    Ok(measured)
}

fn anywhere(rng: &mut Stream) -> f64 {
    rng.uniform(-2.0, 2.0)
}

fn readings(rng: &mut Stream, count: usize, x: fn(&mut Stream) -> f64) -> Vec<Row> {
    Vec::from_iter(evenly(rng, count, 4).into_iter().map(|group| {
        let x = x(rng);
        row! { group: GROUPS[group], x, y: SLOPES[group] * x + OFFSETS[group] + 0.1 * rng.normal() }
    }))
}

fn errors(answers: &Answers) -> Vec<f64> {
    answers.predicted.iter().zip(&answers.truth).map(|(answer, y)| (answer - y).abs()).collect()
}

/// The AUC of the first scores against the second.
fn separation(odd: &[f64], ordinary: &[f64]) -> Result<f64> {
    let is_odd = [vec![true; odd.len()], vec![false; ordinary.len()]].concat();
    auc(&[odd, ordinary].concat(), &is_odd)
}

fn context_free_auc(odd: &[Row], ordinary: &[Row], usual: f64) -> Result<f64> {
    let scores = |rows| Vec::from_iter(column(rows, "y").iter().map(|y| (y - usual).abs()));
    separation(&scores(odd), &scores(ordinary))
}

/// NaN if a score or the threshold is, which would otherwise pass for no alarm.
fn share_above(scores: &[f64], threshold: f64) -> f64 {
    let alarm =
        |score: &f64| score.partial_cmp(&threshold).map_or(f64::NAN, |order| order.is_gt().into());
    mean(&Vec::from_iter(scores.iter().map(alarm)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::controls::each_row;

    #[test]
    fn anomalies_keep_the_inputs_and_the_values_so_only_context_can_tell() {
        let rows = readings(&mut Stream::new(1, "test"), 2048, anywhere);
        let anomalies = redealt(&rows, "y", Stream::new(1, "permuted"));
        let inputs = |rows| each_row(rows, |row| row.without("y"));
        let values = |rows| {
            let mut values = column(rows, "y");
            values.sort_by(f64::total_cmp);
            values
        };
        assert_ne!(rows, anomalies);
        assert_eq!(inputs(&rows), inputs(&anomalies));
        assert_eq!(values(&rows), values(&anomalies));
        assert_eq!(context_free_auc(&anomalies, &rows, 0.1).unwrap(), 0.5);
    }

    #[test]
    fn a_nan_is_not_a_quiet_row() {
        assert_eq!(share_above(&[1.0, 2.0, 3.0, 4.0], 3.0), 0.25);
        assert!(share_above(&[1.0, f64::NAN], 3.0).is_nan());
        assert!(share_above(&[1.0], f64::NAN).is_nan());
    }
}
