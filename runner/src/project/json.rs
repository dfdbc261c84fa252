//! JSON as it was written: a repeated key is there twice, and broken text gives what came before
//! the break. Either could hide a miss from a reader that keeps only the last, or nothing.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::number::Number;

#[derive(Debug, Default)]
pub(crate) enum Json {
    /// Where the text broke off before a value.
    #[default]
    Unwritten,
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    /// As much as can be read, and why the rest cannot.
    pub(crate) fn read(text: &str) -> (Self, serde_json::Result<()>) {
        // Text that ends within a number was cut short there, and 0.93 must not be read as 0.
        let text = text.trim_end_matches(|c: char| c.is_ascii_digit() || ".eE+-".contains(c));
        let (mut json, mut reader) = (Self::default(), serde_json::Deserializer::from_str(text));
        let ending = (&mut json).deserialize(&mut reader).and_then(|()| reader.end());
        (json, ending)
    }

    /// A number, or a word that stands for one that is not finite.
    pub(crate) fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => number.as_f64(),
            Self::Text(word) => Number::non_finite(word).map(|number| number.0),
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Those of an object. Anything else has none.
    pub(crate) fn entries(&self) -> &[(String, Self)] {
        match self {
            Self::Object(entries) => entries,
            _ => &[],
        }
    }

    /// The first number at any depth that is not finite.
    pub(crate) fn non_finite(&self) -> Option<f64> {
        match self {
            Self::List(items) => items.iter().find_map(Self::non_finite),
            Self::Object(entries) => entries.iter().find_map(|(_, value)| value.non_finite()),
            _ => self.number().filter(|number| !number.is_finite()),
        }
    }

    pub(crate) fn to_value(&self) -> serde_json::Value {
        match self {
            Self::Unwritten | Self::Null => serde_json::Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Number(number) => number.clone().into(),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(entries) => {
                entries.iter().map(|(key, value)| (key.as_str(), value.to_value())).collect()
            }
        }
    }

    fn set<E>(&mut self, value: Self) -> Result<(), E> {
        *self = value;
        Ok(())
    }
}

/// Fills in the value in place, so that it outlasts an error.
impl<'de> DeserializeSeed<'de> for &mut Json {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Json {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.set(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.set(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.set(Json::Number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.set(Json::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.set(serde_json::Number::from_f64(value).map_or(Json::Null, Json::Number))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.set(Json::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let mut items = Vec::new();
        let ending = loop {
            let mut item = Json::Unwritten;
            match access.next_element_seed(&mut item) {
                Ok(Some(())) => items.push(item),
                Ok(None) => break Ok(()),
                Err(error) => {
                    items.push(item);
                    break Err(error);
                }
            }
        };
        *self = Json::List(items);
        ending
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let mut entries = Vec::new();
        let mut read = || {
            while let Some(key) = access.next_key()? {
                let mut value = Json::Unwritten;
                let ending = access.next_value_seed(&mut value);
                entries.push((key, value));
                ending?;
            }
            Ok(())
        };
        let ending = read();
        *self = Json::Object(entries);
        ending
    }
}
