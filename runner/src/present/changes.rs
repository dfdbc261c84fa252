//! Paired changes as the rows of a table, for `regress` and `compare`.

use crate::analysis::change::Change;
use crate::project::number::{Number, Seed};
use crate::project::seeds;
use crate::project::text::{count, digits_to_show, rounded};

/// The columns of [`figures`], after the two that say what the sides are.
pub(crate) fn header(before: &'static str, after: &'static str) -> Vec<&'static str> {
    vec!["Measurement", "Pairs", before, after, "Change", "Interval", "Could see", "Verdict"]
}

pub(crate) fn figures(change: &Change) -> Vec<String> {
    let signed =
        |value: f64| format!("{}{}", if value > 0.0 { "+" } else { "" }, rounded(value, 3));
    let level = |mean: Number| {
        rounded(mean.0, digits_to_show(mean.0, change.change.map_or(0.0, |by| by.0)))
    };
    let margin = if change.of_margin { " (margin)" } else { "" };
    let cells = [
        Some(format!("{}{margin}", change.name())),
        Some(change.examples.map_or(change.pairs.to_string(), |it| count(it, "example"))),
        change.before.map(level),
        change.after.map(level),
        change.change.map(|change| signed(change.0)),
        change
            .detectable
            .and(change.interval)
            .map(|[low, high]| format!("{} to {}", signed(low.0), signed(high.0))),
        change.detectable.map(|size| if size.0 == 0.0 { "any".into() } else { rounded(size.0, 2) }),
        Some(word(change)),
    ];
    cells.into_iter().map(Option::unwrap_or_default).collect()
}

/// The verdict, unless it is an inconclusive fall that cannot pass.
pub(crate) fn word(change: &Change) -> String {
    change.unresolved.map_or(change.verdict.to_string(), |_| "unresolved".to_owned())
}

/// What the figures leave out, in sentences that follow the subject's name.
pub(crate) fn remarks(change: &Change) -> impl Iterator<Item = String> {
    let kinds = [
        (&change.became_non_finite, "is no longer finite"),
        (&change.collapsed, "fell far outside the baseline's spread"),
        (&change.became_finite, "has become finite"),
    ];
    kinds.into_iter().filter(|(seeds, _)| !seeds.is_empty()).map(|(at, what)| {
        let list = seeds::format(&Vec::from_iter(at.iter().map(|&Seed(seed)| seed)));
        let noun = if at.len() == 1 { "seed" } else { "seeds" };
        format!("{} {what} at {noun} {list}", change.name())
    })
}
