//! Position is a shortcut that the model takes. If the answer always sits in the same place, it is
//! read from there, whatever the keys say.
//!
//! # Example
//!
//! | Row | Memory | Answers |
//! |---|---|---|
//! | test | k1 = 0.4, k2 = -0.8, k1 = ?, k2 = ? | 0.4, -0.8 |
//! | exchanged | k1 = 0.4, k2 = -0.8, k2 = ?, k1 = ? | 0.4, -0.8, kept |
//!
//! # What it shows
//!
//! This is the control for P025. Values can travel between items, and a low error on ordered data
//! is no evidence of lookup: it survives exchanging the keys. In the `no-positions` ablation
//! attention cannot tell where an item stands, and the shortcut is gone.
//!
//! # How it departs from relflow's experiment
//!
//! - To keep the suite cheap, the model is 32 wide and takes 500 steps. relflow's is 64 wide and
//!   takes 800.
//! - A row's two pairs stay in the order in which they were made, where relflow shuffles them.
//!   Their keys are hashed and their values drawn alike, so the model cannot tell.
//!
//! # Limits
//!
//! A pass means that a shortcut works. It says nothing in favour of keys.
//!
//! # Remaining work
//!
//! Find how much disorder in training it takes before the keys are used.

use super::lookup;
use crate::support::{Branch, Context, Measurements, Result, Training, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = lookup::memories(cx, |_, _| {})?;
    let schema = Branch::root("record").layers(2).with(lookup::memory());
    let mut model = train(cx, &schema, 32, Training::adamw(0.003).steps(500), &data)?;

    let [intact, broken] = lookup::errors(&mut model, &data.test, "memory")?;

    let mut measured = model.measurements();
    measured.add("intact_nrmse", intact);
    measured.add("broken_nrmse", broken);
    measured.add("abs_corruption_gap", (broken - intact).abs());
    Ok(measured)
}
