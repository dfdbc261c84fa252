//! Accuracy on known labels stays high however few of the true labels are known, so it must be
//! reported together with coverage.
//!
//! # Example
//!
//! | x | Hide | True code | Answer | Counts as |
//! |---|---|---|---|---|
//! | 3 | yes | code-3 | code-3 | known, right |
//! | 3 | yes | novel | code-3 | unknown, wrong |
//! | 3 | no | code-3 | none | nothing |
//!
//! # What it shows
//!
//! The same model is scored with all, half, a tenth and none of the true codes in its vocabulary.
//! Its accuracy over all rows is the product of coverage and known accuracy. Scoring does not
//! depend on the order of the rows, and teaches the model no label.
//!
//! # Departures
//!
//! The scores are worked out here from the model's candidates and probabilities, where relflow's
//! validation loop keeps them. That they are undefined with no known label is a unit test.
//!
//! # Limits
//!
//! This is mostly bookkeeping. The task is as easy as one can be.
//!
//! # Remaining work
//!
//! A model that can say "none of these".

use super::masked_labels::measure;
use crate::support::{Context, Field, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let code = Field::category("code").dropout(0.01);
    measure(cx, Field::number("x"), |k| (k as f64).into(), code, 400)
}
