//! Reads the JSON that a command writes to `PROOF_OUTPUT`.

use std::fmt;

use anyhow::{Result, ensure};
use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Unexpected, Visitor};

use crate::project::number::{Number, Values, quote_non_finite};
use crate::project::{limits, measurements};

/// Flattens one JSON object to dotted names.
pub(super) fn measurements(text: &str) -> Result<Values> {
    ensure!(!text.trim().is_empty(), "it is empty; was the file closed before the command ended?");
    ensure!(
        text.trim_start().starts_with('{'),
        "it must hold one JSON object, such as {{\"accuracy\": 0.93}}"
    );
    let json = quote_non_finite(text);
    let mut reader = serde_json::Deserializer::from_str(&json);
    let mut values = Values::new();
    Flatten { name: String::new(), depth: 0, values: &mut values }.deserialize(&mut reader)?;
    reader.end()?;
    Ok(values)
}

/// Visits one value. Going through the stream, and not a tree, is what shows a repeated key.
struct Flatten<'a> {
    name: String,
    depth: usize,
    values: &'a mut Values,
}

impl Flatten<'_> {
    fn below<E: Error>(&mut self, key: impl fmt::Display) -> Result<Flatten<'_>, E> {
        if self.depth == limits::NESTING {
            return Err(E::custom(format!(
                "it nests deeper than the limit of {} levels",
                limits::NESTING
            )));
        }
        // Cut short, or a huge key would be copied once for each element below it.
        let longest = limits::MEASUREMENT_NAME_BYTES + 1;
        let name = if self.depth == 0 {
            key.to_string()
        } else {
            format!("{:.longest$}.{key}", self.name)
        };
        Ok(Flatten { name, depth: self.depth + 1, values: self.values })
    }
}

impl<'de> DeserializeSeed<'de> for Flatten<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Flatten<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a number for `{:.80}`", self.name)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        measurements::insert(self.values, self.name, value).map_err(E::custom)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.visit_u64(value.into())
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<(), E> {
        match Number::non_finite(word) {
            Some(Number(value)) => self.visit_f64(value),
            None => Err(E::invalid_type(Unexpected::Str(&format!("{word:.40}")), &self)),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let mut index = 0;
        while items.next_element_seed(self.below(index)?)?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            entries.next_value_seed(self.below(key)?)?;
        }
        Ok(())
    }
}
