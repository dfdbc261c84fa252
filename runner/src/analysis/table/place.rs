//! How a message points at a row and a value of the user's file.

use std::fmt;
use std::path::Path;

use crate::project::shell;

/// Where a row is, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Line(u64),
    /// In a JSON array.
    Element(u64),
    /// In Parquet, or in a table that is one JSON object.
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(formatter, "line {line}"),
            Self::Element(element) => write!(formatter, "element {element}"),
            Self::Row(row) => write!(formatter, "row {row}"),
        }
    }
}

/// What messages call a file.
pub(crate) fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// A file's name without its folder, for titles.
pub(crate) fn short_name(name: &str) -> &str {
    Path::new(name).file_name().and_then(|file| file.to_str()).unwrap_or(name)
}

/// The start of a value from a file, made safe to show.
pub(crate) fn quote(value: &str) -> String {
    format!("{:?}", console::truncate_str(value, 60, "…"))
}

/// Whether a value from a file is short enough to be offered for typing.
pub(crate) fn is_short(value: &str) -> bool {
    value.len() <= 200
}

/// An option with a list of columns or words. Each matches without its commas.
pub(crate) fn list_flag<'n>(option: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.replace(',', "")).collect();
    flag(option, &names.join(","))
}

/// An option with a value from a file, as it can be typed into a shell.
pub(crate) fn flag(option: &str, value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.,/=".contains(c);
    let word = match !value.is_empty() && value.chars().all(is_plain) {
        true => value.into(),
        false => shell::word(value),
    };
    format!("{option}{}{word}", if value.starts_with('-') { '=' } else { ' ' })
}
