//! Covariance can be learned with no preprocessing, from eight points, and the model really uses
//! the pairing of each x with its y.
//!
//! # Example
//!
//! | Row | Pairs (abridged) | Label |
//! |---|---|---|
//! | test | (-1, -1), (0, 0), (1, 1) | 0.67 |
//! | shifted | (-1, 1), (0, -1), (1, 0) | 0.67, kept |
//!
//! # What it shows
//!
//! Shifting the y values along keeps both sets of numbers and destroys only their pairing. The
//! error that this adds is the part of the answer that came from pairs.
//!
//! # Limits
//!
//! Every list has eight items, and the relation between x and y is linear.
//!
//! # Remaining work
//!
//! Lists of varying length, and correlation, which also needs both spreads.

use super::{
    lists::{attended, predicting, training},
    moments,
};
use crate::support::{
    Context, Measurements, Result, Splits,
    controls::{each_list, rotated},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [1536, 384, 768], |rng| {
        let (xs, ys, covariance) = moments::correlated_values(rng);
        let items = Vec::from_iter(xs.into_iter().zip(ys).map(|(x, y)| row! { x, y }));
        row! { items, covariance }
    })?;
    let schema = predicting("covariance", attended(8, &["x", "y"]).unreduced());
    let mut model = train(cx, &schema, 32, training(600), &data)?;

    let mut rng = cx.stream("shifted");
    let shifted = each_list(&data.test, "items", |items| rotated(items, "y", rng.integer(1, 7)));
    let test = model.answer(&data.test, "covariance")?.nrmse()?;
    let shifted = model.answer(&shifted, "covariance")?.nrmse()?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", test);
    measured.add("shifted_nrmse", shifted);
    measured.add("shift_penalty", shifted - test);
    Ok(measured)
}
