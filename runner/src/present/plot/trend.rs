//! The trend plot: one measurement at every seed of each version of the code, against its bound.

use super::axis::Axis;
use super::seeds;
use super::svg::{self, LINE, MARGIN, NARROW, Point, Svg};
use crate::project::registry::Check;
use crate::project::text::number;

const RIGHT: f64 = NARROW - MARGIN;
const TOP: f64 = 52.0;
const BOTTOM: f64 = 202.0;
/// Keeps a mark at the end of the axis inside the frame.
const INSET: f64 = 6.0;
const WIDEST_CLUSTER: f64 = 36.0;

/// The seeds of one version.
pub(crate) struct Column {
    pub label: String,
    /// In order of seed.
    pub seeds: Vec<(u64, Option<f64>)>,
    /// For a check on a mean.
    pub mean: Option<f64>,
}

/// A seed with a finite value, and where it is drawn.
struct Mark {
    seed: u64,
    value: f64,
    point: Point,
}

/// `columns` are oldest first.
pub(crate) fn svg(check: &Check, columns: &[Column]) -> String {
    let thresholds = check.bound.thresholds();
    let values = columns.iter().flat_map(|column| &column.seeds).filter_map(|(_, value)| *value);
    let y = Axis::covering(values.chain(thresholds.iter().copied()), [BOTTOM - INSET, TOP + INSET]);
    let left = MARGIN + 8.0 + y.labels().map(|(_, text)| svg::width_of(&text)).fold(0.0, f64::max);
    let room = (RIGHT - left) / columns.len() as f64;
    let place = |(index, column)| (left + room * (index as f64 + 0.5), column);
    let placed: Vec<(f64, &Column)> = columns.iter().enumerate().map(place).collect();
    let marks = Vec::from_iter(placed.iter().map(|(x, column)| column.marks(*x, &y, room)));

    let mut svg = Svg::new(NARROW, &seeds::statement(check));
    let [from, to] = seeds::band(check.bound, &y, [BOTTOM, TOP]);
    svg.rectangle("band tone2", (left, from), (RIGHT, to));
    svg.vertical_axis(&y, [left, RIGHT]);
    for at in thresholds.into_iter().map(|threshold| y.at(threshold)) {
        svg.line("line thin dashed", [(left, at), (RIGHT, at)]);
    }
    // Seeds differ by chance, so a line between two of them would show a change that is none.
    for pair in marks.windows(2) {
        for mark in &pair[0] {
            if let Ok(next) = pair[1].binary_search_by_key(&mark.seed, |next| next.seed) {
                svg.line("line thin muted seed", [mark.point, pair[1][next].point]);
            }
        }
    }
    let mut lacks_a_seed = false;
    for ((x, column), marks) in placed.iter().zip(&marks) {
        let radius = if spacing(room, column) < 3.0 { 2.0 } else { 3.0 };
        for Mark { seed, value, point } in marks {
            let tooltip = format!("{}, seed {seed}: {}", column.label, number(*value));
            svg.circle(*point, radius, seeds::mark(check, *value), &tooltip);
        }
        if let Some(mean) = column.mean.filter(|mean| mean.is_finite()) {
            let reach = (0.4 * room).min(WIDEST_CLUSTER);
            svg.line("line mean", [x - reach, x + reach].map(|x| (x, y.at(mean))));
        }
        if marks.len() < column.seeds.len() {
            svg.text((*x, TOP - 2.0), "middle tone1", "×");
            lacks_a_seed = true;
        }
    }

    let mut end = label(&mut svg, &placed, room) + LINE + 8.0;
    end = seeds::explain_marks(&mut svg, end, check);
    if columns.iter().any(|column| column.mean.is_some()) {
        end = svg.note(end, "A bar marks the mean of the seeds that ran.");
    }
    if lacks_a_seed {
        end = svg.note(end, "× marks a seed with no finite value.");
    }
    svg.finish(end - 8.0)
}

fn spacing(room: f64, column: &Column) -> f64 {
    (0.6 * room).min(WIDEST_CLUSTER) / column.seeds.len() as f64
}

impl Column {
    /// Side by side, so that equal values stay apart.
    fn marks(&self, x: f64, y: &Axis, room: f64) -> Vec<Mark> {
        let middle = (self.seeds.len() as f64 - 1.0) / 2.0;
        let mark = |(index, &(seed, value)): (usize, &(u64, Option<f64>))| {
            let value = value.filter(|value| value.is_finite())?;
            let point = (x + spacing(room, self) * (index as f64 - middle), y.at(value));
            Some(Mark { seed, value, point })
        };
        self.seeds.iter().enumerate().filter_map(mark).collect()
    }
}

/// Labels every column, upright if they would not fit side by side. Returns the y that they end at.
fn label(svg: &mut Svg, placed: &[(f64, &Column)], room: f64) -> f64 {
    let widest = placed.iter().map(|(_, column)| svg::width_of(&column.label)).fold(0.0, f64::max);
    let fits = widest + 4.0 <= room;
    for (x, column) in placed {
        svg.line("line thin muted", [(*x, BOTTOM), (*x, BOTTOM + 4.0)]);
        match fits {
            true => svg.text((*x, BOTTOM + LINE), "small middle muted version", &column.label),
            false => svg.upright_text((*x, BOTTOM + 8.0), "small muted version", &column.label),
        }
    }
    BOTTOM + if fits { LINE } else { 8.0 + widest }
}
