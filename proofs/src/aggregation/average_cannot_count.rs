//! Averaging erases a list's length. One copy of a number and six copies look alike afterwards,
//! which puts their total out of reach.
//!
//! # Example
//!
//! | Row | Contributions | Mean | True sum |
//! |---|---|---|---|
//! | probe | 0.75 | 0.75 | 0.75 |
//! | probe | 0.75, six times | 0.75 | 4.5 |
//!
//! # What it shows
//!
//! This documents a limitation. The mean is learned, so the model works; the two probes still get
//! the same total, because their averages are the same token.
//!
//! # Limits
//!
//! A pass means that the model fails to count. It says nothing about learned summaries, which can
//! (P001).
//!
//! # Remaining work
//!
//! Warn when a schema asks for a total through an average.

use super::lists::averaged;
use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training, draws::items_of, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let copies = |value: f64, count: usize| {
        let items = items_of("contribution", &vec![value; count]);
        row! { items, mean_contribution: value, weighted_sum: value * count as f64 }
    };
    let data = Splits::of_rows(cx, [1024, 256, 512], |rng| {
        copies(rng.uniform(-1.25, 1.25), rng.integer(1, 6))
    })?;
    let schema = Branch::root("record")
        .with(averaged(6, "contribution"))
        .with(Field::number("mean_contribution").hidden())
        .with(Field::number("weighted_sum").hidden());
    let mut model = train(cx, &schema, 24, Training::adamw(0.003).batch(64).steps(300), &data)?;

    let probes = model.answer(&[copies(0.75, 1), copies(0.75, 6)], "weighted_sum")?;

    let mut measured = model.measurements();
    measured.add("mean_nrmse", model.answer(&data.test, "mean_contribution")?.nrmse()?);
    measured.add("probe_sum_gap", probes.widest_range(2));
    Ok(measured)
}
