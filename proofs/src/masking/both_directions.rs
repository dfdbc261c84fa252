//! With no fixed target, masking two fields at random teaches the model to recover each from the
//! other.
//!
//! # Example
//!
//! | Row | x | y = 2x + 0.3 | Answer |
//! |---|---|---|---|
//! | y flagged | 0.4 | masked | y is 1.1 |
//! | x flagged | masked | 1.1 | x is 0.4 |
//! | both flagged | masked | masked | the means |
//! | neither | 0.4 | 1.1 | none |
//!
//! # What it shows
//!
//! No training row has a flag set, so all that was learned came from the random masks. An answer
//! fails when the other field is permuted or masked too, and does not move when the masked value
//! is replaced: it comes from the other field alone.
//!
//! # How it departs from relflow's experiment
//!
//! A field of the root that is masked at random is answered from the root's summary alone, as P073
//! describes. The masks that are compared here are drawn as training draws them, but outside it; a
//! test of the model holds training to new masks in each epoch.
//!
//! # Limits
//!
//! The relation is exact and one to one.
//!
//! # Remaining work
//!
//! A relation with noise, or one that has two answers in one direction.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, ablated,
    controls::{each_row, redealt},
    largest_drift,
    metrics::mean,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [4096, 512, 2048], |rng| {
        let x = rng.uniform(-1.0, 1.0);
        row! { x, y: 2.0 * x + 0.3, hide_x: false, hide_y: false }
    })?;
    let rate = if ablated(cx, "random-masking")? { 0.0 } else { 0.35 };
    let schema = Branch::root("point")
        .heads(2)
        .with(Field::number("x").masked_at(rate).masked_where("hide_x"))
        .with(Field::number("y").masked_at(rate).masked_where("hide_y"));
    let mut model = train(cx, &schema, 64, Training::adamw(0.002).batch(64).steps(400), &data)?;

    let both_hidden = each_row(&data.test, |row| row.with("hide_x", true).with("hide_y", true));
    let mut measured = model.measurements();
    for (target, flag, other) in [("y", "hide_y", "x"), ("x", "hide_x", "y")] {
        let flagged = each_row(&data.test, |row| row.with(flag, true));
        let answers = model.answer(&flagged, target)?;
        let permuted = model.answer(&redealt(&flagged, other, cx.stream("permuted")), target)?;
        let poison = |(index, row): (usize, &Row)| row.clone().with(target, 1000.0 + index as f64);
        let poisoned = Vec::from_iter(flagged.iter().enumerate().map(poison));
        let poisoned = model.predict(&poisoned, target)?.numbers();
        let unasked = model.predict(&data.test, target)?;
        let unasked = unasked.answered().iter().flatten().filter(|answered| **answered);

        let mut add = |name: &str, value| measured.add(format!("{target}_{name}"), value);
        add("nrmse", answers.nrmse()?);
        add("permuted_nrmse", permuted.nrmse()?);
        add("both_hidden_nrmse", model.answer(&both_hidden, target)?.nrmse()?);
        add("hidden_value_drift", largest_drift(&answers.predicted, &poisoned)?);
        add("unasked_answers", unasked.count() as f64);

        let mask = |rng: &mut Stream| -> Result<Vec<f64>> {
            let slots = model.exposure(&data.test, target, Some(rng))?.into_iter().flatten();
            Ok(slots.map(|slot| f64::from(slot.is_target && !slot.has_value)).collect())
        };
        let mut epochs = cx.stream("masks");
        let (first, second) = (mask(&mut epochs)?, mask(&mut epochs)?);
        add("sampled_fraction", mean(&first));
        add("mask_repeats", f64::from(first == mask(&mut cx.stream("masks"))?));
        add("mask_is_redrawn", f64::from(first != second));
    }
    Ok(measured)
}
