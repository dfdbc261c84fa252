//! Averaging erases a list's length. One copy of a number and six copies look alike afterwards,
//! which puts their total out of reach.
//!
//! # Example
//!
//! | Row | Amounts | Mean | True total |
//! |---|---|---|---|
//! | probe | 0.75 | 0.75 | 0.75 |
//! | probe | 0.75, six times | 0.75 | 4.5 |
//!
//! # What it shows
//!
//! This documents a limitation. The mean is learned, so the model works; the two probes still get
//! the same total, because their averages are the same token. With a learned summary in place of
//! the average, in the `no-plain-mean` ablation, the totals differ.
//!
//! # How it departs from relflow's experiment
//!
//! The mean has no count lane here. relflow 0.4.0 has one, and its P013 now requires the opposite of
//! this proof: that the total is learned.
//!
//! # Limits
//!
//! A pass means that the model fails to count. It says nothing about learned summaries, which can
//! (P001).
//!
//! # Remaining work
//!
//! Warn when a schema asks for a total through an average.

use super::copies;
use crate::support::{Context, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let (mut measured, totals) = copies::experiment(cx, -1.25..1.25, 0.75)?;
    measured.add("probe_sum_gap", totals.widest_range(2));
    Ok(measured)
}
