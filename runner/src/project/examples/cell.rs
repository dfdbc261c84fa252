//! One value of one example.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Every whole number up to this one is exact as a float.
const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;

/// Cells are equal if they would fall in the same slice, so `true` equals 1.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cell<'a> {
    /// Null, a number that is not finite, or a column that the row left out.
    Null,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    /// A list, an object, or a whole number too large for a float, as compact JSON.
    Json(&'a str),
}

impl<'a> Cell<'a> {
    /// A list or an object is no value of a slice, and gives null.
    pub(crate) fn of(value: &'a Value) -> Self {
        match value {
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => number.as_f64().map_or(Self::Null, Self::Number),
            Value::String(text) => Self::Text(text),
            Value::Null | Value::Array(_) | Value::Object(_) => Self::Null,
        }
    }

    /// What it adds to a mean: 0 or 1 for a truth value, and NaN for null.
    pub(crate) fn number(self) -> Option<f64> {
        match self {
            Self::Null => Some(f64::NAN),
            Self::Bool(value) => Some(f64::from(u8::from(value))),
            Self::Number(number) => Some(number),
            Self::Json(digits) => digits.parse().ok(),
            Self::Text(_) => None,
        }
    }

    /// How many bytes of text it holds.
    pub(super) fn text_len(self) -> usize {
        self.key().0.map_or(0, str::len)
    }

    /// The cell as it names a slice. A whole number has one spelling, and nested JSON is text.
    pub(crate) fn label(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT => {
                (number as i64).into()
            }
            Self::Number(number) => number.into(),
            Self::Text(text) | Self::Json(text) => text.into(),
        }
    }

    pub(crate) fn to_value(self) -> Value {
        match self {
            Self::Json(json) => serde_json::from_str(json).unwrap_or_else(|_| json.into()),
            _ => self.label(),
        }
    }

    /// Numbers in order of size, then text, then null.
    pub(crate) fn order(self, other: Self) -> std::cmp::Ordering {
        let ((own_text, own), (other_text, other)) = (self.key(), other.key());
        let rank = |text: Option<&'a str>, number: f64| (text.is_none() && number.is_nan(), text);
        rank(own_text, own).cmp(&rank(other_text, other)).then(own.total_cmp(&other))
    }

    fn key(self) -> (Option<&'a str>, f64) {
        match self {
            Self::Text(text) | Self::Json(text) => (Some(text), 0.0),
            // Adding zero drops the sign of -0.
            _ => (None, self.number().unwrap_or_default() + 0.0),
        }
    }

    pub(super) fn is_exact(whole: u64) -> bool {
        whole <= LARGEST_EXACT as u64
    }
}

impl PartialEq for Cell<'_> {
    fn eq(&self, other: &Self) -> bool {
        let ((own_text, own), (other_text, other)) = (self.key(), other.key());
        own_text == other_text && own.to_bits() == other.to_bits()
    }
}

impl Eq for Cell<'_> {}

impl Hash for Cell<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.key() {
            (Some(text), _) => text.hash(state),
            (None, number) => number.to_bits().hash(state),
        }
    }
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            _ => self.to_value().serialize(serializer),
        }
    }
}

/// Text is shown as it is, without quotes, so it must still be made plain for a terminal.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Json(text) => formatter.pad(text),
            _ => formatter.pad(&self.label().to_string()),
        }
    }
}
