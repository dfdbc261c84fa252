//! Sentences, wrapped at words in a terminal and left on one line in a pipe.

use console::{Term, style};

use super::write_block;
use crate::project::text::plain;

/// The terminal's width, if standard output is one.
pub(crate) fn width() -> Option<usize> {
    Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Prints a paragraph. It is made plain.
pub(crate) fn paragraph(text: &str) {
    write_block(&wrapped(&plain(text)));
}

/// Prints a warning that belongs to the result, and so goes to standard output. It is made plain.
pub(crate) fn caution(text: &str) {
    write_block(&wrapped(&format!("{} {}", style("Warning:").yellow().bold(), plain(text))));
}

/// Prints a heading after an empty line. It is made plain.
pub(crate) fn heading(text: &str) {
    write_block(&format!("\n{}", style(wrapped(&plain(text))).bold()));
}

fn wrapped(text: &str) -> String {
    width().map_or_else(|| text.to_owned(), |width| textwrap::fill(text, width.min(100)))
}
