//! The trend plot: one measurement at every seed of each commit, against the bound of its check.

use super::axis::Axis;
use super::seeds;
use super::svg::{self, LINE, MARGIN, NARROW, Svg};
use crate::project::registry::Check;
use crate::project::text::number;

const RIGHT: f64 = NARROW - MARGIN;
const TOP: f64 = 52.0;
const BOTTOM: f64 = 202.0;
/// Keeps a mark at the end of the axis inside the frame.
const INSET: f64 = 6.0;
const WIDEST_CLUSTER: f64 = 36.0;

/// The seeds of one commit.
pub(crate) struct Column<'a> {
    pub label: &'a str,
    pub samples: Vec<(u64, f64)>,
    /// What the line passes through. It breaks where this is not finite.
    pub centre: f64,
    /// Some seed has no finite value.
    pub lacks_a_seed: bool,
}

/// `columns` are oldest first.
pub(crate) fn svg(check: &Check, columns: &[Column]) -> String {
    let thresholds = check.bound.thresholds();
    let values = columns.iter().flat_map(|column| &column.samples).map(|(_, value)| *value);
    let y = Axis::covering(values.chain(thresholds.iter().copied()), [BOTTOM - INSET, TOP + INSET]);
    let left = MARGIN + 8.0 + y.labels().map(|(_, text)| svg::width_of(&text)).fold(0.0, f64::max);
    let room = (RIGHT - left) / columns.len() as f64;
    let placed = || {
        let place = move |(index, column)| (left + room * (index as f64 + 0.5), column);
        columns.iter().enumerate().map(place)
    };

    let mut svg = Svg::new(NARROW, &seeds::title(check));
    let [from, to] = seeds::band(check.bound, &y, [BOTTOM, TOP]);
    svg.rectangle("band tone2", (left, from), (RIGHT, to));
    svg.vertical_axis(&y, [left, RIGHT]);
    for at in thresholds.into_iter().map(|threshold| y.at(threshold)) {
        svg.line("line thin dashed", [(left, at), (RIGHT, at)]);
    }
    let centres = Vec::from_iter(placed().map(|(x, column)| (x, column.centre)));
    for stretch in centres.split(|(_, centre)| !centre.is_finite()) {
        svg.line("line thin muted", stretch.iter().map(|&(x, centre)| (x, y.at(centre))));
    }
    for (x, column) in placed() {
        draw_seeds(&mut svg, check, column, (x, &y), room);
    }
    label(&mut svg, placed().map(|(x, column)| (x, column.label)));

    let mut end = BOTTOM + 2.0 * LINE + 8.0;
    if columns.iter().any(|column| column.lacks_a_seed) {
        end = svg.note(end, "× marks a seed with no finite value.");
    }
    svg.finish(end - 8.0)
}

/// Side by side, so that equal values stay apart.
fn draw_seeds(svg: &mut Svg, check: &Check, column: &Column, (x, y): (f64, &Axis), room: f64) {
    let spacing = (0.6 * room).min(WIDEST_CLUSTER) / column.samples.len() as f64;
    let radius = if spacing < 3.0 { 2.0 } else { 3.0 };
    let middle = (column.samples.len() as f64 - 1.0) / 2.0;
    for (index, &(seed, value)) in column.samples.iter().enumerate() {
        if value.is_finite() {
            let point = (x + spacing * (index as f64 - middle), y.at(value));
            let tooltip = format!("{}, seed {seed}: {}", column.label, number(value));
            svg.circle(point, radius, seeds::mark(check, value), &tooltip);
        }
    }
    if column.lacks_a_seed {
        svg.text((x, TOP - 2.0), "middle tone1", "×");
    }
}

/// The newest commit, and as many before it as fit.
fn label<'l>(svg: &mut Svg, labels: impl DoubleEndedIterator<Item = (f64, &'l str)>) {
    let mut taken = f64::INFINITY;
    for (x, text) in labels.rev() {
        let reach = svg::width_of(text) / 2.0;
        let middle = x.min(NARROW - reach - 2.0);
        if middle + reach <= taken {
            svg.line("line thin muted", [(x, BOTTOM), (x, BOTTOM + 4.0)]);
            svg.text((middle, BOTTOM + LINE), "small middle muted", text);
            taken = middle - reach - 2.0;
        }
    }
}
