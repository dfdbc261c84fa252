//! The seed plot: one measurement at every seed, against the bound of its check.

use super::axis::Axis;
use super::svg::{LINE, MARGIN, NARROW, Svg};
use crate::project::registry::Bound;
use crate::project::text::{count, number};

const WIDTH: f64 = NARROW;
const TOP: f64 = 46.0;
const BOTTOM: f64 = 118.0;
/// Room for half of the outer labels.
const INSET: f64 = MARGIN + 14.0;

/// Each seed has a line of its own, the first at the top, so that equal values stay apart.
pub(crate) fn svg(title: &str, bound: Bound, samples: &[(u64, f64)]) -> String {
    let thresholds = bound.thresholds();
    let values = samples.iter().map(|(_, value)| *value);
    let axis = Axis::covering(values.chain(thresholds.iter().copied()), [INSET, WIDTH - INSET]);
    let mut svg = Svg::new(WIDTH, title);
    let [from, to] = match bound {
        Bound::AtLeast(low) | Bound::Above(low) => [axis.at(low), WIDTH - MARGIN],
        Bound::AtMost(high) | Bound::Below(high) => [MARGIN, axis.at(high)],
        Bound::Within(low, high) => [axis.at(low), axis.at(high)],
        Bound::Equals(exact) => [axis.at(exact); 2],
    };
    svg.rectangle("band tone2", (from, TOP), (to, BOTTOM));
    svg.horizontal_axis(&axis, [TOP, BOTTOM]);
    for x in thresholds.into_iter().map(|threshold| axis.at(threshold)) {
        svg.line("line thin dashed", [(x, TOP), (x, BOTTOM)]);
    }

    let radius = if samples.len() > 30 { 2.0 } else { 4.0 };
    let spacing = (BOTTOM - TOP - 8.0) / samples.len() as f64;
    let drawn = samples.iter().enumerate();
    for (row, (seed, value)) in drawn.filter(|(_, (_, value))| value.is_finite()) {
        let class = if bound.admits(*value) { "dot tone2" } else { "ring tone1" };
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
