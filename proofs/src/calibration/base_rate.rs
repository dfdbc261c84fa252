//! When no input says anything about a label, the model gives the label's true base rate, for
//! identities that it knows and for new ones alike.
//!
//! # Example
//!
//! | Row | x | Entity | Label | Best answer |
//! |---|---|---|---|---|
//! | training | 0 | entity-17 | yes | 90% yes |
//! | training | 0 | entity-17 | no | 90% yes |
//! | novel | 0 | new-entity-17 | yes | 90% yes |
//!
//! # What it shows
//!
//! The loss is a proper score: one that weighted the rare label up would pull the answer towards a
//! half, as the `rebalanced` ablation does by repeating its rows. Thousands of identities, each seen
//! a few times, tempt the model to read meaning into chance. Every row is scored against the true
//! rate, so errors cannot cancel in an average.
//!
//! # How it departs from relflow's experiment
//!
//! relflow trains a second model whose head has room for more labels than it uses. A head here has
//! no spare room, so there is one model.
//!
//! # Limits
//!
//! Training is under two epochs. Given longer, the model could memorise each identity's luck.
//!
//! # Remaining work
//!
//! A rarer label, and more epochs.

use proof_runner::math::ln;

use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training, ablated,
    controls::each_row,
    metrics::{mean, rmse},
    row, train,
};

const RATE: f64 = 0.9;

pub fn prove(cx: &Context) -> Result<Measurements> {
    let mut data = Splits::of_rows(cx, [32768, 1024, 8192], |rng| {
        let label = if rng.uniform(0.0, 1.0) < RATE { "yes" } else { "no" };
        row! { x: 0.0, entity: format!("entity-{}", rng.integer(0, 4095)), label }
    })?;
    if ablated(cx, "true-rates")? {
        let rare =
            Vec::from_iter(data.train.iter().filter(|row| row.text("label") == "no").cloned());
        data.train.extend(std::iter::repeat_n(rare, 8).flatten());
    }
    let novel = each_row(&data.test, |row| {
        let entity = format!("new-{}", row.text("entity"));
        row.with("entity", entity)
    });
    let schema = Branch::root("event")
        .heads(2)
        .with(Field::number("x"))
        .with(Field::category("entity").dropout(0.01))
        .with(Field::category("label").hidden());
    let mut model = train(cx, &schema, 64, Training::adamw(0.002).steps(400), &data)?;
    let state = model.snapshot()?;

    let mut measured = model.measurements();
    for (test, rows) in [("known", &data.test), ("novel", &novel)] {
        let yes = model.probability_of(rows, "label", "yes")?;
        let excess = Vec::from_iter(yes.iter().map(|&p| expected_loss(p) - expected_loss(RATE)));
        measured.add(format!("{test}_mean_probability"), mean(&yes));
        measured.add(format!("{test}_prior_rmse"), rmse(&yes, &vec![RATE; yes.len()])?);
        measured.add(format!("{test}_excess_nll"), mean(&excess));
    }
    measured.add("state_changes", model.changes_since(&state)?);
    Ok(measured)
}

/// The log loss of answering `yes`, over the label's true distribution.
fn expected_loss(yes: f64) -> f64 {
    let yes = yes.clamp(1e-7, 1.0 - 1e-7);
    -RATE * ln(yes) - (1.0 - RATE) * ln(1.0 - yes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loss_is_the_entropy_at_the_true_rate_and_keeps_a_nan() {
        assert!((expected_loss(RATE) - 0.325083).abs() < 1e-6);
        assert!(expected_loss(1.0).is_finite() && expected_loss(f64::NAN).is_nan());
    }
}
