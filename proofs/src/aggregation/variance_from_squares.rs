//! When each item already holds its squared distance from the mean, averaging the tokens is enough
//! to give the variance.
//!
//! # Example
//!
//! | Row | Squares (abridged) | Variance |
//! |---|---|---|
//! | test | 1.0, 0.0, 1.0 | 0.67 |
//! | test | 0.01, 0.04, 0.01 | 0.02 |
//!
//! # What it shows
//!
//! This is the control for P007. It also shows that a skewed, positive input can be averaged on its
//! own scale.
//!
//! # Limits
//!
//! The hard part is done by the data. There is no intervention.
//!
//! # Remaining work
//!
//! A step between the two, with centred but unsquared values.

use super::{
    lists::{averaged, predicting, training},
    moments,
};
use crate::support::{Context, Measurements, Result, Splits, draws::items_of, row, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [768, 192, 384], |rng| {
        let (values, variance) = moments::spread_values(rng);
        let squares = moments::centred_products(&values, &values);
        row! { items: items_of("squared_deviation", &squares), variance }
    })?;
    let schema = predicting("variance", averaged(8, "squared_deviation"));
    let mut model = train(cx, &schema, 32, training(350), &data)?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", model.answer(&data.test, "variance")?.nrmse()?);
    Ok(measured)
}
