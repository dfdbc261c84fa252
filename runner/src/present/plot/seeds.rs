//! The seed plot: one measurement at every seed, against the bound of its check.

use super::axis::Axis;
use super::svg::{LINE, MARGIN, NARROW, Svg};
use crate::project::registry::{Bound, Check, Over, rule};
use crate::project::text::{count, number};

const WIDTH: f64 = NARROW;
const TOP: f64 = 46.0;
const BOTTOM: f64 = 118.0;
/// Room for half of the outer labels.
const INSET: f64 = MARGIN + 14.0;

/// Such as `mean of accuracy ≥ 0.9`.
pub(super) fn title(check: &Check) -> String {
    let over = if check.over == Over::Mean { "mean of " } else { "" };
    format!("{over}{} {}", check.measurement, rule(check.bound))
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
pub(super) fn band(bound: Bound, axis: &Axis, [low, high]: [f64; 2]) -> [f64; 2] {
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
    let mut svg = Svg::new(WIDTH, &title(check));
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
    svg.finish(end)
}
