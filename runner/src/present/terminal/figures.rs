//! A table of figures. Wrapping would cut a number in two, so one that is too wide is printed in
//! parts, each of which repeats the columns that name the rows.

use std::ops::Range;

use super::{Table, prose};
use crate::project::text::plain;

/// The width of a part when there is no terminal to fit.
const PIPE_WIDTH: usize = 120;
/// The space after each column.
const GAP: usize = 2;

pub(super) struct Figures {
    /// How many columns name the row.
    keys: usize,
    /// The header, and then each row.
    rows: Vec<Vec<String>>,
}

impl Figures {
    pub(super) fn new(keys: usize, header: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut figures = Self { keys, rows: Vec::new() };
        figures.row(header);
        figures
    }

    /// The cells are made plain.
    pub(super) fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| plain(cell.as_ref())).collect());
    }

    pub(super) fn print(&self) {
        for part in self.parts(prose::width().unwrap_or(PIPE_WIDTH)) {
            if part.start > self.keys {
                say!();
            }
            let cells = |row: &[String]| [&row[..self.keys], &row[part.clone()]].concat();
            let mut table = Table::new(cells(&self.rows[0]));
            self.rows[1..].iter().for_each(|row| table.row(cells(row)));
            table.print();
        }
    }

    /// The columns of each part, other than the keys. A part has at least one.
    fn parts(&self, width: usize) -> Vec<Range<usize>> {
        let width_of = |column: usize| {
            let cells = self.rows.iter().map(|row| console::measure_text_width(&row[column]));
            cells.max().unwrap_or(0) + GAP
        };
        let room = width.saturating_sub((0..self.keys).map(width_of).sum());
        let (mut parts, mut used): (Vec<Range<usize>>, _) = (Vec::new(), 0);
        for column in self.keys..self.rows[0].len() {
            used += width_of(column);
            match parts.last_mut() {
                Some(part) if used <= room => part.end += 1,
                _ => {
                    parts.push(column..column + 1);
                    used = width_of(column);
                }
            }
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_is_in_one_part_however_narrow_the_terminal() {
        let mut figures = Figures::new(1, ["Model", "a", "b", "c"]);
        figures.row(["A", "0.125", "0.250", "0.500"]);
        assert_eq!(figures.parts(28).len(), 1);
        assert_eq!(figures.parts(27), [1..3, 3..4]);
        assert_eq!(figures.parts(0), [1..2, 2..3, 3..4]);
    }
}
