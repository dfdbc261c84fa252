//! Six items, each to be given its distance from the mean of its group or of the whole list.

use crate::support::{
    Branch, Field, Result, Row, Stream, Trained, column,
    controls::{each_list, each_row, rotated},
    draws::{shuffled, standard_scores, uniforms},
    metrics::{mean, nrmse, rmse},
    row,
};

pub const TARGET: &str = "items.deviation";
const GROUPS: [&str; 3] = ["A", "B", "C"];

/// Three groups of two, each pair on either side of its own centre.
pub fn grouped(rng: &mut Stream) -> Row {
    let pairs = GROUPS.map(|group| {
        let (centre, gap) = (rng.uniform(-3.5, 3.5), rng.uniform(0.2, 1.2));
        [-gap, gap].map(|deviation| row! { value: centre + deviation, group, deviation })
    });
    row! { items: shuffled(rng, pairs.concat()) }
}

/// Six values about one centre, which is on every item as `peer_mean` if it is `shown`.
pub fn ungrouped(rng: &mut Stream, shown: bool) -> Row {
    let scores = standard_scores(rng, 6);
    let (spread, centre) = (rng.uniform(0.25, 1.1), rng.uniform(-3.5, 3.5));
    let items = scores
        .iter()
        .map(|score| row! { value: centre + spread * score, deviation: spread * score });
    let items = items.map(|item| if shown { item.with("peer_mean", centre) } else { item });
    row! { items: Vec::from_iter(items) }
}

/// The list without its target: two layers over `value`, unreduced.
pub fn items() -> Branch {
    Branch::list("items", 6).layers(2).unreduced().with(Field::number("value"))
}

pub fn schema(items: Branch) -> Branch {
    Branch::root("record")
        .layers(3)
        .unreduced()
        .with(items.with(Field::number("deviation").hidden().decoder_layers(2)))
}

/// Each item takes the group of the next.
pub fn corrupted(rows: &[Row]) -> Vec<Row> {
    each_list(rows, "items", |items| rotated(items, "group", items.len() - 1))
}

/// Each group's values moved by an offset of its own, which changes no deviation.
pub fn translated(rows: &[Row], mut rng: Stream) -> Vec<Row> {
    each_list(rows, "items", |items| {
        let offsets = uniforms(&mut rng, GROUPS.len(), -2.5, 2.5);
        each_row(items, |item| {
            let group = GROUPS.iter().position(|&group| item.get("group") == Some(&group.into()));
            let value = item.number("value") + offsets[group.unwrap_or(0)];
            item.with("value", value)
        })
    })
}

/// The nRMSE of computing each deviation exactly from what a model is shown. Deviations have a
/// mean of 0, which is the baseline.
pub fn oracle_nrmse(rows: &[Row]) -> Result<f64> {
    let exact = rows.iter().map(|row| row.list("items")).flat_map(|items| {
        items.iter().map(|item| {
            let peers = items.iter().filter(|peer| peer.get("group") == item.get("group"));
            item.number("value") - mean(&Vec::from_iter(peers.map(|peer| peer.number("value"))))
        })
    });
    nrmse(&Vec::from_iter(exact), &column(rows, TARGET), 0.0)
}

/// How far each item's answer moves when the items are reordered, against the baseline's error.
pub fn reordering_drift(model: &mut Trained, rows: &[Row], rng: Stream) -> Result<f64> {
    let intact = model.answer(rows, TARGET)?;
    let (moved, followed) = reordered_with(rows, &intact.predicted, rng);
    Ok(rmse(&model.answer(&moved, TARGET)?.predicted, &followed)? / intact.baseline_rmse()?)
}

/// The items of each row in a new order, and `answers`, one for each item, in that order too.
fn reordered_with(rows: &[Row], answers: &[f64], mut rng: Stream) -> (Vec<Row>, Vec<f64>) {
    let (mut followed, mut before) = (Vec::new(), answers.iter().copied());
    let moved = each_list(rows, "items", |items| {
        let (items, answers): (_, Vec<_>) =
            shuffled(&mut rng, items.iter().cloned().zip(&mut before)).into_iter().unzip();
        followed.extend(answers);
        items
    });
    (moved, followed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{draws::rows_of, metrics::standard_deviation};

    fn rng() -> Stream {
        Stream::new(1, "deviations")
    }

    fn every_kind() -> [Vec<Row>; 3] {
        let lists = |shown| rows_of(rng(), 256, |rng| ungrouped(rng, shown));
        [rows_of(rng(), 256, grouped), lists(false), lists(true)]
    }

    #[test]
    fn the_deviations_of_every_row_are_centred_and_spread_out() {
        for row in every_kind().concat() {
            let deviations = column(&[row], TARGET);
            assert!(mean(&deviations).abs() < 1e-12 && standard_deviation(&deviations) >= 0.2);
        }
    }

    #[test]
    fn translating_moves_the_values_and_keeps_the_answers() {
        for rows in every_kind() {
            let moved = translated(&rows, rng());
            assert_ne!(column(&moved, "items.value"), column(&rows, "items.value"));
            assert_eq!(column(&moved, TARGET), column(&rows, TARGET));
            assert!(oracle_nrmse(&rows).unwrap() < 1e-12 && oracle_nrmse(&moved).unwrap() < 1e-12);
        }
    }

    #[test]
    fn reordering_loses_no_item_and_each_answer_follows_its_own() {
        for rows in every_kind() {
            let mut targets = column(&rows, TARGET);
            let (moved, mut followed) = reordered_with(&rows, &targets, rng());
            assert_eq!(column(&moved, TARGET), followed);
            assert_ne!(followed, targets);
            followed.sort_by(f64::total_cmp);
            targets.sort_by(f64::total_cmp);
            assert_eq!(followed, targets);
        }
    }
}
