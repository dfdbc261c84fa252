//! Results on standard output.
//! A closed pipe is not an error, and users' text cannot steer the terminal.

/// Prints one line of the result. Pass users' text through `plain` first.
macro_rules! say {
    () => { $crate::present::terminal::write_out("\n") };
    ($($argument:tt)*) => { $crate::present::terminal::write_out(&$crate::project::text::one_line(&format!($($argument)*))) };
}

pub(crate) mod calibration;
pub(crate) mod cliff;
pub(crate) mod difference;
pub(crate) mod effects;
pub(crate) mod examples;
mod figures;
pub(crate) mod progress;
pub(crate) mod prose;
pub(crate) mod run;
pub(crate) mod winrate;

use std::io::{self, BufWriter, Write};
use std::sync::OnceLock;

use comfy_table::ColumnConstraint::LowerBoundary;
use comfy_table::Width::Fixed;
use comfy_table::{ContentArrangement, Row, presets};
use console::{StyledObject, Term, style};
use serde::Serialize;

use crate::project::diagnostics::{Lines, diagnose, write_lines};
use crate::project::text::{one_line, plain};
use crate::record::Outcome;

/// The first failure to write to standard output, other than a closed pipe.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

pub(crate) fn write_out(text: &str) {
    let mut stdout = io::stdout().lock();
    note_loss(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()));
}

/// Prints text that was laid out in lines, from parts that were made plain.
pub(crate) fn write_block(text: &str) {
    write_out(&String::from_iter(text.split('\n').map(one_line)));
}

fn note_loss(written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        LOST_OUTPUT.get_or_init(|| error);
    }
}

pub(crate) fn lost_output() -> Option<&'static io::Error> {
    LOST_OUTPUT.get()
}

pub(crate) fn error(message: &str) {
    diagnose(style("error:").red(), message);
}

/// Prints an error with its causes. Only [`Lines`] take more than one line.
pub(crate) fn failure(failure: &anyhow::Error) {
    let mut message = format!("{failure:#}");
    let lines = failure.downcast_ref().map_or(&[][..], |Lines(lines)| lines);
    let further = lines.get(1..).unwrap_or_default();
    message.truncate(message.len() - further.iter().map(|line| line.len() + 1).sum::<usize>());
    error(&message);
    write_lines(further.iter().map(|line| plain(line)));
}

/// Prints the one JSON document of a command as it is made, since it can be far larger than its data.
pub(crate) fn json(document: &impl Serialize) -> anyhow::Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    note_loss(match serde_json::to_writer_pretty(&mut stdout, document) {
        Ok(()) => stdout.write_all(b"\n").and_then(|()| stdout.flush()),
        Err(error) if error.is_io() => Err(error.into()),
        Err(error) => return Err(error.into()),
    });
    Ok(())
}

/// Text in the colour of an outcome, for standard output.
pub(crate) fn coloured<T>(text: T, outcome: Outcome) -> StyledObject<T> {
    match outcome {
        Outcome::Met => style(text).green(),
        Outcome::NotMet => style(text).red(),
        Outcome::Error => style(text).magenta(),
    }
}

const PADDING: u16 = 2;

/// A borderless table that wraps to the terminal. Pass users' text through `plain` first.
pub(crate) struct Table(comfy_table::Table);

impl Table {
    pub(crate) fn new<T: std::fmt::Display>(header: impl IntoIterator<Item = T>) -> Self {
        let mut table = comfy_table::Table::new();
        let header = header.into_iter().map(|title| style(title).bold().to_string());
        let header = Row::from(header);
        table.load_style(presets::NOTHING).set_header(header.clone());
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, PADDING)));
        if let Some((_, width)) = Term::stdout().size_checked() {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        let mut table = Self(table);
        table.keep_words_whole(&header);
        table
    }

    pub(crate) fn row(&mut self, cells: impl Into<Row>) {
        let unbroken = |cell: &comfy_table::Cell| cell.content().replace('\n', "\\n");
        let row = Row::from(cells.into().cell_iter().map(unbroken));
        self.keep_words_whole(&row);
        self.0.add_row(row);
    }

    /// A narrow terminal wraps between words, so that no number is cut in two.
    fn keep_words_whole(&mut self, row: &Row) {
        const LONGEST_WORD: usize = 24;
        let padding = usize::from(PADDING);
        for (cell, column) in row.cell_iter().zip(self.0.column_iter_mut()) {
            let longest = cell.content().split(' ').map(console::measure_text_width).max();
            let width = (longest.unwrap_or(0).min(LONGEST_WORD) + padding) as u16;
            if !matches!(column.constraint(), Some(LowerBoundary(Fixed(wider))) if *wider >= width)
            {
                column.set_constraint(LowerBoundary(Fixed(width)));
            }
        }
    }

    pub(crate) fn print(&self) {
        write_block(&self.0.trim_fmt());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_table_wraps_between_words() {
        let mut table = Table::new(["Name", "Margin", "Note", "Verdict"]);
        table.0.set_content_arrangement(ContentArrangement::Dynamic).set_width(30);
        table.row(["intact_auc", "+0.0498251", "in a few short words", "ok"]);
        let text = table.0.trim_fmt();
        assert!(
            text.contains("intact_auc  +0.0498251")
                && text.contains("Verdict")
                && text.lines().count() > 2,
            "{text}"
        );
    }
}
