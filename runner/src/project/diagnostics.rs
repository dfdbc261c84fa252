//! Progress and warnings, which any layer may write to standard error.

use std::io::{self, Write};

use console::StyledObject;

use super::text::plain_lines;

/// Prints a line of progress or advice to standard error. Pass users' text through `plain` first.
macro_rules! note {
    ($($argument:tt)*) => { $crate::project::diagnostics::write_err(&(format!($($argument)*) + "\n")) };
}

/// Prints a warning to standard error. It is made plain.
macro_rules! warn {
    ($($argument:tt)*) => { $crate::project::diagnostics::diagnose(console::style("warning:").yellow(), &format!($($argument)*)) };
}

pub(crate) fn write_err(text: &str) {
    // There is nowhere left to report that standard error failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(crate) fn diagnose(label: StyledObject<&str>, message: &str) {
    note!("{} {}", label.bold().for_stderr(), plain_lines(message));
}
