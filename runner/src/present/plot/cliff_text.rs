//! The cliff plot in characters, for the terminal.

use super::axis::Axis;
use crate::analysis::cliff::Cliff;

/// The rows that lie between a share of 0 and one of 1.
const SHARE_ROWS: usize = 8;

/// A panel: a label and a row of cells for each line.
struct Panel(Vec<(String, Vec<char>)>);

impl Panel {
    fn new(rows: usize, columns: usize) -> Self {
        Self(vec![(String::new(), vec![' '; columns]); rows])
    }

    fn put(&mut self, column: f64, row: f64, mark: char) {
        self.0[row.round() as usize].1[column.round() as usize] = mark;
    }

    /// Dots along the straight lines between points.
    fn join(&mut self, points: &[(f64, f64)]) {
        for pair in points.windows(2) {
            let [(x0, y0), (x1, y1)] = [pair[0], pair[1]];
            for column in x0.round() as usize + 1..x1.round() as usize {
                self.put(column as f64, y0 + (y1 - y0) * (column as f64 - x0) / (x1 - x0), '·');
            }
        }
    }

    fn lines(&self, gutter: usize) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(label, cells)| {
            let tick = if label.is_empty() { '│' } else { '┤' };
            format!("{label:>gutter$} {tick}{}", String::from_iter(cells).trim_end())
        })
    }
}

/// The lines of the plot, within `width` columns unless that is very narrow.
pub(crate) fn lines(cliff: &Cliff, width: usize) -> Vec<String> {
    let (scales, scores) = (cliff.curve.scales(), cliff.curve.scores());
    // A whole number of rows between ticks, so that each label is level with its value.
    let intervals = Axis::covering(cliff.plotted_values(), [0.0, 1.0]).ticks.len() - 1;
    let last_row = intervals * (12 / intervals).max(1);
    let y = Axis::covering(cliff.plotted_values(), [last_row as f64, 0.0]);
    let gutter = y.labels().map(|(_, text)| text.len()).fold("pass".len(), usize::max);
    let columns = width.saturating_sub(gutter + 2).clamp(16, 66);
    let x = Axis::through(scales, [2.0, columns as f64 - 4.0]);

    let mut raw = Panel::new(last_row + 1, columns);
    for (row, label) in y.labels() {
        raw.0[row.round() as usize].0 = label;
    }
    for edge in cliff.cutoffs.iter().flat_map(|applied| applied.cutoff.thresholds()) {
        raw.0[y.at(edge).round() as usize].1.fill('╌');
    }
    let whole = cliff.whole_answer.as_ref().map(|whole| (&whole.rates[..], '○'));
    for (values, mark) in whole.into_iter().chain([(scores, '●')]) {
        let points: Vec<_> =
            scales.iter().zip(values).map(|(&scale, &value)| (x.at(scale), y.at(value))).collect();
        if cliff.continuous {
            raw.join(&points);
        }
        for rung in cliff.rungs() {
            for row in y.at(rung.max).round() as usize..=y.at(rung.min).round() as usize {
                raw.put(x.at(rung.scale), row as f64, '┃');
            }
        }
        points.iter().for_each(|&(column, row)| raw.put(column, row, mark));
    }

    let wrap = |text: &str| -> Vec<String> {
        textwrap::wrap(text, width).into_iter().map(String::from).collect()
    };
    let mut caption = cliff.score_caption();
    if let Some(whole) = &cliff.whole_answer {
        caption += &format!(" ●, and whole answer of {} tokens ○", whole.length);
    }
    let mut lines = wrap(&caption);
    lines.extend(raw.lines(gutter));
    for applied in &cliff.cutoffs {
        if let Some(shares) = &applied.share_passing {
            let mut panel = Panel::new(SHARE_ROWS + 1, columns);
            for (row, label) in [(0, "1"), (SHARE_ROWS / 2, "0.5"), (SHARE_ROWS, "0")] {
                panel.0[row].0 = label.into();
            }
            let point =
                |(&scale, share): (&f64, &f64)| (x.at(scale), (1.0 - share) * SHARE_ROWS as f64);
            let points: Vec<_> = scales.iter().zip(shares).map(point).collect();
            panel.join(&points);
            points.iter().for_each(|&(column, row)| panel.put(column, row, '◆'));
            lines.extend(wrap(&cliff.share_caption(applied)));
            lines.extend(panel.lines(gutter));
        }
        let mut flags = Panel::new(2, columns);
        (flags.0[0].0, flags.0[1].0) = ("pass".into(), "fail".into());
        for (&scale, &flag) in scales.iter().zip(&applied.flags.thresholded_scores) {
            flags.put(x.at(scale), f64::from(1 - flag), '■');
        }
        lines.extend(wrap(&cliff.flag_caption(applied)));
        lines.extend(flags.lines(gutter));
    }

    let (mut rule, mut labels) = (vec!['─'; columns], String::new());
    for (column, label) in x.labels_that_fit(1.0) {
        let column = column.round() as usize;
        rule[column] = '┬';
        let start = (gutter + 2 + column).saturating_sub(label.len() / 2).max(labels.len() + 1);
        labels = format!("{labels:start$}{label}");
    }
    lines.push(format!("{:gutter$} └{}", "", String::from_iter(rule)));
    lines.push(labels);
    lines.push(
        format!("{:^1$}", cliff.scale_caption(x.is_log), columns + 2 * (gutter + 2))
            .trim_end()
            .to_owned(),
    );
    lines
}
