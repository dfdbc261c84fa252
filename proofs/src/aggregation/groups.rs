//! Bags of six weighted items in three groups. A bag gives one row for each group that can be asked
//! about.

use super::weighted;
use crate::support::{
    Branch, Field, Row, Stream,
    controls::{each_list, each_row},
    draws::shuffled,
    row,
};

pub const GROUPS: [&str; 3] = ["A", "B", "C"];

/// A bag's rows, whose items are as `shown` makes them from the raw ones.
pub fn bag(rng: &mut Stream, shown: impl Fn(&Row) -> Row) -> [Row; 3] {
    let raw = weighted::draw(rng, 6, |rng| rng.uniform(0.2, 1.8));
    let groups = shuffled(rng, GROUPS.repeat(2));
    let items = Vec::from_iter(
        raw.iter().zip(&groups).map(|(item, &group)| shown(item).with("group", group)),
    );
    GROUPS.map(|selected_group| {
        let selected = raw.iter().zip(&groups).filter(|(_, group)| **group == selected_group);
        let answer: f64 = selected.map(|(item, _)| weighted::product(item)).sum();
        row! { items: items.clone(), selected_group, answer }
    })
}

pub fn schema(numbers: &[&'static str]) -> Branch {
    let items = Branch::list("items", 6).layers(2).unreduced().with(Field::category("group"));
    Branch::root("request")
        .layers(2)
        .pooled(6, 2)
        .with(numbers.iter().fold(items, |items, field| items.with(Field::number(field))))
        .with(Field::category("selected_group"))
        .with(Field::number("answer").hidden())
}

/// Every item moved to the next group, with the request and the answer left alone.
pub fn relabelled(rows: &[Row]) -> Vec<Row> {
    each_list(rows, "items", |items| {
        each_row(items, |item| {
            let next = match item.text("group") {
                "A" => "B",
                "B" => "C",
                _ => "A",
            };
            item.with("group", next)
        })
    })
}
