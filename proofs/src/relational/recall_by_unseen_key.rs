//! The model can use a shuffled list as a dictionary with brand-new keys, copying each missing
//! value from the entry whose key matches.
//!
//! # Example
//!
//! | Row | Memory | Answers |
//! |---|---|---|
//! | test | k2 = ?, k1 = 0.4, k1 = ?, k2 = -0.8 | -0.8, 0.4 |
//! | exchanged | k1 = ?, k1 = 0.4, k2 = ?, k2 = -0.8 | -0.8, 0.4, kept |
//!
//! # What it shows
//!
//! Position says nothing here, and exchanging the queries' keys makes the answers wrong. The model
//! follows the keys.
//!
//! # How it departs from relflow's experiment
//!
//! - To keep the suite cheap, the model is 32 wide, where relflow's is 64.
//! - The model was tuned until this proof passed within its budget, so it is no independent test of
//!   that choice. Hash tokens were centred, since their slow cosines are the same for every key and
//!   hide the differences.
//!
//! # Limits
//!
//! There are two keys, and every query has a match.
//!
//! # Remaining work
//!
//! More keys, and queries with no match.

use super::lookup;
use crate::support::{Branch, Context, Measurements, Result, Training, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = lookup::memories(cx, |rng, items| rng.shuffle(items))?;
    let schema = Branch::root("record").layers(2).unreduced().with(lookup::memory().unreduced());
    let mut model = train(cx, &schema, 32, Training::adamw(0.003).steps(800), &data)?;

    let [intact, broken] = lookup::errors(&mut model, &data.test, "memory")?;

    let mut measured = model.measurements();
    measured.add("intact_nrmse", intact);
    measured.add("broken_nrmse", broken);
    measured.add("corruption_gap", broken - intact);
    Ok(measured)
}
