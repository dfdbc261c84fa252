//! Numbers that JSON cannot hold as they are: non-finite floats, and seeds above 2⁵³.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

/// A float that reads back to the same bits. Every NaN reads back as [`f64::NAN`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number(pub f64);

impl Number {
    pub(crate) fn non_finite(word: &str) -> Option<Self> {
        match word {
            "nan" => Some(Self(f64::NAN)),
            "inf" => Some(Self(f64::INFINITY)),
            "-inf" => Some(Self(f64::NEG_INFINITY)),
            _ => None,
        }
    }
}

/// Equality is bit for bit, as a replay needs it.
impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits() || (self.0.is_nan() && other.0.is_nan())
    }
}

/// Shows every digit.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_nan() { formatter.write_str("nan") } else { write!(formatter, "{:?}", self.0) }
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() {
            serializer.serialize_f64(self.0)
        } else {
            serializer.collect_str(self)
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor)
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = Number;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_f64<E>(self, value: f64) -> Result<Number, E> {
        Ok(Number(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Number, E> {
        Ok(Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Number, E> {
        Ok(Number(value as f64))
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Number, E> {
        Number::non_finite(word).ok_or_else(|| E::invalid_value(Unexpected::Str(word), &self))
    }
}

/// A seed on its own, written as [`seed`] writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct Seed(#[serde(with = "seed")] pub u64);

/// For `#[serde(with = "seed")]`: a number while every JSON reader keeps it exact, then a string.
pub(crate) mod seed {
    use super::{Deserializer, Serializer, Unexpected, Visitor, de, fmt};

    pub(crate) fn serialize<S: Serializer>(seed: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        if *seed <= 1 << 53 {
            serializer.serialize_u64(*seed)
        } else {
            serializer.collect_str(seed)
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(SeedVisitor)
    }

    struct SeedVisitor;

    impl Visitor<'_> for SeedVisitor {
        type Value = u64;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            write!(formatter, "a seed: a whole number from 0 to {}", u64::MAX)
        }

        fn visit_u64<E>(self, seed: u64) -> Result<u64, E> {
            Ok(seed)
        }

        fn visit_i64<E: de::Error>(self, seed: i64) -> Result<u64, E> {
            seed.try_into().map_err(|_| E::invalid_value(Unexpected::Signed(seed), &self))
        }

        fn visit_str<E: de::Error>(self, digits: &str) -> Result<u64, E> {
            digits.parse().map_err(|_| E::invalid_value(Unexpected::Str(digits), &self))
        }
    }
}

/// Measurements by name.
pub(crate) type Values = BTreeMap<String, Number>;

/// Turns the bare words that Python and `printf` write for non-finite numbers into a record's strings.
pub(crate) fn quote_non_finite(text: &str) -> String {
    replace_non_finite(text, |string| string)
}

/// Turns those words into `null`, which every reader of JSON takes for a missing number.
pub(crate) fn null_non_finite(text: &str) -> String {
    replace_non_finite(text, |_| "null")
}

fn replace_non_finite(text: &str, spell: fn(&str) -> &str) -> String {
    const WORDS: [(&str, &str); 7] = [
        ("NaN", "\"nan\""),
        ("nan", "\"nan\""),
        ("-nan", "\"nan\""),
        ("Infinity", "\"inf\""),
        ("inf", "\"inf\""),
        ("-Infinity", "\"-inf\""),
        ("-inf", "\"-inf\""),
    ];
    let mut json = String::with_capacity(text.len());
    let (mut rest, mut quoted, mut escaped) = (text, false, false);
    while let Some(next) = rest.chars().next() {
        if let Some((bare, string)) =
            WORDS.iter().find(|(bare, _)| !quoted && rest.starts_with(bare))
        {
            json.push_str(spell(string));
            rest = &rest[bare.len()..];
            continue;
        }
        quoted ^= next == '"' && !escaped;
        escaped = next == '\\' && !escaped;
        json.push(next);
        rest = &rest[next.len_utf8()..];
    }
    json
}
