//! How a message points at a row and a value of the user's file.

use std::fmt;

/// Where a row is, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Line(u64),
    /// In a JSON array.
    Element(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(formatter, "line {line}"),
            Self::Element(element) => write!(formatter, "element {element}"),
        }
    }
}

/// The start of a value from a file, made safe to show.
pub(crate) fn quote(value: &str) -> String {
    format!("{:?}", console::truncate_str(value, 60, "…"))
}
