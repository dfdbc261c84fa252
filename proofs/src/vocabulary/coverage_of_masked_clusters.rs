//! A masked Cluster field is answered with labels, as a Category is, and its accuracy on known
//! labels likewise says nothing of its coverage.
//!
//! # Example
//!
//! | x | Hide | True code | Answer | Counts as |
//! |---|---|---|---|---|
//! | cue-3 | yes | code-3 | code-3 | known, right |
//! | cue-3 | yes | novel | code-3 | unknown, wrong |
//! | cue-3 | no | code-3 | none | nothing |
//!
//! # What it shows
//!
//! This is P062 with eight labels in eight clusters. Training drops every code that is shown, so the
//! labels are learned as answers only.
//!
//! # How it departs from relflow's experiment
//!
//! - With a cluster for each of its eight labels, this Cluster answers exactly as a Category does.
//!   relflow's answers through a learned assignment.
//! - The scores are worked out here from the model's candidates and probabilities, where relflow's
//!   validation loop keeps them. As in P062, what follows from that arithmetic is a unit test.
//! - One step of training already gives every known code. A check that relflow lacks asks that the
//!   log loss is low too.
//! - A code's row is never trained, so one that leaked would move no answer. Only P062 checks that.
//!
//! # Limits
//!
//! This is mostly bookkeeping. With a cluster for each label, no two labels have to share one.
//!
//! # Remaining work
//!
//! Fewer clusters than labels.

use super::masked_labels::measure;
use crate::support::{Context, Field, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let code = Field::cluster("code", 8..=8).dropout(1.0);
    measure(cx, Field::category("x"), |k| format!("cue-{k}").into(), code, 800)
}
