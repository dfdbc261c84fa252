//! The model can join two sibling lists on brand-new keys, and leaving the lists unpooled gives it
//! a clear lead over pooling them.
//!
//! # Example
//!
//! | Row | Source | Target | Answers |
//! |---|---|---|---|
//! | test | k1 = 0.4, k2 = -0.8 | k2 = ?, k1 = ? | -0.8, 0.4 |
//! | exchanged | k1 = 0.4, k2 = -0.8 | k1 = ?, k2 = ? | -0.8, 0.4, kept |
//!
//! # What it shows
//!
//! Exchanging the keys makes the answers wrong, so the unpooled model matches them across lists.
//! The pooled model has the same budget and must fit two arbitrary keys into one summary.
//!
//! # Limits
//!
//! There are two keys. Pooling makes the task slower to learn, not impossible: the pooled model is
//! still improving when training ends, so the last check is fragile, and a larger budget would
//! probably fail it. A smaller one would flatter it, so this proof is not trimmed.
//!
//! # Remaining work
//!
//! More keys than one summary has room for.

use super::lookup;
use crate::support::{Context, Field, Measurements, Result, Training};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = lookup::transfers(cx, lookup::fresh_keys)?;
    lookup::both_routes(cx, &Field::hash("entity_id"), 64, Training::adamw(0.003).steps(600), &data)
}
