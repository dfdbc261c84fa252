//! Whether two lists of identifiers that never recur have a member in common.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Trained, Training,
    controls::each_row,
    draws::{balanced, shuffled},
    metrics::mean,
    row, train,
};

/// The most identifiers, in both lists together, of a row that counts as short.
const SHORT: usize = 6;

pub fn splits(cx: &Context) -> Result<Splits> {
    Splits::draw(cx, [3072, 768, 1024], records)
}

pub fn training(steps: usize) -> Training {
    Training::adamw(0.003).steps(steps)
}

/// Gives `root` its members, and trains it.
pub fn trained<'a>(cx: &Context, root: Branch, data: &'a Splits) -> Result<Trained<'a>> {
    let side = |name| Branch::list(name, 5).unreduced().with(Field::hash("entity_id"));
    let schema =
        root.with(side("left")).with(side("right")).with(Field::boolean("has_overlap").hidden());
    train(cx, &schema, 48, training(700), data)
}

/// Scores the model on the test rows and on the controls made from them.
pub fn scores(cx: &Context, model: &mut Trained, data: &Splits) -> Result<Measurements> {
    let mut rng = cx.stream("renamed");
    let intact = model.answer(&data.test, "has_overlap")?;
    let renamed =
        model.answer(&each_row(&data.test, |row| renamed(row, &mut rng)), "has_overlap")?;
    let repeated = model.answer(&each_row(&data.test, repeated), "has_overlap")?;
    let broken = model.answer(&each_row(&data.test, broken), "has_overlap")?;
    let drifts = intact.predicted.iter().zip(&renamed.predicted).map(|(a, b)| (a - b).abs());

    let mut measured = model.measurements();
    measured.add("intact_auc", intact.auc()?);
    measured.add("renamed_auc", renamed.auc()?);
    measured.add("broken_auc", broken.auc()?);
    measured.add("renaming_drift", mean(&Vec::from_iter(drifts)));
    measured.add("positive_probability_drop", intact.positive_drop(&broken));
    measured.add("repeated_auc", repeated.auc()?);
    let is_short = |row: usize| {
        data.test[row].list("left").len() + data.test[row].list("right").len() <= SHORT
    };
    measured.add("short_lists_auc", intact.among(is_short).auc()?);
    measured.add("long_lists_auc", intact.among(|row| !is_short(row)).auc()?);
    Ok(measured)
}

fn records(split: &str, rng: &mut Stream, count: usize) -> Result<Vec<Row>> {
    Ok(Vec::from_iter(balanced(rng, count)?.into_iter().enumerate().map(|(row, has_overlap)| {
        let [left, mut right] = ["left", "right"].map(|side| {
            Vec::from_iter(
                (0..rng.integer(2, 5))
                    .map(|slot| row! { entity_id: format!("{split}-{row}-{side}-{slot}") }),
            )
        });
        if has_overlap {
            let (from, to) = (rng.integer(0, left.len() - 1), rng.integer(0, right.len() - 1));
            right[to] = left[from].clone();
        }
        row! { left: shuffled(rng, left), right: shuffled(rng, right), has_overlap }
    })))
}

/// The same overlap under new names, in new orders.
fn renamed(row: Row, rng: &mut Stream) -> Row {
    let prefix = rng.integer(0, 1 << 30);
    let [left, right] = ["left", "right"].map(|side| {
        let items = row
            .list(side)
            .iter()
            .map(|item| row! { entity_id: format!("{prefix}-{}", item.text("entity_id")) });
        shuffled(rng, items)
    });
    row.with("left", left).with("right", right)
}

/// No overlap, with the label kept.
fn broken(row: Row) -> Row {
    let right = each_row(row.list("right"), |item| {
        if row.list("left").contains(&item) {
            row! { entity_id: format!("new-{}", item.text("entity_id")) }
        } else {
            item
        }
    });
    row.with("right", right)
}

/// No overlap, with the label kept; where there was one, the right list now holds an identifier twice.
fn repeated(row: Row) -> Row {
    let row = broken(row);
    let mut right = row.list("right").to_vec();
    if row.boolean("has_overlap") {
        right[0] = right[1].clone();
    }
    row.with("right", right)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(row: &Row) -> usize {
        row.list("right").iter().filter(|item| row.list("left").contains(item)).count()
    }

    #[test]
    fn labels_match_the_lists_and_each_control_does_only_its_job() {
        let mut rng = Stream::new(1, "overlap");
        for row in records("test", &mut rng, 512).unwrap() {
            let renamed = renamed(row.clone(), &mut rng);
            for row in [&row, &renamed] {
                assert_eq!(shared(row), usize::from(row.boolean("has_overlap")));
                for items in ["left", "right"].map(|side| row.list(side)) {
                    assert!((2..=5).contains(&items.len()));
                    assert!((1..items.len()).all(|end| !items[..end].contains(&items[end])));
                }
            }
            assert!(renamed.list("left").iter().all(|item| !row.list("left").contains(item)));
            let repeated = repeated(row.clone());
            assert_eq!(shared(&repeated), 0);
            let right = repeated.list("right");
            assert_eq!(right[0] == right[1], row.boolean("has_overlap"));
            let broken = broken(row.clone());
            assert_eq!(shared(&broken), 0);
            assert_eq!(broken.list("right").len(), row.list("right").len());
            assert_eq!(broken["has_overlap"], row["has_overlap"]);
        }
    }
}
