//! Reads a table from JSON Lines. It reads on past a fault, because any row may hold a miss.

use std::borrow::Cow;
use std::fmt;

use foldhash::{HashMap, HashMapExt};

use super::cell::Cell;
use super::line::{Entry, mask_entries, parse, to_line};
use super::table::{ID, Table};
use crate::project::limits;
use crate::project::number::null_non_finite;

/// What a run reported.
pub(crate) struct Reported {
    pub table: Table,
    /// The rows as they are kept: strict JSON, from which [`Table::read`] gives the same table.
    pub text: String,
    /// The first thing that is wrong with them.
    pub fault: Option<String>,
}

impl Reported {
    /// `mask` takes what must not be stored out of each name and each piece of text.
    pub(crate) fn read(text: &str, mask: impl Fn(&str) -> Cow<str>) -> Self {
        let (mut reader, mut kept) = (Reader::new(), String::with_capacity(text.len() + 1));
        let mut lines = Vec::new();
        reader.read(text, |number, line, entries| {
            lines.push(number);
            // One look at the whole line clears most rows, but an escape may hide something from it.
            let is_suspect = line.contains('\\') || matches!(mask(line), Cow::Owned(_));
            let masked = (is_suspect && mask_entries(entries, &mask)).then(|| to_line(entries));
            kept.extend([masked.as_deref().unwrap_or(line), "\n"]);
        });
        let Reader { table, fault, .. } = reader;
        Self { fault: fault.or_else(|| bad_id(&table, &lines)), table, text: kept }
    }
}

impl Table {
    /// From the text that a record keeps, whose faults were reported when it was made.
    pub(crate) fn read(text: &str) -> Self {
        let mut reader = Reader::new();
        reader.read(text, |_, _, _| {});
        reader.table
    }
}

/// `lines` has the line that each row was on.
fn bad_id(table: &Table, lines: &[usize]) -> Option<String> {
    let mut seen = HashMap::with_capacity(table.len());
    lines.iter().enumerate().find_map(|(row, &line)| match table.id(row) {
        Cell::Null | Cell::Text("") => {
            Some(format!("row {line} has no `{ID}`; give each example a name or a number"))
        }
        id if !is_id(id) => {
            Some(format!("the `{ID}` of row {line} is {id:.40}; use text or a whole number"))
        }
        id => seen.insert(id, line).map(|first| {
            format!("rows {first} and {line} both have the `{ID}` `{id:.80}`; give each its own")
        }),
    })
}

fn is_id(cell: Cell) -> bool {
    match cell {
        Cell::Text(_) => true,
        Cell::Number(number) => number.fract() == 0.0,
        Cell::Json(_) => cell.number().is_some(),
        Cell::Null | Cell::Bool(_) => false,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Text,
    Nested,
}

struct Reader {
    table: Table,
    /// The kind of each column's first value, and the line that it was on.
    kinds: Vec<Option<(Kind, usize)>>,
    fault: Option<String>,
}

impl Reader {
    fn new() -> Self {
        Self { table: Table::new(), kinds: vec![None], fault: None }
    }

    fn fail(&mut self, why: impl FnOnce() -> String) {
        self.fault.get_or_insert_with(why);
    }

    /// Gives `keep` the number, the strict text and the entries of each line that is to be a row.
    fn read(&mut self, text: &str, mut keep: impl FnMut(usize, &str, &mut [Entry])) {
        let mut entries = Vec::new();
        let lines = (1..).zip(text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty()) {
            if self.table.len() == limits::EXAMPLES {
                let most = limits::EXAMPLES;
                return self.fail(|| format!("row {number} is past the limit of {most} examples"));
            }
            if parse(line, &mut entries).is_ok() {
                keep(number, line, &mut entries);
                self.add(number, &entries);
                continue;
            }
            let (strict, mut entries) = (null_non_finite(line), Vec::new());
            match parse(&strict, &mut entries) {
                Ok(()) => {
                    keep(number, &strict, &mut entries);
                    self.add(number, &entries);
                }
                Err(error) => self.fail(|| {
                    let why = error.to_string().replace(" at line 1 column ", " at character ");
                    format!("row {number} is not one JSON object on one line: {why}")
                }),
            }
        }
    }

    fn add(&mut self, line: usize, entries: &[Entry]) {
        self.table.add_row();
        let mut next = 0;
        for (name, value) in entries {
            let Some(column) = self.column(name, next, line) else { continue };
            next = column + 1;
            let cell = value.cell();
            if !self.table.set(column, cell) {
                self.fail(|| format!("row {line} gives the column `{name:.80}` twice"));
            }
            let Some(kind) = Kind::of(cell) else { continue };
            let (first, first_line) = *self.kinds[column].get_or_insert((kind, line));
            if first != kind {
                self.fail(|| {
                    format!(
                        "the column `{name:.80}` has {first} in row {first_line}, and {kind} in \
                         row {line} (`{cell:.40}`); keep it to one type, with null for no value"
                    )
                });
            }
        }
    }

    /// Rows mostly have their columns in one order, so `likely` is tried first.
    fn column(&mut self, name: &str, likely: usize, line: usize) -> Option<usize> {
        let columns = self.table.columns();
        if columns.get(likely).is_some_and(|column| column.name == name) {
            return Some(likely);
        }
        if let Some(known) = columns.iter().position(|column| column.name == name) {
            return Some(known);
        }
        let (most, longest) = (limits::EXAMPLE_COLUMNS, limits::MEASUREMENT_NAME_BYTES);
        let limit = match (columns.len() == most, name.len() > longest) {
            (true, _) => format!("{most} columns"),
            (_, true) => format!("{longest} bytes for a name"),
            _ => {
                self.kinds.push(None);
                return Some(self.table.add_column(name));
            }
        };
        self.fail(|| format!("the column `{name:.40}` in row {line} is past the limit of {limit}"));
        None
    }
}

impl Kind {
    fn of(cell: Cell) -> Option<Self> {
        match cell {
            Cell::Null => None,
            Cell::Text(_) => Some(Self::Text),
            _ if cell.number().is_some() => Some(Self::Number),
            _ => Some(Self::Nested),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Number => "a number or a truth value",
            Self::Text => "text",
            Self::Nested => "a list or an object",
        })
    }
}
