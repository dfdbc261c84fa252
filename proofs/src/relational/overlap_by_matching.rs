//! With attention across lists whose queries and keys share a projection, the model learns whether
//! two lists of unseen identifiers have a member in common.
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
//! The data, controls, width and budget are those of P028; the schema differs by `matching_lists`
//! alone. The model gets nothing but each identifier's own hash. With a shared projection a
//! token's twin tends to be its best match from the start, and what to do about a match is learned.
//! The `untied-matching` ablation keeps the block and its "no match" token, and gives queries and
//! keys a projection each. It stays at chance, so the gain comes from the sharing.
//!
//! # Limits
//!
//! The lists hold at most five identifiers, with at most one in common. The feature builds in the
//! idea that like should be compared with like.
//!
//! # Remaining work
//!
//! Longer lists, and counting how many members are shared.

use super::overlap;
use crate::support::{Branch, Context, Measurements, Result};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = overlap::splits(cx)?;
    let root = Branch::root("lists").layers(3).unreduced().matching_lists();
    overlap::scores(cx, &mut overlap::trained(cx, root, &data)?, &data)
}
