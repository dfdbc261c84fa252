//! Interventions on evaluation rows. None touches a target or retrains anything.

use super::{Row, Stream, draws::shuffled};

/// Every row, as `change` makes it.
pub fn each_row(rows: &[Row], change: impl FnMut(Row) -> Row) -> Vec<Row> {
    rows.iter().cloned().map(change).collect()
}

/// Every row with the items of `list` as `change` makes them.
pub fn each_list(
    rows: &[Row],
    list: &'static str,
    change: impl FnMut(&[Row]) -> Vec<Row>,
) -> Vec<Row> {
    each_bag(rows, 1, list, change)
}

/// Like [`each_list`], where each `bag` of consecutive rows shares one list, and so one change.
pub fn each_bag(
    rows: &[Row],
    bag: usize,
    list: &'static str,
    mut change: impl FnMut(&[Row]) -> Vec<Row>,
) -> Vec<Row> {
    Vec::from_iter(rows.chunks(bag).flat_map(|bag| {
        let items = change(bag[0].list(list));
        each_row(bag, |row| row.with(list, items.clone()))
    }))
}

/// The `items` of each bag in a new random order.
pub fn reordered(rows: &[Row], bag: usize, mut rng: Stream) -> Vec<Row> {
    each_bag(rows, bag, "items", |items| shuffled(&mut rng, items.to_vec()))
}

/// The `items` of each row followed by a copy of them.
pub fn doubled(rows: &[Row]) -> Vec<Row> {
    each_list(rows, "items", |items| [items, items].concat())
}

/// `items` where item i has the `field` of item `donors[i]`, and keeps the rest.
pub fn reassigned(
    items: &[Row],
    field: &'static str,
    donors: impl IntoIterator<Item = usize>,
) -> Vec<Row> {
    items
        .iter()
        .zip(donors)
        .map(|(item, donor)| item.clone().with(field, items[donor][field].clone()))
        .collect()
}

/// `items` with each one's `field` moved `places` further along, wrapping round.
pub fn rotated(items: &[Row], field: &'static str, places: usize) -> Vec<Row> {
    reassigned(
        items,
        field,
        (0..items.len()).map(|index| (index + items.len() - places) % items.len()),
    )
}

/// Every row with `field` dealt out again at random among the rows.
pub fn redealt(rows: &[Row], field: &'static str, mut rng: Stream) -> Vec<Row> {
    reassigned(rows, field, shuffled(&mut rng, 0..rows.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{column, draws::items_of, row};

    #[test]
    fn rotating_moves_one_field_and_leaves_the_other() {
        let items = [1.0, 2.0, 3.0].map(|x| row! { x, y: 10.0 * x });
        let moved = rotated(&items, "y", 1);
        assert_eq!(column(&moved, "x"), [1.0, 2.0, 3.0]);
        assert_eq!(column(&moved, "y"), [30.0, 10.0, 20.0]);
    }

    #[test]
    fn a_bag_shares_its_new_order_and_keeps_its_targets() {
        let values = Vec::from_iter((0..9).map(f64::from));
        let rows =
            [1.0, 2.0, 3.0, 4.0].map(|answer| row! { items: items_of("x", &values), answer });
        let changed = reordered(&rows, 2, Stream::new(1, "order"));
        assert_eq!(changed[0]["items"], changed[1]["items"]);
        assert_ne!(changed[1]["items"], changed[2]["items"]);
        assert_eq!(column(&changed, "answer"), column(&rows, "answer"));
        let mut kept = column(&changed[..1], "items.x");
        kept.sort_by(f64::total_cmp);
        assert_eq!(kept, values);
    }
}
