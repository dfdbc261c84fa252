//! Items that pair a value with a weight.

use crate::support::{
    Row, Stream,
    controls::{each_list, each_row, reassigned, rotated},
    draws::shuffled,
    row,
};

/// `count` items with values in (-1, 1) and weights from `weight`.
pub fn draw(rng: &mut Stream, count: usize, weight: impl Fn(&mut Stream) -> f64) -> Vec<Row> {
    (0..count).map(|_| row! { value: rng.uniform(-1.0, 1.0), weight: weight(rng) }).collect()
}

pub fn product(item: &Row) -> f64 {
    item.number("value") * item.number("weight")
}

/// Each row's weights dealt to other items, never all to their own.
pub fn mismatched(rows: &[Row], mut rng: Stream) -> Vec<Row> {
    each_list(rows, "items", |items| {
        let donors = shuffled(&mut rng, 0..items.len());
        if donors.is_sorted() {
            rotated(items, "weight", 1)
        } else {
            reassigned(items, "weight", donors)
        }
    })
}

/// Every weight multiplied by `factor`.
pub fn scaled(rows: &[Row], factor: f64) -> Vec<Row> {
    each_list(rows, "items", |items| {
        each_row(items, |item| {
            let weight = factor * item.number("weight");
            item.with("weight", weight)
        })
    })
}
