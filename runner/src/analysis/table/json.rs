//! JSON objects as rows: one on each line, or all in one array. The first names the columns.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{NOT_UTF8, Peeked, Place, ROW_BYTES, ROW_TOO_LONG, Row};
use crate::project::number::quote_non_finite;

pub(super) fn read_lines(
    text: Peeked,
    row: &mut Row,
    visit: &mut impl FnMut(&mut Row) -> Result<()>,
) -> Result<()> {
    let mut reader = BufReader::new(text);
    let (mut bytes, mut filled) = (Vec::new(), Vec::new());
    for number in 1.. {
        bytes.clear();
        row.place = Some(Place::Line(number));
        match reader.by_ref().take(ROW_BYTES).read_until(b'\n', &mut bytes)? {
            0 => break,
            length => ensure!((length as u64) < ROW_BYTES, ROW_TOO_LONG),
        }
        let line = str::from_utf8(&bytes).ok().context(NOT_UTF8)?.trim_end();
        if line.is_empty() {
            continue;
        }
        // Rewriting a line costs as much as parsing it, so only those that may need it are rewritten.
        let line: Cow<str> = match line.contains("NaN") || line.contains("Infinity") {
            true => quote_non_finite(line).into(),
            false => line.into(),
        };
        if row.headings.is_empty() {
            locate(&serde_json::from_str(&line).map_err(within_line)?, row)?;
        }
        let mut parser = serde_json::Deserializer::from_str(&line);
        let fields = Fields { row, filled: &mut filled };
        parser
            .deserialize_map(fields)
            .and_then(|checked| parser.end().map(|()| checked))
            .map_err(within_line)??;
        visit(row)?;
    }
    Ok(())
}

/// The parser saw only one line, so its own line number would mislead.
fn within_line(error: serde_json::Error) -> anyhow::Error {
    let message = error.to_string().replace("at line 1 column", "at column");
    anyhow!("{message}; JSON Lines holds one whole object on each line")
}

pub(super) fn read_array(
    text: Peeked,
    row: &mut Row,
    visit: &mut impl FnMut(&mut Row) -> Result<()>,
) -> Result<()> {
    let (mut count, mut filled, mut failure) = (0, Vec::new(), None);
    let mut take = |object: Map<String, Value>| {
        count += 1;
        row.place = Some(Place::Element(count));
        if row.headings.is_empty() {
            locate(&object, row)?;
        }
        object.deserialize_map(Fields { row, filled: &mut filled })??;
        visit(row)
    };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text));
    let elements = Elements(|object| take(object).map_err(|error| failure = Some(error)).is_ok());
    let parsed = parser.deserialize_seq(elements).and_then(|()| parser.end());
    failure.map_or(Ok(()), Err)?;
    // A syntax error gives its own place.
    row.place = None;
    Ok(parsed?)
}

fn locate(first: &Map<String, Value>, row: &mut Row) -> Result<()> {
    row.locate(&first.keys().cloned().collect::<Vec<_>>()).map(drop)
}

/// Hands over the objects of an array one by one, for as long as they are welcome.
struct Elements<F>(F);

impl<'de, F: FnMut(Map<String, Value>) -> bool> Visitor<'de> for Elements<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut array: A) -> Result<(), A::Error> {
        while let Some(object) = array.next_element()? {
            if !self.0(object) {
                return Err(A::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

/// Fills a row from an object, and skips its other values without building them.
struct Fields<'r, 'c> {
    row: &'r mut Row<'c>,
    filled: &'r mut Vec<bool>,
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Fields<'_, '_> {
    /// Whether the object has the same columns as the first.
    type Value = Result<()>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Result<()>, A::Error> {
        let Self { row, filled } = self;
        filled.clear();
        filled.resize(row.columns.len(), false);
        while let Some(Key(key)) = object.next_key()? {
            let mut text = None;
            for (column, filled) in filled.iter_mut().enumerate() {
                if *row.headings[column].as_ref().unwrap_or(&row.columns[column].name) == key {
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
        Ok(check_keys(row, filled))
    }
}

fn as_text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn check_keys(row: &Row, filled: &[bool]) -> Result<()> {
    for ((heading, column), filled) in row.headings.iter().zip(row.columns).zip(filled) {
        match (heading, filled) {
            (Some(key), false) => bail!("the key {key:?} is missing; write null for no value"),
            (None, true) => bail!(
                "the key {:?} is here, but not in the first row; give it in all or none",
                column.name
            ),
            _ => {}
        }
    }
    Ok(())
}
