//! The model can join two unpooled sibling lists on brand-new keys. With pooled lists it learns the
//! same join more slowly, and on some seeds not at all within the budget.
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
//!
//! It does not show that pooling prevents the join. A pooled model with the same budget first answers
//! with the mean of both values, which has an nRMSE of about 0.7. On four of six seeds it then found
//! the keys, and ended at 0.17 to 0.21 and still improving, within the bound that the unpooled model
//! must meet. On the other two it was still at 0.7. The unpooled model ended near 0.02 on all six. So
//! the last check measures a lead in speed.
//!
//! # Limits
//!
//! There are two keys. Where the pooled model finds them, the lead was only 0.155 to 0.186 against
//! relflow's bound of 0.15, so a new seed can well miss the last check. A larger budget would probably
//! fail it, and a smaller one would flatter it, so this proof is not trimmed.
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
