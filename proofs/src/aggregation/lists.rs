//! The schemas and the optimiser that most of this family shares.

use crate::support::{Branch, Context, Field, Result, Training, ablated};

/// Adam at 0.001 on batches of 64.
pub fn training(steps: usize) -> Training {
    Training::adam(0.001).batch(64).steps(steps)
}

/// A list of Number `fields` under two layers of attention, pooled into one summary.
pub fn attended(capacity: usize, fields: &[&'static str]) -> Branch {
    let items = Branch::list("items", capacity).layers(2).pooled(1, 2);
    fields.iter().fold(items, |items, field| items.with(Field::number(field)))
}

/// A list of one Number `field` that is only averaged.
pub fn averaged(capacity: usize, field: &'static str) -> Branch {
    Branch::list("items", capacity).layers(0).averaged().with(Field::number(field))
}

/// The same list for a claim about averaging itself. The ablation gives it a learned summary.
pub fn averaged_unless_ablated(
    cx: &Context,
    capacity: usize,
    field: &'static str,
) -> Result<Branch> {
    let items = averaged(capacity, field);
    Ok(if ablated(cx, "plain-mean")? { items.pooled(1, 1) } else { items })
}

/// A root of two layers that predicts the Number `target` from `items`.
pub fn predicting(target: &'static str, items: Branch) -> Branch {
    Branch::root("record").layers(2).pooled(1, 2).with(items).with(Field::number(target).hidden())
}
