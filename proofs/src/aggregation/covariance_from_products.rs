//! When each item already holds its centred product, averaging the tokens is enough to give the
//! covariance.
//!
//! # Example
//!
//! | Row | Products (abridged) | Covariance |
//! |---|---|---|
//! | test | 1.0, 0.0, 1.0 | 0.67 |
//! | test | -0.9, 0.3, -0.3 | -0.3 |
//!
//! # What it shows
//!
//! This is the control for P006. If that fails while this holds, the fault lies in centring or
//! multiplying, not in averaging or in the target.
//!
//! # Limits
//!
//! The hard part is done by the data. There is no intervention.
//!
//! # Remaining work
//!
//! A step between the two, with centred but unmultiplied values.

use super::{
    lists::{averaged, predicting, training},
    moments,
};
use crate::support::{Context, Measurements, Result, Splits, draws::items_of, row, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [768, 192, 384], |rng| {
        let (xs, ys, covariance) = moments::correlated_values(rng);
        row! { items: items_of("cross_deviation", &moments::centred_products(&xs, &ys)), covariance }
    })?;
    let schema = predicting("covariance", averaged(8, "cross_deviation"));
    let mut model = train(cx, &schema, 32, training(350), &data)?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", model.answer(&data.test, "covariance")?.nrmse()?);
    Ok(measured)
}
