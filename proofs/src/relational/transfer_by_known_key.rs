//! The model can join two sibling lists on a key from a fixed vocabulary of two, with or without
//! pooling.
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
//! The two lists are shuffled apart, so only the keys connect them, and exchanging the keys makes
//! the answers wrong. With a fixed pair of keys even one summary has room for both values. This is
//! the control for P037.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, both models are 32 wide and take 400 steps. relflow's are 64 wide and
//! take 600.
//!
//! # Limits
//!
//! There are two keys, and training has seen both.
//!
//! # Remaining work
//!
//! Find how many keys one summary can carry.

use super::lookup;
use crate::support::{Context, Field, Measurements, Result, Training};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = lookup::transfers(cx, |_, _| ["first", "second"].map(String::from))?;
    lookup::both_routes(
        cx,
        &Field::category("entity_id"),
        32,
        Training::adamw(0.003).steps(400),
        &data,
    )
}
