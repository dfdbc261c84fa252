//! At this size and budget, the default model does not learn whether two lists of unseen
//! identifiers have a member in common.
//!
//! # Example
//!
//! | Row | Left | Right | Overlap |
//! |---|---|---|---|
//! | test | p, q, r | s, q | true |
//! | renamed | z, x, y | y, w | true |
//! | broken | p, q, r | s, t | true, kept |
//!
//! # What it shows
//!
//! This documents a limitation. P029 shows that two such identifiers can be compared, so what fails
//! is finding the one pair among up to 25. P101 learns the same rows with an opt-in feature.
//!
//! # Limits
//!
//! A pass means that the model stays near chance, not exactly at it: on most seeds the intact AUC is
//! a few points above 0.5. The cue is the shared identifier itself, and no leak in the data. It
//! survives renaming, and goes when the twin is replaced and all else kept. It is also not a mere
//! sense that some identifier occurs twice, since a twin within one list (`repeated_auc`) scores at
//! chance. So the model has begun to compare the lists, a little more so when they are short
//! (`short_lists_auc`), and a larger budget might make more of it.
//!
//! # Remaining work
//!
//! Find the budget at which the default model leaves chance, if there is one.

use super::overlap;
use crate::support::{Branch, Context, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    overlap::experiment(cx, Branch::root("lists").layers(3).unreduced())
}
