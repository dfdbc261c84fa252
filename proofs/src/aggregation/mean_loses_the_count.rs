//! Once a list of identical items has been averaged, nothing further up the model can recover its
//! length.
//!
//! # Example
//!
//! | Row | Amounts | Mean | True total |
//! |---|---|---|---|
//! | probe | 1.25 | 1.25 | 1.25 |
//! | probe | 1.25, six times | 1.25 | 7.5 |
//!
//! # What it shows
//!
//! This documents a limitation. The model is trained on the total as well as the mean, and
//! attention at the root cannot bring back what the list has averaged away. This is the
//! experiment of P013, on amounts that are all positive, and it has the same ablation.
//!
//! # How it departs from relflow's experiment
//!
//! The mean has no count lane here. relflow 0.4.0 has one, and its P041 now requires the opposite of
//! this proof: that the count is kept.
//!
//! # Limits
//!
//! A pass means that the model fails to count. With attention inside the list, positions might give
//! the count away.
//!
//! # Remaining work
//!
//! Test that case.

use super::copies;
use crate::support::{Context, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let (mut measured, totals) = copies::experiment(cx, 0.5..1.5, 1.25)?;
    measured.add("paired_total_difference", totals.widest_range(2));
    Ok(measured)
}
