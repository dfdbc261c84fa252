//! Six items, each to be given its distance from the mean of its group or of the whole list.

use crate::support::{
    Branch, Field, Result, Row, Stream, Trained,
    controls::{each_list, each_row, rotated},
    draws::{shuffled, standard_scores, uniforms},
    metrics::rmse,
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

/// How far each item's answer moves when the items are reordered, against the baseline's error.
pub fn reordering_drift(model: &mut Trained, rows: &[Row], mut rng: Stream) -> Result<f64> {
    let intact = model.answer(rows, TARGET)?;
    let (mut followed, mut before) = (Vec::new(), intact.predicted.iter().copied());
    let moved = each_list(rows, "items", |items| {
        let (items, answers): (_, Vec<_>) =
            shuffled(&mut rng, items.iter().cloned().zip(&mut before)).into_iter().unzip();
        followed.extend(answers);
        items
    });
    Ok(rmse(&model.answer(&moved, TARGET)?.predicted, &followed)? / intact.baseline_rmse()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{
        column,
        draws::rows_of,
        metrics::{mean, nrmse},
    };

    /// The error of computing each deviation exactly from what the model is shown.
    fn oracle_error(rows: &[Row]) -> f64 {
        let exact = rows.iter().map(|row| row.list("items")).flat_map(|items| {
            items.iter().map(|item| {
                let peers = items.iter().filter(|peer| peer.get("group") == item.get("group"));
                item.number("value") - mean(&Vec::from_iter(peers.map(|peer| peer.number("value"))))
            })
        });
        nrmse(&Vec::from_iter(exact), &column(rows, TARGET), 0.0).unwrap()
    }

    #[test]
    fn translating_keeps_the_answers_and_corrupting_does_not() {
        let rng = || Stream::new(1, "deviations");
        let (groups, lists) =
            (rows_of(rng(), 256, grouped), rows_of(rng(), 256, |rng| ungrouped(rng, false)));
        for rows in [&groups, &lists] {
            let moved = translated(rows, rng());
            assert_ne!(column(&moved, "items.value"), column(rows, "items.value"));
            assert!(oracle_error(rows) < 1e-12 && oracle_error(&moved) < 1e-12);
            assert!(mean(&column(rows, TARGET)).abs() < 1e-12);
        }
        assert!(oracle_error(&corrupted(&groups)) > 0.75);
    }
}
