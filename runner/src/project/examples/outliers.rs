//! Finds the slices that a mean hides: those of any column that score far from the whole table.

use serde::{Deserialize, Serialize};

use super::breakdown::Part;
use super::cell::Cell;
use super::estimate::Estimate;
use super::slice::Slice;
use super::table::{Column, ID, Table};

/// A column with more values than this names examples, and not kinds of example.
const MOST_VALUES: usize = 200;
/// A longer value is a text to read, and no name to report a slice by.
const LONGEST_VALUE: usize = 256;
/// The lowest and the highest so many slices of each column are kept.
const KEPT: usize = 3;
/// The chance that any slice stands out, on one side, in a table where none differs.
const FALSE_ALARM: f64 = 0.05;

/// The slices in which the mean of one column is surely not that of the whole table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outliers {
    pub column: String,
    /// To take each slice's limits at. It allows for how many slices were tried.
    pub confidence: f64,
    pub slices: Vec<Part>,
}

impl Outliers {
    pub(crate) fn of(table: &Table, column: &str, overall: f64) -> Self {
        let rows = Vec::from_iter(0..table.len());
        let others = table.columns().iter().filter(|it| it.name != ID && it.name != column);
        let slices_by = |other| slices(other, table.scores(column).ok()?, &rows);
        let by_column = Vec::from_iter(others.filter_map(slices_by));
        let tried = by_column.iter().map(Vec::len).sum::<usize>();
        let confidence = 1.0 - FALSE_ALARM / tried.max(1) as f64;
        let mut slices = Vec::new();
        for mut parts in by_column {
            parts.sort_by(|a, b| a.estimate.mean.0.total_cmp(&b.estimate.mean.0));
            let low = parts.iter().filter(|it| it.estimate.limits(confidence)[1] < overall);
            let high = parts.iter().rev().filter(|it| it.estimate.limits(confidence)[0] > overall);
            slices.extend(low.take(KEPT).chain(high.take(KEPT)).cloned());
        }
        Self { column: column.to_owned(), confidence, slices }
    }
}

/// `None` for a column that does not sort examples into kinds.
fn slices(column: &Column, scores: &Column, rows: &[usize]) -> Option<Vec<Part>> {
    let groups = column.at_most_groups(rows, MOST_VALUES.min(rows.len() / 2))?;
    let is_fraction = |cell: &Cell| matches!(cell, Cell::Number(it) if it.fract() != 0.0);
    let fixes_score =
        |rows: &[usize]| rows.iter().all(|&row| scores.cell(row) == scores.cell(rows[0]));
    // Fractions, and numbers from which the score follows, are other scores of the same answers.
    let is_score = groups.iter().any(|(value, _)| is_fraction(value))
        || column.is_numeric() && groups.iter().all(|(_, rows)| fixes_score(rows));
    let estimate = |(value, rows): (Cell, Vec<usize>)| {
        let values = Vec::from_iter(rows.iter().filter_map(|&row| scores.cell(row).number()));
        let slice = Slice::default().and(&column.name, value);
        (!values.is_empty() && value.text_len() <= LONGEST_VALUE)
            .then(|| Part { slice, estimate: Estimate::of(&values, None) })
    };
    (groups.len() > 1 && !is_score).then(|| groups.into_iter().filter_map(estimate).collect())
}
