//! The seed plot: one measurement at every seed, against the bound of its check.

use super::axis::Axis;
use super::svg::{LINE, MARGIN, NARROW, Svg};
use crate::project::registry::{Bound, Check, Over, rule};
use crate::project::text::{count, label, number};

const WIDTH: f64 = NARROW;
const TOP: f64 = 46.0;
const BOTTOM: f64 = 118.0;
/// Room for half of the outer labels.
const INSET: f64 = MARGIN + 14.0;

/// Such as `mean of accuracy ≥ 0.9`, or `correct by template ≥ 0.7 (95% confidence)`.
pub(crate) fn statement(check: &Check) -> String {
    let over = if check.over == Over::Mean { "mean of " } else { "" };
    format!("{over}{} {}", check.subject(), demand(check.bound, check.confidence))
}

/// A bound, with the confidence that it must be met with.
pub(crate) fn demand(bound: Bound, confidence: Option<f64>) -> String {
    let sure = confidence.map(|level| format!(" ({}% confidence)", label(100.0 * level)));
    rule(bound) + &sure.unwrap_or_default()
}

/// Says what a mark stands for, where that is not simply the seed's value.
pub(super) fn explain_marks(svg: &mut Svg, y: f64, check: &Check) -> f64 {
    let text = match (check.query.by.is_some(), check.confidence.is_some()) {
        (false, false) => return y,
        (true, false) => "A mark is a seed’s worst slice.",
        (false, true) => "A mark is a seed’s confidence limit.",
        (true, true) => "A mark is the confidence limit of a seed’s worst slice.",
    };
    svg.note(y, text)
}

/// The class of a seed's mark. One seed neither meets nor misses a check on a mean.
pub(super) fn mark(check: &Check, value: f64) -> &'static str {
    match check.over {
        Over::Mean => "dot tone0",
        Over::Seed if check.bound.admits(value) => "dot tone2",
        Over::Seed => "ring tone1",
    }
}

/// The ends of the stretch that meets a bound. `low` and `high` stand in for an open end.
pub(crate) fn band(bound: Bound, axis: &Axis, [low, high]: [f64; 2]) -> [f64; 2] {
    match bound {
        Bound::AtLeast(least) | Bound::Above(least) => [axis.at(least), high],
        Bound::AtMost(most) | Bound::Below(most) => [low, axis.at(most)],
        Bound::Within(least, most) => [axis.at(least), axis.at(most)],
        Bound::Equals(exact) => [axis.at(exact); 2],
    }
}

/// Each seed has a line of its own, the first at the top, so that equal values stay apart.
pub(crate) fn svg(check: &Check, samples: &[(u64, f64)]) -> String {
    let thresholds = check.bound.thresholds();
    let values = samples.iter().map(|(_, value)| *value);
    let axis = Axis::covering(values.chain(thresholds.iter().copied()), [INSET, WIDTH - INSET]);
    let mut svg = Svg::new(WIDTH, &statement(check));
    let [from, to] = band(check.bound, &axis, [MARGIN, WIDTH - MARGIN]);
    svg.rectangle("band tone2", (from, TOP), (to, BOTTOM));
    svg.horizontal_axis(&axis, [TOP, BOTTOM]);
    for x in thresholds.into_iter().map(|threshold| axis.at(threshold)) {
        svg.line("line thin dashed", [(x, TOP), (x, BOTTOM)]);
    }

    let radius = if samples.len() > 30 { 2.0 } else { 4.0 };
    let spacing = (BOTTOM - TOP - 8.0) / samples.len() as f64;
    let drawn = samples.iter().enumerate();
    for (row, (seed, value)) in drawn.filter(|(_, (_, value))| value.is_finite()) {
        let class = mark(check, *value);
        let y = TOP + 4.0 + spacing * (row as f64 + 0.5);
        svg.circle(
            (axis.at(*value), y),
            radius,
            class,
            &format!("seed {seed}: {}", number(*value)),
        );
    }
    let mut end = BOTTOM + LINE + 10.0;
    let undrawn = samples.iter().filter(|(_, value)| !value.is_finite()).count();
    if undrawn > 0 {
        svg.text(
            (MARGIN, end + 10.0),
            "small tone1",
            &format!("Not finite, so not drawn: {}", count(undrawn, "seed")),
        );
        end += LINE + 4.0;
    }
    let end = explain_marks(&mut svg, end + 10.0, check) - 10.0;
    svg.finish(end)
}
