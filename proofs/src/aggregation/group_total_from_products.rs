//! The model can filter and then add: it totals ready-made products over one requested group and
//! leaves the other groups out.
//!
//! # Example
//!
//! | Row | Items (abridged) | Asked | Answer |
//! |---|---|---|---|
//! | test | A 0.8, B 0.9, A -0.1 | A | 0.7 |
//! | relabelled | B 0.8, C 0.9, B -0.1 | A | 0.7, kept |
//!
//! # What it shows
//!
//! This is the control for P010: selection without multiplication. The request and the items have
//! separate vocabularies, so the match between them is learned.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model is 32 wide and takes 400 steps. relflow's is 48 wide and
//! takes 800.
//!
//! # Limits
//!
//! There are always three groups of two, all seen in training.
//!
//! # Remaining work
//!
//! Group names that training never saw, through Hash fields.

use super::{groups, lists::training, weighted};
use crate::support::{Context, Measurements, Result, Splits, controls::reordered, row, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_bags(cx, [384, 96, 192], |rng| {
        groups::bag(rng, |item| row! { contribution: weighted::product(item) })
    })?;
    let mut model =
        train(cx, &groups::schema(&["contribution"]), 32, training(400).batch(96), &data)?;

    let test = model.answer(&data.test, "answer")?;
    let relabelled = model.answer(&groups::relabelled(&data.test), "answer")?.nrmse()?;
    let shuffled = model
        .answer(&reordered(&data.test, groups::GROUPS.len(), cx.stream("reordered")), "answer")?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", test.nrmse()?);
    measured.add("relabelled_nrmse", relabelled);
    measured.add("relabel_penalty", relabelled - test.nrmse()?);
    measured.add("reorder_drift", test.drift(&shuffled)?);
    Ok(measured)
}
