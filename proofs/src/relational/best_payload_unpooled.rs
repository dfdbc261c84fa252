//! With every token passed up unreduced, the model returns the payload of the highest-scoring of
//! three items.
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
//! This is the control for P022. The decoder can read each item directly, so a failure here lies in
//! comparing scores or in binding fields, not in pooling.
//!
//! # How it departs from relflow's experiment
//!
//! - To keep the suite cheap, the model is 32 wide, where relflow's is 48.
//! - The loss is a plain absolute error. relflow adds a second term on the scale of the signed
//!   logarithm.
//! - The error on the training rows, which relflow reports and does not check, is left out.
//!
//! # Limits
//!
//! There are three items. Near ties make the answer jump, which sets a floor on the error.
//!
//! # Remaining work
//!
//! Report the error against the gap between the two best scores.

use super::argmax;
use crate::support::{Branch, Context, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    argmax::experiment(
        cx,
        Branch::root("record").unreduced(),
        Branch::list("items", 3).layers(2).unreduced(),
    )
}
