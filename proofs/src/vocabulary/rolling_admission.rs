//! Admitting a new cohort of identities changes no answer until training runs, and each cohort is
//! then learned in its turn.
//!
//! # Example
//!
//! The log odds of a yes are 2 or −2 by the context, plus 2.5 or minus 2.5 by the identity.
//!
//! | A favourable identity is | Context | Best probability of yes |
//! |---|---|---|
//! | unknown | low | 0.32 |
//! | admitted | low | 0.32 |
//! | trained on | low | 0.62 |
//!
//! # What it shows
//!
//! An admitted label's row is zero, which is just what an unknown label adds, so a model in service
//! can take in new names at no risk. Until they are trained it gives the fallback that dropout
//! taught it. After training, permuting the identities shows that it uses them. Under the planted
//! fault `forgetful-edits` admission does move the answers.
//!
//! # How it departs from relflow's experiment
//!
//! The model was tuned on this proof, so it is no independent test of that choice. All of relflow's
//! label rows start at zero. Here only those of a vocabulary with more labels than the model is wide
//! do, such as the identities, and the rest are random.
//!
//! # Limits
//!
//! Earlier cohorts are neither trained on again nor tested again.
//!
//! # Remaining work
//!
//! How much of the first cohort is left after the third.

use super::{
    coverage::{Coverage, vocabulary},
    identities::{Cohort, chance_of_a_stranger, outcomes},
    log_loss::log_loss,
};
use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Training, controls::redealt,
    largest_drift, metrics::rmse, untrained,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let cohorts = [0, 1, 2, 3].map(|number| Cohort::new(number, 256));
    let phases = [0, 1, 2].map(|number| phase(cx, &cohorts, number));
    let schema = Branch::root("visit")
        .with(Field::category("entity").dropout(0.2))
        .with(Field::category("context"))
        .with(Field::category("label").masked_where("hide"));
    let mut model = untrained(cx, &schema, 32, &phases[0])?;

    let mut measured = model.measurements();
    for (number, (cohort, data)) in cohorts.iter().zip(&phases).enumerate() {
        let (stage, test) = (format!("cohort_{number}"), &data.test);
        let mut add = |name: &str, value| measured.add(format!("{stage}_{name}"), value);
        if number > 0 {
            let state = model.snapshot()?;
            let cold = model.probability_of(test, "label", "yes")?;
            add("state_changes", model.changes_since(&state)?);
            add("cold_identities", vocabulary(&model, "entity")?.len() as f64);
            model.admit(&data.train)?;
            let admitted = model.probability_of(test, "label", "yes")?;

            let oracle = Vec::from_iter(test.iter().map(|row| chance_of_a_stranger(evidence(row))));
            let [before, after] = [&cold, &admitted].map(|yes| log_loss(yes, &outcomes(test)));
            add("cold_rmse", rmse(&cold, &oracle)?);
            add("admission_drift", largest_drift(&cold, &admitted)?);
            add("log_loss_change", (after - before).abs());
            add("identities", vocabulary(&model, "entity")?.len() as f64);
            add("coverage", Coverage::of(&mut model, test, "label", |_| true)?.share());
        }

        model.train_on(cx, &stage, Training::adamw(0.002).steps(400), data)?;
        let oracle = Vec::from_iter(test.iter().map(|row| cohort.chance(row, evidence(row))));
        let mut error = |rows: &[Row]| rmse(&model.probability_of(rows, "label", "yes")?, &oracle);
        let learned = error(test)?;
        let permuted = error(&redealt(test, "entity", cx.stream("permuted")))?;
        let constant = rmse(&vec![0.5; test.len()], &oracle)?;
        add("learned_rmse", learned);
        add("permuted_rmse", permuted);
        add("constant_rmse", constant);
        add("gain_over_constant", constant - learned);
        add("permutation_penalty", permuted - learned);
    }
    Ok(measured)
}

/// Validation watches the next cohort, which the model does not know yet.
fn phase(cx: &Context, cohorts: &[Cohort], number: usize) -> Splits {
    let split = |name: &str, cohort: &Cohort, count: usize| {
        let mut rng = cx.stream(&format!("cohort {number} {name}"));
        Vec::from_iter((0..count).map(|index| {
            let (context, evidence) = CONTEXTS[usize::from(rng.coin())];
            let hide = name == "test" || !index.is_multiple_of(4);
            cohort.draw(&mut rng, evidence).with("context", context).with("hide", hide)
        }))
    };
    Splits {
        train: split("train", &cohorts[number], 8192),
        validation: split("validation", &cohorts[number + 1], 1024),
        test: split("test", &cohorts[number], 4096),
    }
}

const CONTEXTS: [(&str, f64); 2] = [("low", -2.0), ("high", 2.0)];

fn evidence(row: &Row) -> f64 {
    CONTEXTS[usize::from(row.text("context") == "high")].1
}
