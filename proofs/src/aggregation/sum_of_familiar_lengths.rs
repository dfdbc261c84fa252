//! A learned summary adds up a list of one to six amounts without being told how long it is.
//!
//! # Example
//!
//! | Row | Amounts | Total |
//! |---|---|---|
//! | test | 0.4, -0.1, 0.7 | 1.0 |
//! | test | -0.6 | -0.6 |
//! | reordered | 0.7, 0.4, -0.1 | 1.0 |
//!
//! # What it shows
//!
//! Lengths vary, so no multiple of the average gives the total. Shuffling the items barely moves
//! the answer, although attention can see their positions.
//!
//! # Limits
//!
//! Every test length occurs in training. Longer lists are the subject of P002.
//!
//! # Remaining work
//!
//! Amounts of very different sizes, where the small ones are easily lost.

use super::{
    amounts,
    lists::{attended, predicting, training},
};
use crate::support::{Context, Measurements, Result, Splits, controls::reordered, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data =
        Splits::of_rows(cx, [1536, 384, 768], |rng| amounts::totalled(&amounts::draw(rng, 1, 6)))?;
    let schema = predicting("total", attended(12, &["amount"]));
    let mut model = train(cx, &schema, 32, training(1100), &data)?;

    let test = model.answer(&data.test, "total")?;
    let shuffled = model.answer(&reordered(&data.test, 1, cx.stream("reordered")), "total")?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", test.nrmse()?);
    measured.add("reorder_drift", test.drift(&shuffled)?);
    Ok(measured)
}
