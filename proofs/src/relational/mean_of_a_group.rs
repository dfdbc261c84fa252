//! A field outside a list can steer a filter inside it: the answer is the mean of the one group
//! that the row asks for.
//!
//! # Example
//!
//! | Row | Items | Asked | Answer |
//! |---|---|---|---|
//! | test | a 1.1, b -0.4, a 0.9, c 0.2, b -0.6, c 0.0 | a | 1.0 |
//! | shuffled | c 1.1, a -0.4, b 0.9, a 0.2, b -0.6, c 0.0 | a | 1.0, kept |
//!
//! # What it shows
//!
//! The list is pooled into one summary, so the request has to reach the items or the summary has to
//! keep all three means. Each group is scored apart, and each is hurt by shuffling the labels.
//!
//! # How it departs from relflow's experiment
//!
//! The order of the batches follows the run's seed. relflow fixes it.
//!
//! # Limits
//!
//! A group's two values lie close together, so returning either one would nearly do.
//!
//! # Remaining work
//!
//! Wider groups, where only the mean is right.

use super::requests::{GROUPS, grouped_bag, grouped_schema};
use crate::support::{
    Branch, Context, Measurements, Result, Row, Splits, Training,
    controls::{each_bag, reassigned},
    draws::{shuffled, uniforms},
    train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_bags(cx, [512, 64, 128], |rng| {
        grouped_bag(rng, &["mean"], |rng| {
            let centre = rng.uniform(-1.5, 1.5);
            uniforms(rng, 2, centre - 0.15, centre + 0.15)
        })
    })?;
    let schema = grouped_schema(
        Branch::root("request").layers(2).pooled(1, 2),
        Branch::list("items", 6).layers(2).pooled(1, 2),
    );
    let mut model =
        train(cx, &schema, 64, Training::adam(0.001).steps(800).validate_every(1), &data)?;

    let mut rng = cx.stream("corrupted");
    let corrupted = each_bag(&data.test, GROUPS.len(), "items", |items| {
        reassigned(items, "group", shuffled(&mut rng, 0..items.len()))
    });
    let test = model.answer(&data.test, "answer")?;
    let corrupted = model.answer(&corrupted, "answer")?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", test.nrmse()?);
    for group in GROUPS {
        let asked = |_, row: &Row| row.text("selected_group") == group;
        let (intact, corrupted) =
            (model.nrmse_within(&test, asked)?, model.nrmse_within(&corrupted, asked)?);
        measured.add(format!("intact_{group}_nrmse"), intact);
        measured.add(format!("corrupted_{group}_nrmse"), corrupted);
        measured.add(format!("corruption_gap_{group}"), corrupted - intact);
    }
    Ok(measured)
}
