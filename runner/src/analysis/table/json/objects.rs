//! Fills a row from each JSON object. The first names the columns, except the sparse ones.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use super::{Json, outline};
use crate::analysis::table::survey::SURVEYED_ROWS;
use crate::analysis::table::{
    Column, NOT_UTF8, Need, Place, ROW_BYTES, ROW_TOO_LONG, Row, Visit, quote,
};

pub(super) struct Objects<'r, 'c> {
    pub row: &'r mut Row<'c>,
    visit: Visit<'r>,
    count: usize,
    first: Option<Place>,
    /// Some column may yet turn up under a key that has not been seen.
    is_searching: bool,
    /// The file will be refused, and is read on only to say what it does hold.
    lacks_a_column: bool,
    filled: Vec<bool>,
}

impl<'r, 'c> Objects<'r, 'c> {
    pub(super) fn new(row: &'r mut Row<'c>, visit: Visit<'r>) -> Self {
        let filled = vec![false; row.columns.len()];
        Self {
            row,
            visit,
            count: 0,
            first: None,
            is_searching: true,
            lacks_a_column: false,
            filled,
        }
    }

    /// Takes the object at the row's place. `explain` puts a syntax error into words.
    pub(super) fn accept(
        &mut self,
        object: &Json,
        explain: impl Fn(serde_json::Error) -> anyhow::Error,
    ) -> Result<()> {
        let text = &*object.text;
        ensure!((text.len() as u64) < ROW_BYTES, ROW_TOO_LONG);
        self.count += 1;
        if self.is_searching {
            serde_json::from_str::<IgnoredAny>(text).map_err(&explain)?;
            ensure!(text.trim_ascii_start().starts_with('{'), "{} is not an object", quote(text));
            self.search(text)?;
        }
        if self.lacks_a_column {
            return if self.count < SURVEYED_ROWS { Ok(()) } else { self.finish() };
        }
        let mut parser = serde_json::Deserializer::from_str(text);
        self.filled.fill(false);
        let fields = Fields { row: self.row, filled: &mut self.filled };
        parser.deserialize_map(fields).and_then(|()| parser.end()).map_err(explain)?;
        self.check_keys()?;
        let is_damaged = |value: &String| value.contains(char::REPLACEMENT_CHARACTER);
        ensure!(!(object.is_damaged && self.row.values.iter().any(is_damaged)), NOT_UTF8);
        (self.visit)(self.row)
    }

    /// Refuses a file in which a needed column never turned up.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.row.place = self.first.filter(|_| self.lacks_a_column);
        if let Some(later) =
            self.row.lacking().find_map(|lacked| self.row.survey.find(&[&lacked.name]))
        {
            bail!(missing(&later.name));
        }
        if self.count == 0 { Ok(()) } else { self.row.check_columns() }
    }

    fn search(&mut self, object: &str) -> Result<()> {
        let (row, is_first) = (&mut *self.row, self.count == 1);
        let mut new_keys = Vec::new();
        for (key, value) in outline::members(object) {
            let key = outline::text(key);
            if row.survey.note(&key, &outline::text(value)) {
                new_keys.push(key.into_owned());
            }
        }
        if !new_keys.is_empty() {
            row.locate(&new_keys, |column| is_first || column.is_sparse)?;
        }
        if is_first {
            self.first = row.place;
            self.lacks_a_column = row.lacking().any(|column| !column.is_sparse);
        }
        let is_sought = |column: &Column| match column.need {
            Need::Incidental => false,
            Need::Unless(other) => row.headings[other].is_none(),
            Need::Always | Need::Never => true,
        };
        let mut columns = row.columns.iter().zip(&row.headings);
        self.is_searching = self.lacks_a_column
            || columns
                .any(|(column, found)| column.is_sparse && found.is_none() && is_sought(column));
        Ok(())
    }

    fn check_keys(&mut self) -> Result<()> {
        let row = &mut *self.row;
        for (at, column) in row.columns.iter().enumerate() {
            match (&row.headings[at], self.filled[at]) {
                (_, false) if column.is_sparse => row.values[at].clear(),
                (None, true) if column.is_sparse => row.headings[at] = Some(column.name.clone()),
                (Some(key), false) => bail!(missing(key)),
                (None, true) => bail!(
                    "the key {:?} is here, but not in the first row; give it in all or none",
                    column.name
                ),
                _ => {}
            }
        }
        Ok(())
    }
}

fn missing(key: &str) -> String {
    format!("the key {key:?} is missing; write null for no value")
}

/// Fills a row from an object, and skips its other values without building them.
struct Fields<'r, 'c> {
    row: &'r mut Row<'c>,
    filled: &'r mut [bool],
}

/// As bytes, which need not be valid text.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, [u8]>);

impl<'de> Visitor<'de> for Fields<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let Self { row, filled } = self;
        while let Some(Key(key)) = object.next_key()? {
            let mut text = None;
            for (column, filled) in filled.iter_mut().enumerate() {
                if *row.heading(column).unwrap_or(&row.columns[column].name).as_bytes() == *key {
                    let value = match text.take() {
                        Some(value) => value,
                        None => as_text(object.next_value()?),
                    };
                    row.set(column, text.insert(value));
                    *filled = true;
                }
            }
            if text.is_none() {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

fn as_text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}
