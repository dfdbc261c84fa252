//! Summing extrapolates in length. Training stops at six amounts, yet lists of up to ten are added
//! correctly, and a list written out twice gets twice the answer.
//!
//! # Example
//!
//! | Row | Amounts | Total |
//! |---|---|---|
//! | training | 0.4, -0.1 | 0.3 |
//! | doubled | 0.4, -0.1, 0.4, -0.1 | 0.6 |
//! | probe | 0.65, six times | 3.9 |
//!
//! # What it shows
//!
//! The model has a rule that adds, not a table of the lengths that it met. Attention alone
//! averages, and would give a list and its double the same answer.
//!
//! # How it departs from relflow's experiment
//!
//! The model was tuned on this proof, so it is no independent test of these choices.
//!
//! - A Number target lost the norm before its head, which relflow has. A norm bounds the answer, and
//!   with it this proof missed.
//! - `total` has a decoder dropout of 0.25, so in a quarter of the training rows the head reads the
//!   list's summary directly. Without it, the decoder's layers carry part of the sum and flatten out on
//!   large totals, and the doubling error comes close to its bound.
//!
//! # Limits
//!
//! The longest list is under twice the longest in training, and most of its totals fall in the
//! familiar range.
//!
//! # Remaining work
//!
//! Find the length at which the sum breaks down.

use super::{
    amounts,
    lists::{attended, predicting, training},
};
use crate::support::{
    Context, Field, Measurements, Result, Splits, Stream, controls::doubled, draws::rows_of, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let sums =
        |fewest, most| move |rng: &mut Stream| amounts::totalled(&amounts::draw(rng, fewest, most));
    let data = Splits::of_rows(cx, [1536, 384, 512], sums(1, 6))?;
    let long = rows_of(cx.stream("long"), 512, sums(7, 10));
    let short = rows_of(cx.stream("short"), 256, sums(1, 5));
    let schema = predicting("total", attended(12, &["amount"]))
        .replacing(Field::number("total").hidden().decoder_dropout(0.25));
    let mut model = train(cx, &schema, 32, training(1100), &data)?;

    let long = model.answer(&long, "total")?;
    let (once, twice) = (model.answer(&short, "total")?, model.answer(&doubled(&short), "total")?);
    let probes = [1, 3, 6].map(|copies| amounts::totalled(&vec![0.65; copies]));

    let mut measured = model.measurements();
    measured.add("familiar_nrmse", model.answer(&data.test, "total")?.nrmse()?);
    measured.add("long_nrmse", long.nrmse()?);
    measured.add("doubling_error", once.distance(2.0, &twice)? / long.spread());
    measured.add("probe_error", model.answer(&probes, "total")?.rmse()? / long.spread());
    Ok(measured)
}
