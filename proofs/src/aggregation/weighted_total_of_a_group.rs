//! Filtering, multiplying and adding can be learned together, as a dot product over only the items
//! of a requested group.
//!
//! # Example
//!
//! | Row | Items (abridged) | Asked | Answer |
//! |---|---|---|---|
//! | test | A 0.5 × 1.6, B 0.9 × 1.0, A -0.2 × 0.5 | A | 0.7 |
//! | relabelled | B 0.5 × 1.6, C 0.9 × 1.0, B -0.2 × 0.5 | A | 0.7, kept |
//! | swapped | A 0.5 × 0.5, B 0.9 × 1.0, A -0.2 × 1.6 | A | 0.7, kept |
//!
//! # What it shows
//!
//! Relabelling breaks the selection and swapping breaks the products. Each hurts, so the model does
//! both; reordering whole items breaks neither and does not.
//!
//! Two things tell the model which fields belong to one item: the block that mixes them, and their
//! positions. Either is enough, so the `no-item-binding` ablation takes out both.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model is 32 wide and takes 600 steps. relflow's is 48 wide and
//! takes 1100.
//!
//! # Limits
//!
//! There are always three groups of two, all seen in training.
//!
//! # Remaining work
//!
//! Groups of unequal size, and a request for a group that has no items.

use super::{groups, lists::training};
use crate::support::{
    Context, Measurements, Result, Row, Splits,
    controls::{each_list, reassigned, reordered},
    train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_bags(cx, [512, 128, 256], |rng| groups::bag(rng, Row::clone))?;
    let mut model =
        train(cx, &groups::schema(&["value", "weight"]), 32, training(600).batch(96), &data)?;

    let test = model.answer(&data.test, "answer")?;
    let relabelled = model.answer(&groups::relabelled(&data.test), "answer")?.nrmse()?;
    let swapped = model.answer(&each_list(&data.test, "items", swap_weights), "answer")?.nrmse()?;
    let shuffled = model
        .answer(&reordered(&data.test, groups::GROUPS.len(), cx.stream("reordered")), "answer")?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", test.nrmse()?);
    measured.add("relabelled_nrmse", relabelled);
    measured.add("swapped_nrmse", swapped);
    measured.add("relabel_penalty", relabelled - test.nrmse()?);
    measured.add("swap_penalty", swapped - test.nrmse()?);
    measured.add("reorder_drift", test.drift(&shuffled)?);
    Ok(measured)
}

/// Mismatches values and weights without moving either out of its group.
fn swap_weights(items: &[Row]) -> Vec<Row> {
    let partners = (0..items.len()).flat_map(|own| {
        (0..items.len())
            .filter(move |&other| other != own && items[other]["group"] == items[own]["group"])
    });
    reassigned(items, "weight", partners)
}
