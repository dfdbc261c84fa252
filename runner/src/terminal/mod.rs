//! Everything that is printed goes through here: results to standard output, the rest to standard
//! error. A closed pipe is not an error, and users' text cannot steer the terminal.

/// Prints a line of the result. Pass users' text through [`plain`] first.
macro_rules! say {
    () => { $crate::terminal::write_out("\n") };
    ($($argument:tt)*) => { $crate::terminal::write_out(&(format!($($argument)*) + "\n")) };
}

/// Prints a line of progress or advice to standard error. Pass users' text through [`plain`] first.
macro_rules! note {
    ($($argument:tt)*) => { $crate::terminal::write_err(&(format!($($argument)*) + "\n")) };
}

/// Prints a warning to standard error. It is made plain.
macro_rules! warn {
    ($($argument:tt)*) => { $crate::terminal::diagnose(console::style("warning:").yellow(), &format!($($argument)*)) };
}

pub(crate) mod cliff;
pub(crate) mod difference;
mod figures;
pub(crate) mod progress;
pub(crate) mod prose;
pub(crate) mod run;
pub(crate) mod winrate;

use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use comfy_table::ColumnConstraint::LowerBoundary;
use comfy_table::Width::Fixed;
use comfy_table::{ContentArrangement, Row, presets};
use console::{StyledObject, Term, style};
use serde::{Serialize, Serializer};

use crate::record::{Number, Outcome};

/// The first failure to write to standard output, other than a closed pipe.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

pub(crate) fn write_out(text: &str) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        LOST_OUTPUT.get_or_init(|| error);
    }
}

pub(crate) fn lost_output() -> Option<&'static io::Error> {
    LOST_OUTPUT.get()
}

pub(crate) fn write_err(text: &str) {
    // There is nowhere left to report that standard error failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(crate) fn diagnose(label: StyledObject<&str>, message: &str) {
    note!("{} {}", label.bold().for_stderr(), plain_lines(message));
}

pub(crate) fn error(message: &str) {
    diagnose(style("error:").red(), message);
}

/// Prints the one JSON document of a command.
pub(crate) fn json(document: &impl Serialize) -> anyhow::Result<()> {
    say!("{}", serde_json::to_string_pretty(document)?);
    Ok(())
}

/// Text on one line, with control characters spelled out.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => plain.push_str("    "),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                plain.extend(character.escape_unicode())
            }
            _ if character.is_control() => plain.extend(character.escape_default()),
            _ => plain.push(character),
        }
    }
    plain
}

/// As [`plain`], but keeping line breaks.
pub(crate) fn plain_lines(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

/// A path as short as the working directory allows.
pub(crate) fn path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let short = path.strip_prefix(here).ok().filter(|short| !short.as_os_str().is_empty());
    short.unwrap_or(path).display().to_string()
}

pub(crate) fn serialize_path<S: Serializer>(
    value: &Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path(value))
}

/// The name that this binary was started under, for commands that the user can copy.
pub(crate) fn program() -> String {
    let started = std::env::args_os().next().unwrap_or_default();
    Path::new(&started)
        .file_name()
        .map_or("proof-runner".into(), |name| name.to_string_lossy().into_owned())
}

/// The first few of a list, and how many more there are.
pub(crate) fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 4;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// A count with a noun that takes a plain `s`.
pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number to about six significant digits.
pub(crate) fn number(value: f64) -> String {
    let size = value.abs();
    if !value.is_finite() {
        Number(value).to_string()
    } else if value.fract() == 0.0 && size < 1e15 {
        format!("{value}")
    } else if (1e-4..1e9).contains(&size) {
        let decimals = (5.0 - size.log10().floor()).max(1.0) as usize;
        let text = format!("{value:.decimals$}");
        let digits = text.trim_end_matches('0');
        // A rounded value keeps its zeros, so that it is not taken for an exact one.
        if digits.parse::<f64>().is_ok_and(|short| (short - value).abs() < size * 1e-13) {
            digits.trim_end_matches('.').to_owned()
        } else {
            text
        }
    } else {
        format!("{value:.3e}")
    }
}

/// As [`number`], always with a sign.
pub(crate) fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value))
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

/// A borderless table that wraps to the terminal. Pass users' text through [`plain`] first.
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
        let row = cells.into();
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
        say!("{}", self.0.trim_fmt());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_number_does_not_pass_for_an_exact_one() {
        let cases = [
            (0.55 - 0.5074, "0.0426"),
            (0.99999999, "1.000000"),
            (275_042.0, "275042"),
            (-1.5e-7, "-1.500e-7"),
            (f64::NAN, "nan"),
        ];
        for (value, shown) in cases {
            assert_eq!(number(value), shown);
        }
    }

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
