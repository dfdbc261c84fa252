//! Holds what the model does with each slot of a list against what the item's flags ask for.

use anyhow::Context as _;

use crate::support::{Context, Result, Row, Trained};

/// The rows in which the slots that have a token, or are trained on, or are answered, are not
/// exactly the items that should be. Padding should be none of these.
pub struct Faults {
    pub tokens: f64,
    pub targets: f64,
}

/// Looks at `path`, such as `items.value`, both as training and as prediction prepare it.
pub fn faults(
    cx: &Context,
    model: &mut Trained,
    rows: &[Row],
    path: &str,
    has_token: impl Fn(&Row) -> bool,
    is_target: impl Fn(&Row) -> bool,
) -> Result<Faults> {
    let (list, _) = path.split_once('.').context("the field is in no list")?;
    let in_training = model.exposure(rows, path, Some(&mut cx.stream("exposure")))?;
    let mut faults = Faults { tokens: 0.0, targets: 0.0 };
    for slots in [in_training, model.exposure(rows, path, None)?] {
        faults.tokens += misplaced(&slots, |slot| slot.has_token, rows, list, &has_token);
        faults.targets += misplaced(&slots, |slot| slot.is_target, rows, list, &is_target);
    }
    if rows.iter().flat_map(|row| row.list(list)).any(&is_target) {
        let predictions = model.predict(rows, path)?;
        faults.targets += misplaced(predictions.answered(), |&slot| slot, rows, list, &is_target);
    }
    Ok(faults)
}

/// How many `rows` have other `slots` marked than those of the `expected` items.
fn misplaced<S>(
    slots: &[Vec<S>],
    is_marked: impl Fn(&S) -> bool,
    rows: &[Row],
    list: &str,
    expected: impl Fn(&Row) -> bool,
) -> f64 {
    let wrong = slots
        .iter()
        .zip(rows)
        .filter(|(slots, row)| places(slots, &is_marked) != places(row.list(list), &expected));
    (wrong.count() + slots.len().abs_diff(rows.len())) as f64
}

fn places<T>(all: &[T], is_chosen: impl Fn(&T) -> bool) -> Vec<usize> {
    (0..all.len()).filter(|&place| is_chosen(&all[place])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::row;

    #[test]
    fn a_wrong_slot_marked_padding_and_a_missing_row_are_each_a_fault() {
        let rows = [row! { items: vec![row! { chosen: false }, row! { chosen: true }] }];
        let count = |slots: &[Vec<bool>]| {
            misplaced(slots, |&slot| slot, &rows, "items", |item| item.boolean("chosen"))
        };
        assert_eq!(count(&[vec![false, true, false]]), 0.0);
        assert_eq!(count(&[vec![true, false, false]]), 1.0);
        assert_eq!(count(&[vec![false, true, true]]), 1.0);
        assert_eq!(count(&[]), 1.0);
    }
}
