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
//! Its accuracy over all rows falls with the coverage. Scoring does not depend on the order of the
//! rows, and teaches the model no label, as it does under the planted fault `stateful-evaluation`.
//!
//! # How it departs from relflow's experiment
//!
//! The scores are worked out here from the model's candidates and probabilities, where relflow's
//! validation loop keeps them. Two of relflow's checks then hold whatever the model does, and are
//! unit tests: the accuracy over all rows is the coverage times the known accuracy, and with no known
//! label the scores over known labels are undefined.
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
