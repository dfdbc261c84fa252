//! A table of examples in memory, by columns.

use foldhash::{HashMap, HashMapExt};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::cell::Cell;
use super::slice::Slice;
use crate::project::name;

/// The column that names each example.
pub(crate) const ID: &str = "id";

/// Rows are in the order in which they were reported, and are known by their index.
#[derive(Debug)]
pub(crate) struct Table {
    rows: usize,
    /// [`ID`] comes first, and the rest in order of appearance.
    columns: Vec<Column>,
}

#[derive(Debug)]
pub(crate) struct Column {
    pub name: String,
    /// It ends at the last row that has a value.
    cells: Vec<Packed>,
    /// The text of all the cells, end to end.
    text: String,
    has_numbers: bool,
    has_values: bool,
}

#[derive(Clone, Copy, Debug)]
enum Packed {
    Null,
    Bool(bool),
    Number(f64),
    Text(u32, u32),
    Json(u32, u32),
}

impl Table {
    pub(super) fn new() -> Self {
        Self { rows: 0, columns: vec![Column::new(ID)] }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows
    }

    /// Text, or a whole number. Only the table of a run that failed may repeat one, or lack one.
    pub(crate) fn id(&self, row: usize) -> Cell<'_> {
        self.columns[0].cell(row)
    }

    /// The first row that has each id.
    pub(crate) fn rows_by_id(&self) -> HashMap<Cell<'_>, usize> {
        (0..self.rows).rev().map(|row| (self.id(row), row)).collect()
    }

    /// All of them, with [`ID`] first.
    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The error suggests the closest name.
    pub(crate) fn column(&self, name: &str) -> Result<&Column, String> {
        let names = self.columns.iter().map(|column| column.name.as_str());
        let found = self.columns.iter().find(|column| column.name == name);
        found.ok_or_else(|| format!("the examples have {}", name::unknown("column", name, names)))
    }

    /// The rows of a slice, in order. It fails if one of the slice's columns is absent.
    pub(crate) fn rows_in(&self, slice: &Slice) -> Result<Vec<usize>, String> {
        let mut rows = Vec::from_iter(0..self.rows);
        for (name, value) in slice.conditions() {
            let column = self.column(name)?;
            rows.retain(|&row| column.cell(row) == value);
        }
        Ok(rows)
    }

    /// A column that is absent is null in every row.
    pub(crate) fn is_in(&self, row: usize, slice: &Slice) -> bool {
        let cell = |name| self.column(name).map_or(Cell::Null, |column| column.cell(row));
        slice.conditions().all(|(name, value)| cell(name) == value)
    }

    /// One example, which serialises as an object with every column.
    pub(crate) fn row(&self, row: usize) -> impl Serialize {
        Row { table: self, row }
    }

    pub(super) fn add_column(&mut self, name: &str) -> usize {
        self.columns.push(Column::new(name));
        self.columns.len() - 1
    }

    pub(super) fn add_row(&mut self) {
        self.rows += 1;
    }

    /// Sets a cell of the last row, and says whether it was free.
    pub(super) fn set(&mut self, column: usize, cell: Cell) -> bool {
        let Column { cells, text, has_numbers, has_values, .. } = &mut self.columns[column];
        if cells.len() == self.rows {
            return false;
        }
        let start = text.len() as u32;
        if let Cell::Text(own) | Cell::Json(own) = cell {
            text.push_str(own);
        }
        if !matches!(cell, Cell::Null) {
            *has_values = true;
            *has_numbers |= cell.number().is_some();
        }
        cells.resize(self.rows - 1, Packed::Null);
        cells.push(match cell {
            Cell::Null => Packed::Null,
            Cell::Bool(value) => Packed::Bool(value),
            Cell::Number(number) => Packed::Number(number),
            Cell::Text(_) => Packed::Text(start, text.len() as u32),
            Cell::Json(_) => Packed::Json(start, text.len() as u32),
        });
        true
    }
}

impl Column {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            cells: Vec::new(),
            text: String::new(),
            has_numbers: false,
            has_values: false,
        }
    }

    pub(crate) fn cell(&self, row: usize) -> Cell<'_> {
        match self.cells.get(row).copied().unwrap_or(Packed::Null) {
            Packed::Null => Cell::Null,
            Packed::Bool(value) => Cell::Bool(value),
            Packed::Number(number) => Cell::Number(number),
            Packed::Text(start, end) => Cell::Text(&self.text[start as usize..end as usize]),
            Packed::Json(start, end) => Cell::Json(&self.text[start as usize..end as usize]),
        }
    }

    /// Whether it has a mean. A column of nothing but nulls has one, which is NaN.
    pub(crate) fn is_numeric(&self) -> bool {
        self.name != ID && (self.has_numbers || !self.has_values)
    }

    /// Parts `rows` by their value in this column, in order of value.
    pub(crate) fn groups(&self, rows: &[usize]) -> Vec<(Cell<'_>, Vec<usize>)> {
        self.at_most_groups(rows, usize::MAX).unwrap_or_default()
    }

    /// As [`Self::groups`], but it gives up as soon as there are more than `most`.
    pub(super) fn at_most_groups(
        &self,
        rows: &[usize],
        most: usize,
    ) -> Option<Vec<(Cell<'_>, Vec<usize>)>> {
        let mut groups = HashMap::<_, Vec<usize>>::new();
        for &row in rows {
            groups.entry(self.cell(row)).or_default().push(row);
            if groups.len() > most {
                return None;
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_unstable_by(|a, b| a.0.order(b.0));
        Some(groups)
    }

    /// For each of the table's first `rows`, a number from 0 that it shares with those of equal value.
    pub(crate) fn codes(&self, rows: usize) -> Vec<usize> {
        let mut codes = HashMap::new();
        let code = |row| {
            let next = codes.len();
            *codes.entry(self.cell(row)).or_insert(next)
        };
        (0..rows).map(code).collect()
    }
}

struct Row<'a> {
    table: &'a Table,
    row: usize,
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.table.columns.len()))?;
        for column in &self.table.columns {
            map.serialize_entry(&column.name, &column.cell(self.row))?;
        }
        map.end()
    }
}
