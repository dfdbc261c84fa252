//! For an identity that it has never seen, the model is unsure where the other evidence is weak, and
//! confident where it is strong.
//!
//! # Example
//!
//! The log odds of a yes are 2x, plus 2.5 or minus 2.5 by the identity.
//!
//! | Entity | x | True probability of yes |
//! |---|---|---|
//! | known, favourable | 0 | 0.92 |
//! | known, unfavourable | 0 | 0.08 |
//! | new | 0 | 0.50 |
//! | new | 3 | 0.99 |
//!
//! # What it shows
//!
//! With a fifth of the identities dropped in training, the answer for a new one is close to the mean
//! over both kinds, whatever its name. A second model, which drops one in a hundred, is measured
//! for comparison.
//!
//! # Limits
//!
//! New identities are drawn like the old ones. Each old one has about eight rows, so its own effect
//! is learned only roughly.
//!
//! # Remaining work
//!
//! New identities that differ from the old as a group.

use proof_runner::math::powi;

use super::{
    identities::{Cohort, chance_of_a_stranger, outcomes},
    log_loss::log_loss,
};
use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training,
    controls::each_row,
    draws::rows_of,
    largest_drift,
    metrics::{mean, rmse},
    train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let cohort = Cohort::new(0, 4096);
    let record = |rng: &mut Stream| {
        let x = rng.uniform(-3.0, 3.0);
        cohort.draw(rng, 2.0 * x).with("x", x)
    };
    let data = Splits::of_rows(cx, [32768, 1024, 8192], record)?;
    let (novel, probes) =
        (renamed(&data.test), renamed(&rows_of(cx.stream("probes"), 2048, record)));
    let evidence = |row: &Row| 2.0 * row.number("x");
    let known_oracle =
        Vec::from_iter(data.test.iter().map(|row| cohort.chance(row, evidence(row))));
    let novel_oracle = Vec::from_iter(novel.iter().map(|row| chance_of_a_stranger(evidence(row))));

    let mut measured = Measurements::new();
    for (arm, dropout) in [("light", 0.01), ("heavy", 0.2)] {
        let schema = Branch::root(arm)
            .with(Field::number("x"))
            .with(Field::category("entity").dropout(dropout))
            .with(Field::category("label").hidden());
        let mut model = train(cx, &schema, 32, Training::adamw(0.002).steps(600), &data)?;
        let state = model.snapshot()?;
        measured.add(format!("{arm}_parameters"), model.parameters() as f64);

        for (test, rows, oracle) in
            [("known", &data.test, &known_oracle), ("novel", &novel, &novel_oracle)]
        {
            let yes = model.probability_of(rows, "label", "yes")?;
            for (name, value) in scores(yes, rows, oracle)? {
                measured.add(format!("{arm}_{test}_{name}"), value);
            }
        }

        let before = model.probability_of(&probes, "label", "yes")?;
        let one_name = each_row(&probes, |row| row.with("entity", "stranger"));
        let one_name = model.probability_of(&one_name, "label", "yes")?;
        measured.add(format!("{arm}_renaming_drift"), largest_drift(&before, &one_name)?);
        measured.add(format!("{arm}_state_changes"), model.changes_since(&state)?);

        model.admit(&probes)?;
        let after = model.probability_of(&probes, "label", "yes")?;
        let drifts = Vec::from_iter(before.iter().zip(after).map(|(old, new)| (old - new).abs()));
        measured.add(format!("{arm}_mean_admission_drift"), mean(&drifts));
    }
    Ok(measured)
}

fn renamed(rows: &[Row]) -> Vec<Row> {
    rows.iter()
        .map(|row| row.clone().with("entity", format!("new-{}", row.text("entity"))))
        .collect()
}

fn scores(yes: Vec<f64>, rows: &[Row], oracle: &[f64]) -> Result<[(&'static str, f64); 8]> {
    let confidence = |is_in_range: fn(f64) -> bool| {
        let chosen = yes.iter().zip(rows).filter(|(_, row)| is_in_range(row.number("x").abs()));
        mean(&Vec::from_iter(chosen.map(|(p, _)| 0.5 + (p - 0.5).abs())))
    };
    let (ambiguous, decisive) = (confidence(|x| x < 0.5), confidence(|x| x > 2.5));
    let (error, constant) = (rmse(&yes, oracle)?, rmse(&vec![0.5; rows.len()], oracle)?);
    let answers = Answers { predicted: yes, truth: outcomes(rows), baseline: 0.5 };
    Ok([
        ("oracle_rmse", error),
        ("constant_rmse", constant),
        ("gain_over_constant", constant - error),
        ("ambiguous_confidence", ambiguous),
        ("decisive_confidence", decisive),
        ("log_loss", log_loss(&answers.predicted, &answers.truth)),
        ("brier_score", powi(answers.rmse()?, 2)),
        ("accuracy", answers.accuracy()?),
    ])
}
