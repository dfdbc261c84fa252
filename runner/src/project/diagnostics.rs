//! Progress and warnings, which any layer may write to standard error.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use console::StyledObject;

use super::text::{one_line, plain};

/// Prints one line of progress or advice to standard error. Pass users' text through `plain` first.
macro_rules! note {
    ($($argument:tt)*) => { $crate::project::diagnostics::write_lines([format!($($argument)*)]) };
}

/// Prints a warning to standard error. It is made plain, and so has one line.
macro_rules! warn {
    ($($argument:tt)*) => { $crate::project::diagnostics::diagnose(console::style("warning:").yellow(), &format!($($argument)*)) };
}

/// As `warn!`, for what every cell of a sweep would otherwise repeat.
macro_rules! warn_once {
    ($($argument:tt)*) => {{
        let message = format!($($argument)*);
        if $crate::project::diagnostics::is_news(&message) {
            warn!("{message}");
        }
    }};
}

/// An error that is meant to take several lines. In any other, a line break is spelled out.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub(crate) struct Lines(pub Vec<String>);

/// Writes them at once, so that no other thread's line comes between.
pub(crate) fn write_lines(lines: impl IntoIterator<Item = String>) {
    let text = String::from_iter(lines.into_iter().map(|line| one_line(&line)));
    // There is nowhere left to report that standard error failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(crate) fn diagnose(label: StyledObject<&str>, message: &str) {
    note!("{} {}", label.bold().for_stderr(), plain(message));
}

pub(crate) fn is_news(message: &str) -> bool {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_owned())
}
