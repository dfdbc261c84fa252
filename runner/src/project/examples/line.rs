//! One line of JSON as the entries of a row, with as little copied as can be.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::cell::Cell;

/// A column's name and its value, which borrow from the line unless it has escapes.
pub(super) type Entry<'a> = (Cow<'a, str>, Parsed<'a>);

pub(super) enum Parsed<'a> {
    Borrowed(Cell<'a>),
    Text(String),
    Json(String),
}

impl Parsed<'_> {
    pub(super) fn cell(&self) -> Cell<'_> {
        match self {
            Self::Borrowed(cell) => *cell,
            Self::Text(text) => Cell::Text(text),
            Self::Json(json) => Cell::Json(json),
        }
    }

    fn whole(number: impl ToString, size: u64, float: f64) -> Self {
        match Cell::is_exact(size) {
            true => Self::Borrowed(Cell::Number(float)),
            // Hashes are often ids or clusters, and two of them may round to one float.
            false => Self::Json(number.to_string()),
        }
    }
}

pub(super) fn parse<'a>(line: &'a str, entries: &mut Vec<Entry<'a>>) -> serde_json::Result<()> {
    entries.clear();
    let mut reader = serde_json::Deserializer::from_str(line);
    Entries(entries).deserialize(&mut reader)?;
    reader.end()
}

/// Says whether anything was changed.
pub(super) fn mask_entries(entries: &mut [Entry], mask: impl Fn(&str) -> Cow<str>) -> bool {
    let masked = |text: &str| match mask(text) {
        Cow::Borrowed(_) => None,
        Cow::Owned(masked) => Some(masked),
    };
    let mut changed = false;
    for (name, value) in entries {
        let new_value = match value.cell() {
            Cell::Text(text) => masked(text).map(Parsed::Text),
            Cell::Json(json) => masked(json).map(Parsed::Json),
            _ => None,
        };
        if let Some(new) = new_value {
            (*value, changed) = (new, true);
        }
        if let Some(new) = masked(name) {
            (*name, changed) = (new.into(), true);
        }
    }
    changed
}

pub(super) fn to_line(entries: &[Entry]) -> String {
    let entry =
        |(name, value): &Entry| format!("{}:{}", Value::from(&**name), value.cell().to_value());
    format!("{{{}}}", Vec::from_iter(entries.iter().map(entry)).join(","))
}

struct Entries<'e, 'a>(&'e mut Vec<Entry<'a>>);

impl<'a> DeserializeSeed<'a> for Entries<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Entries<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(r#"an object such as {"id": "a", "correct": true}"#)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut access: A) -> Result<(), A::Error> {
        #[derive(serde::Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
        while let Some((Name(name), value)) = access.next_entry()? {
            self.0.push((name, value));
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for Parsed<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'a> Visitor<'a> for ValueVisitor {
    type Value = Parsed<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Parsed<'a>, E> {
        Ok(Parsed::Borrowed(Cell::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Parsed<'a>, E> {
        Ok(Parsed::Borrowed(Cell::Bool(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Parsed<'a>, E> {
        Ok(Parsed::whole(value, value.unsigned_abs(), value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Parsed<'a>, E> {
        Ok(Parsed::whole(value, value, value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Parsed<'a>, E> {
        Ok(Parsed::Borrowed(Cell::Number(value)))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Parsed<'a>, E> {
        Ok(Parsed::Borrowed(Cell::Text(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Parsed<'a>, E> {
        Ok(Parsed::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, access: A) -> Result<Parsed<'a>, A::Error> {
        Ok(Parsed::Json(Value::deserialize(SeqAccessDeserializer::new(access))?.to_string()))
    }

    fn visit_map<A: MapAccess<'a>>(self, access: A) -> Result<Parsed<'a>, A::Error> {
        Ok(Parsed::Json(Value::deserialize(MapAccessDeserializer::new(access))?.to_string()))
    }
}
