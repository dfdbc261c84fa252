//! Bags of values, and requests at the root for a statistic of them or of one group of them.

use crate::support::{
    Branch, Field, Row, Stream,
    draws::{shuffled, uniforms},
    metrics::mean,
    row,
};

pub const GROUPS: [&str; 3] = ["a", "b", "c"];
pub const OPERATIONS: [&str; 4] = ["sum", "mean", "min", "max"];

/// One of [`OPERATIONS`].
pub fn statistic(operation: &str, values: &[f64]) -> f64 {
    match operation {
        "sum" => values.iter().sum(),
        "mean" => mean(values),
        "min" => values.iter().copied().fold(f64::INFINITY, f64::min),
        _ => values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
    }
}

/// `ordinary` values near zero, one well below and one well above, so that the statistics differ.
pub fn with_extremes(rng: &mut Stream, ordinary: usize) -> Vec<f64> {
    [uniforms(rng, ordinary, -0.2, 0.6), uniforms(rng, 1, -1.3, -0.7), uniforms(rng, 1, 0.9, 1.7)]
        .concat()
}

/// A bag whose groups each hold `values`, and a row for each group with each of `operations`.
pub fn grouped_bag(
    rng: &mut Stream,
    operations: &[&str],
    values: impl Fn(&mut Stream) -> Vec<f64>,
) -> Vec<Row> {
    let groups = GROUPS.map(|group| (group, values(rng)));
    let items = shuffled(
        rng,
        groups
            .iter()
            .flat_map(|(group, values)| values.iter().map(|&value| row! { value, group: *group })),
    );
    let requests =
        groups.iter().flat_map(|group| operations.iter().map(move |&operation| (group, operation)));
    Vec::from_iter(requests.map(|((group, values), operation)| {
        let answer = statistic(operation, values);
        row! { items: items.clone(), answer, operation, selected_group: *group }
    }))
}

/// Gives `root` and `items` the members of a grouped bag.
pub fn grouped_schema(root: Branch, items: Branch) -> Branch {
    root.with(items.with(Field::number("value")).with(Field::category("group")))
        .with(Field::number("answer").hidden())
        .with(Field::category("operation"))
        .with(Field::category("selected_group"))
}
