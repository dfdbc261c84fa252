//! Two keys with a value each, to be looked up within one list or carried to its sibling.

use crate::support::{
    Branch, Context, Field, Result, Row, Splits, Stream, Trained, Value,
    controls::{each_list, each_row, reassigned},
    draws::shuffled,
    metrics::nrmse,
    row,
};

use crate::support::{Measurements, Training, train};

const SIZES: [usize; 3] = [2048, 512, 1024];

/// A row's two items, with the given keys and new values.
fn pairs(rng: &mut Stream, keys: [String; 2]) -> [Row; 2] {
    keys.map(|entity_id| row! { entity_id, value: rng.uniform(-1.0, 1.0) })
}

/// Keys that occur in no other row of any split.
pub fn fresh_keys(split: &str, row: usize) -> [String; 2] {
    [0, 1].map(|pair| format!("{split}-{row}-{pair}"))
}

/// Rows whose `memory` has a source and a query for each key: both sources, then both queries in the
/// same order, unless `arrange` moves them.
pub fn memories(cx: &Context, arrange: impl Fn(&mut Stream, &mut [Row])) -> Result<Splits> {
    Splits::draw(cx, SIZES, |split, rng, count| {
        Ok(Vec::from_iter((0..count).map(|row| {
            let pairs = pairs(rng, fresh_keys(split, row));
            let as_role = |role, is_query| {
                each_row(&pairs, |pair| pair.with("role", role).with("is_query", is_query))
            };
            let mut memory = [as_role("source", false), as_role("query", true)].concat();
            arrange(rng, &mut memory);
            row! { memory }
        })))
    })
}

pub fn memory() -> Branch {
    Branch::list("memory", 4)
        .layers(2)
        .with(Field::hash("entity_id"))
        .with(Field::category("role"))
        .with(Field::boolean("is_query"))
        .with(Field::number("value").masked_where("is_query"))
}

/// Rows whose `source` and `target` hold the same two pairs, each in an order of its own.
pub fn transfers(cx: &Context, keys: impl Fn(&str, usize) -> [String; 2]) -> Result<Splits> {
    Splits::draw(cx, SIZES, |split, rng, count| {
        Ok(Vec::from_iter((0..count).map(|row| {
            let pairs = pairs(rng, keys(split, row));
            row! { source: shuffled(rng, pairs.clone()), target: shuffled(rng, pairs) }
        })))
    })
}

/// Trains a transfer twice: "compressed" pools both lists and the root, and "preserved" pools
/// nothing.
pub fn both_routes(
    cx: &Context,
    key: &Field,
    width: usize,
    training: Training,
    data: &Splits,
) -> Result<Measurements> {
    let schema = |name, reduce: fn(Branch) -> Branch| {
        let list =
            |name, value| reduce(Branch::list(name, 2).layers(2).with(key.clone()).with(value));
        reduce(Branch::root(name).layers(2))
            .with(list("source", Field::number("value")))
            .with(list("target", Field::number("value").hidden()))
    };
    let mut pooled =
        train(cx, &schema("compressed", |branch| branch.pooled(1, 1)), width, training, data)?;
    let mut unpooled = train(cx, &schema("preserved", Branch::unreduced), width, training, data)?;

    let [compressed, compressed_broken] = errors(&mut pooled, &data.test, "target")?;
    let [preserved, preserved_broken] = errors(&mut unpooled, &data.test, "target")?;

    let mut measured = unpooled.measurements();
    measured.add("compressed_nrmse", compressed);
    measured.add("compressed_broken_nrmse", compressed_broken);
    measured.add("preserved_nrmse", preserved);
    measured.add("preserved_broken_nrmse", preserved_broken);
    measured.add("preserved_corruption_gap", preserved_broken - preserved);
    measured.add("preservation_gain", compressed - preserved);
    Ok(measured)
}

/// The error on the asked items of `list` against always answering 0: first as they are, then with
/// their two keys exchanged.
pub fn errors(model: &mut Trained, rows: &[Row], list: &'static str) -> Result<[f64; 2]> {
    let asked = rows.iter().flat_map(|row| row.list(list)).filter(|item| is_asked(item));
    let truth = Vec::from_iter(asked.map(|item| item.number("value")));
    let mut error = |rows: &[Row]| {
        nrmse(&model.predict(rows, &format!("{list}.value"))?.numbers(), &truth, 0.0)
    };
    Ok([error(rows)?, error(&each_list(rows, list, exchange_keys))?])
}

fn is_asked(item: &Row) -> bool {
    item.get("is_query") != Some(&Value::Boolean(false))
}

fn exchange_keys(items: &[Row]) -> Vec<Row> {
    let donors = (0..items.len()).map(|own| {
        let other = (0..items.len()).find(|&other| other != own && is_asked(&items[other]));
        other.filter(|_| is_asked(&items[own])).unwrap_or(own)
    });
    reassigned(items, "entity_id", donors)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_queries_exchange_keys() {
        let items = [("a", true), ("a", false), ("b", false), ("b", true)]
            .map(|(entity_id, is_query)| row! { entity_id, is_query });
        let exchanged = exchange_keys(&items);
        assert_eq!(
            Vec::from_iter(exchanged.iter().map(|item| item.text("entity_id"))),
            ["b", "a", "b", "a"]
        );
    }
}
