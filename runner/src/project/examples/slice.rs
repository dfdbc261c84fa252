//! A part of a table, named by the values that its examples share.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cell::Cell;

/// The examples that have each of these values in its column. An empty slice is the whole table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Slice(BTreeMap<String, Value>);

impl Slice {
    /// Narrows it to the examples that have `value` in `column`.
    pub(crate) fn and(mut self, column: &str, value: Cell) -> Self {
        self.0.insert(column.to_owned(), value.label());
        self
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn conditions(&self) -> impl Iterator<Item = (&str, Cell<'_>)> {
        self.0.iter().map(|(column, value)| (column.as_str(), Cell::of(value)))
    }

    pub(crate) fn get(&self, column: &str) -> Option<Cell<'_>> {
        self.0.get(column).map(Cell::of)
    }

    /// A measurement with this slice after it, such as `correct [template=negation]`. A long value is cut.
    pub(crate) fn qualify(&self, measurement: &str) -> String {
        let each = self.conditions().map(|(column, value)| format!("{column}={value:.80}"));
        match self.is_whole() {
            true => measurement.to_owned(),
            false => format!("{measurement} [{}]", Vec::from_iter(each).join(", ")),
        }
    }
}

/// Such as `lang=en, template=negation`, which is how `examples --where` spells each condition.
impl fmt::Display for Slice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let each = self.conditions().map(|(column, value)| format!("{column}={value}"));
        formatter.pad(&Vec::from_iter(each).join(", "))
    }
}
