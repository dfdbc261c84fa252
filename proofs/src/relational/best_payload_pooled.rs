//! The model returns the payload of the highest-scoring of three items, even though the list is
//! pooled into one summary first.
//!
//! # Example
//!
//! | Row | Items (score: payload) | Answer |
//! |---|---|---|
//! | test | 1.4: -0.7, 0.2: 0.9, -1.0: 0.1 | -0.7 |
//! | broken | 1.4: 0.1, 0.2: -0.7, -1.0: 0.9 | -0.7, kept |
//!
//! # What it shows
//!
//! Moving each payload to the next item keeps all six numbers and removes all skill, so the summary
//! carries the payload that stood beside the best score.
//!
//! # How it departs from relflow's experiment
//!
//! - To keep the suite cheap, the model is 32 wide, where relflow's is 48.
//! - The loss is a plain absolute error. relflow adds a second term on the scale of the signed
//!   logarithm.
//!
//! # Limits
//!
//! There are three items, and the question is the same in every row, so the summary can be made for
//! it.
//!
//! # Remaining work
//!
//! Longer lists, and a request that chooses between the best and the worst.

use super::argmax;
use crate::support::{Branch, Context, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    argmax::experiment(
        cx,
        Branch::root("record").pooled(3, 1),
        Branch::list("items", 3).layers(2).pooled(1, 1),
    )
}
