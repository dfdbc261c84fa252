//! The forest plot: each model's raw win rate beside its standardised one.

use super::axis::Axis;
use super::svg::{self, LINE, MARGIN, NARROW, Svg};
use crate::analysis::standings::{self, confidence, rank_set};
use crate::analysis::stats::winrate::{Analysis, Standing};

const PLOT_WIDTH: f64 = 420.0;
const NAME_WIDTH: f64 = 260.0;
const RANK_WIDTH: f64 = 110.0;
const TOP: f64 = 76.0;

/// One of the boards, and how it is drawn.
struct Series {
    name: &'static str,
    mark: &'static str,
    tone: &'static str,
}

const RAW: Series = Series { name: "raw", mark: "ring", tone: "muted" };
const STANDARDISED: Series = Series { name: "standardised", mark: "dot", tone: "tone0" };
const RAW_ALONE: Series = Series { name: "raw", ..STANDARDISED };

/// Where the parts of a row go.
struct Layout {
    width: f64,
    /// The ends of the axis.
    plot: [f64; 2],
    /// The room for a model's name.
    names: f64,
    /// The name and the rank take a line above the bars, and not the room beside them.
    stacked: bool,
}

pub(crate) fn svg(analysis: &Analysis, title: &str) -> String {
    let names = analysis.raw.keys().map(|model| svg::width_of(model));
    let names = names.fold(60.0, f64::max).min(NAME_WIDTH);
    let left = MARGIN + names + 16.0;
    let right = left + PLOT_WIDTH;
    let width = right + RANK_WIDTH + MARGIN;
    draw(analysis, title, Layout { width, plot: [left, right], names, stacked: false })
}

/// For a phone, where the wide plot would be too small to read.
pub(crate) fn narrow_svg(analysis: &Analysis, title: &str) -> String {
    let plot = [MARGIN + 8.0, NARROW - MARGIN - 8.0];
    let names = NARROW - 2.0 * MARGIN - RANK_WIDTH;
    draw(analysis, title, Layout { width: NARROW, plot, names, stacked: true })
}

fn draw(analysis: &Analysis, title: &str, layout: Layout) -> String {
    let Layout { width, plot: [left, right], names, stacked } = layout;
    let boards = match &analysis.standardized {
        Some(standardized) => vec![(RAW, &analysis.raw), (STANDARDISED, standardized)],
        None => vec![(RAW_ALONE, &analysis.raw)],
    };
    let order = standings::in_order(analysis);
    let name_line = if stacked { LINE } else { 0.0 };
    let first_row = TOP + name_line;
    let row_height = name_line + 14.0 + 12.0 * boards.len() as f64;
    let bottom = first_row + row_height * order.len() as f64;

    let estimates =
        boards.iter().flat_map(|(_, board)| board.values()).map(|standing| standing.estimate);
    let values = estimates.flat_map(|estimate| [estimate.win_rate, estimate.ci[0], estimate.ci[1]]);
    let axis = Axis::covering(values.chain([0.45, 0.55]), [left, right]);

    let mut svg = Svg::new(width, title);
    let mut x = left;
    for (series, _) in &boards {
        svg.line(&format!("line {}", series.tone), [(x, 54.0), (x + 28.0, 54.0)]);
        svg.circle((x + 14.0, 54.0), 4.0, &format!("{} {}", series.mark, series.tone), "");
        svg.text((x + 36.0, 58.0), "small", series.name);
        x += 60.0 + svg::width_of(series.name);
    }
    svg.text((width - MARGIN, 58.0 + name_line), "small end muted", "rank [rank set]");
    svg.horizontal_axis(&axis, [first_row - 4.0, bottom + 4.0]);
    svg.line(
        "line thin dashed muted",
        [(axis.at(0.5), first_row - 4.0), (axis.at(0.5), bottom + 4.0)],
    );

    for (row, (model, standing)) in order.iter().enumerate() {
        let top = first_row + row_height * row as f64;
        if row % 2 == 0 {
            svg.rectangle("stripe", (MARGIN - 8.0, top), (width - MARGIN + 8.0, top + row_height));
        }
        let baseline = top + if stacked { LINE } else { row_height / 2.0 + 4.0 };
        let (x, anchor) = if stacked { (MARGIN, "") } else { (left - 16.0, "end") };
        svg.text((x, baseline), anchor, &svg::fit(model, names));
        let rank =
            standing.rank.map(|rank| format!("{rank} {}", rank_set(standing.rank_simultaneous)));
        svg.text((width - MARGIN, baseline), "end", rank.as_deref().unwrap_or("unranked"));
        for (index, (series, board)) in boards.iter().enumerate() {
            let y = top + name_line + 13.0 + 12.0 * index as f64;
            series.draw(&mut svg, &axis, y, model, &board[*model]);
        }
    }
    svg.text((left.midpoint(right), bottom + 44.0), "middle", "win rate, with a tie as half a win");
    let note = format!(
        "Bars are {} cluster-robust intervals; a mark without one rests on a single cluster. \
         Read order from the rank sets, which hold together, and not from overlapping bars.",
        confidence(analysis)
    );
    let end = svg.note(bottom + 52.0 + LINE, &note);
    svg.finish(end)
}

impl Series {
    fn draw(&self, svg: &mut Svg, axis: &Axis, y: f64, model: &str, standing: &Standing) {
        let estimate = standing.estimate;
        if standing.rank.is_none() {
            return;
        }
        if !estimate.se.is_nan() {
            svg.line(&format!("line {}", self.tone), estimate.ci.map(|end| (axis.at(end), y)));
        }
        let tooltip = format!(
            "{model}, {}: {}",
            self.name,
            standings::with_interval(estimate.win_rate, estimate.ci)
        );
        svg.circle(
            (axis.at(estimate.win_rate), y),
            4.0,
            &format!("{} {}", self.mark, self.tone),
            &tooltip,
        );
    }
}
