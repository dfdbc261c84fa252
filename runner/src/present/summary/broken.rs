//! The examples that broke since a baseline, as lines of a summary.

use serde_json::Value;

use super::outline::Quotation;
use crate::analysis::regress::{Broken, Flipped};
use crate::project::text::{count, number};

const EXAMPLES_SHOWN: usize = 20;
const CELL_WIDTH: usize = 120;

/// `None` if none broke.
pub(super) fn quotation(name: &str, flipped: &Flipped) -> Option<Quotation> {
    let Flipped { broke, fixed, seeds, .. } = flipped;
    let mut heading =
        format!("{name}: {} broke, against {} fixed", count(broke.len(), "example"), fixed.len());
    heading.extend((broke.len() > EXAMPLES_SHOWN).then(|| {
        format!(". Here are {EXAMPLES_SHOWN}, and `examples --baseline` lists all those of a seed")
    }));
    let lines = broke.iter().take(EXAMPLES_SHOWN).map(|example| line(example, *seeds)).collect();
    (!broke.is_empty()).then_some(Quotation { heading: heading + ":", lines })
}

/// Such as `"neg-17" (2 of 3 seeds)  correct: true → false  text: "Not bad"`.
fn line(Broken { id, seeds, cells }: &Broken, all_seeds: usize) -> String {
    let mut line = spell(id);
    line.extend((all_seeds > 1).then(|| format!(" ({seeds} of {all_seeds} seeds)")));
    for cell in cells {
        let before = cell.before.as_ref().map(|before| format!("{} → ", spell(before)));
        let (before, after) = (before.unwrap_or_default(), spell(&cell.after));
        line += &format!("  {:.CELL_WIDTH$}: {before}{after}", cell.column);
    }
    line
}

/// Text is in quotes, so that it cannot pass for another column.
pub(super) fn spell(value: &Value) -> String {
    match value {
        Value::Number(it) if it.is_f64() => number(it.as_f64().unwrap_or(f64::NAN)),
        Value::String(text) if text.chars().nth(CELL_WIDTH).is_some() => {
            Value::from(format!("{text:.CELL_WIDTH$}…")).to_string()
        }
        _ => value.to_string(),
    }
}
