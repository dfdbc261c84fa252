//! Lists of amounts and their totals.

use super::lists::averaged;
use crate::support::{
    Branch, Context, Field, Result, Row, Stream, ablated,
    draws::{items_of, uniforms},
    row,
};

/// Between `fewest` and `most` independent amounts.
pub fn draw(rng: &mut Stream, fewest: usize, most: usize) -> Vec<f64> {
    let count = rng.integer(fewest, most);
    uniforms(rng, count, -1.0, 1.0)
}

pub fn totalled(amounts: &[f64]) -> Row {
    row! { items: items_of("amount", amounts), total: amounts.iter().sum::<f64>() }
}

/// `count` copies of one amount, with the count in a field of its own.
pub fn counted(amount: f64, count: usize) -> Row {
    totalled(&vec![amount; count]).with("item_count", count as f64)
}

pub fn draw_counted(rng: &mut Stream, fewest: usize, most: usize) -> Row {
    counted(rng.uniform(-1.0, 1.0), rng.integer(fewest, most))
}

/// The list is only averaged, so its length reaches the model through `item_count` alone.
pub fn counted_schema(cx: &Context) -> Result<Branch> {
    let count = Field::number("item_count");
    Ok(Branch::root("record")
        .layers(2)
        .pooled(1, 2)
        .with(averaged(12, "amount"))
        .with(if ablated(cx, "count")? { count.inactive() } else { count })
        .with(Field::number("total").hidden()))
}
