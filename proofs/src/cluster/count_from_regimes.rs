//! When identities follow five hidden curves, the number of clusters in use settles near five.
//!
//! # Example
//!
//! | Identity | Its curve, never shown | x | y |
//! |---|---|---|---|
//! | 7 | sin x + 10 | 1.6 | 11.0 |
//! | 31 | sin x + 10 | 4.7 | 9.0 |
//! | 58 | 0.5x - 8 | 4.0 | -6.0 |
//!
//! # What it shows
//!
//! The field may use from 3 to 15 clusters, and only the loss on `y` says which identities are
//! alike. Over the last five epochs the count stays near five, and so does the perplexity of the
//! clusters' use, which a few stray identities with clusters of their own would hardly move.
//!
//! # How it departs from relflow's experiment
//!
//! The Cluster field is not relflow's: each identity learns a row, and the rows are grouped after
//! every epoch. Its count of groups stands for relflow's committed count. That the last count is at
//! neither bound follows from the other checks.
//!
//! That field was designed until this proof passed, so it is no independent test of the design. The
//! absolute error has one term, as P079 describes.
//!
//! # Limits
//!
//! The curves never cross, so one row tells them apart. Whether the groups are the right ones is
//! reported here and judged in P078.
//!
//! # Remaining work
//!
//! Other numbers of curves, to show that the count follows the data.

use proof_runner::math::{cos, sin};

use super::identities::{cluster, for_training_alone, settling};
use crate::support::{
    Branch, Context, Field, Measurements, Result, Training, draws::shuffled, row, train,
};

const CURVES: [fn(f64) -> f64; 5] =
    [|x| sin(x) + 10.0, |x| cos(x) + 4.0, |_| -2.0, |x| 0.5 * x - 8.0, |x| -0.3 * x - 14.0];

pub fn prove(cx: &Context) -> Result<Measurements> {
    let mut rng = cx.stream("train");
    let curves = Vec::from_iter((0..100).map(|_| rng.integer(0, 4)));
    let rows = Vec::from_iter((0..3000).map(|row| row / 30).map(|id: usize| {
        let x = rng.uniform(0.0, 10.0) + 0.05 * rng.normal();
        row! { id: id.to_string(), x, y: CURVES[curves[id]](x) + 0.05 * rng.normal() }
    }));
    let data = for_training_alone(shuffled(&mut rng, rows));
    let schema = Branch::root("reading")
        .with(cluster(cx, "id", 3..=15)?.dropout(0.01).masked_at(0.5))
        .with(Field::number("x"))
        .with(Field::number("y").hidden().absolute_error());
    let model = train(cx, &schema, 32, Training::adamw(0.003).steps(720), &data)?;
    settling(&model, "id", &curves)
}
