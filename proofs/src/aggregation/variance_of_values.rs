//! Variance can be learned with no preprocessing, from eight numbers whose mean is no clue to it.
//!
//! # Example
//!
//! | Row | Values | Variance |
//! |---|---|---|
//! | narrow probe | evenly spaced about 0.3, deviation 0.2 | 0.04 |
//! | wide probe | evenly spaced about 0.3, deviation 1.1 | 1.21 |
//!
//! # What it shows
//!
//! The probes share their mean and their shape, so only spread can separate their answers.
//!
//! # Limits
//!
//! Every list has eight items, and none has an outlier.
//!
//! # Remaining work
//!
//! Heavy tails, and a mean far larger than the spread.

use super::{
    lists::{attended, predicting, training},
    moments,
};
use crate::support::{
    Context, Measurements, Result, Splits,
    draws::{items_of, standardised},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let record =
        |values: &[f64], variance: f64| row! { items: items_of("value", values), variance };
    let data = Splits::of_rows(cx, [1280, 320, 640], |rng| {
        let (values, variance) = moments::spread_values(rng);
        record(&values, variance)
    })?;
    let schema = predicting("variance", attended(8, &["value"]));
    let mut model = train(cx, &schema, 32, training(900), &data)?;

    let ramp = standardised(&Vec::from_iter((0..8).map(f64::from)));
    let probe = |spread: f64| {
        record(&Vec::from_iter(ramp.iter().map(|step| 0.3 + spread * step)), spread * spread)
    };
    let probes = model.answer(&[probe(0.2), probe(1.1)], "variance")?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", model.answer(&data.test, "variance")?.nrmse()?);
    measured.add("spread_gap", probes.predicted[1] - probes.predicted[0]);
    Ok(measured)
}
