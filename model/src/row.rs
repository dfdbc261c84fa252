//! Records as a proof writes them.

use std::ops::Index;

use chrono::NaiveDateTime;

/// A record, or one item of a list inside one: values by field name. Write one with [`row!`].
///
/// The typed getters are for rows that the caller made, and panic like indexing does when the
/// field is missing or of another type.
///
/// [`row!`]: crate::row!
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row(Vec<(&'static str, Value)>);

/// What a field holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Known to be missing. The model sees that it is.
    Null,
    /// For a Number or Quantile field.
    Number(f64),
    /// For a Boolean field.
    Boolean(bool),
    /// For a Category, Enum, Cluster or Hash field.
    Text(String),
    /// For a Set field.
    Set(Vec<String>),
    /// For a date field.
    Date(NaiveDateTime),
    /// For a list.
    List(Vec<Row>),
    /// For a Vector field.
    Vector(Vec<f64>),
}

/// Writes a [`Row`]: `row! { name: "a", price: 2.5 }`, or `row! { price }` for a variable of the
/// field's name.
#[macro_export]
macro_rules! row {
    ($($name:ident $(: $value:expr)?),* $(,)?) => {
        $crate::Row::default()$(.with(stringify!($name), $crate::row!(@value $name $($value)?)))*
    };
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
conversions!(
    f64 => Number, bool => Boolean, &str => Text, String => Text, Vec<String> => Set,
    NaiveDateTime => Date, Vec<Row> => List, Vec<f64> => Vector
);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Value {
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Number(_) => "a number",
            Self::Boolean(_) => "a boolean",
            Self::Text(_) => "text",
            Self::Set(_) => "a set",
            Self::Date(_) => "a date",
            Self::List(_) => "a list",
            Self::Vector(_) => "a vector",
        }
    }
}

impl Row {
    /// This row with `field` set to `value`.
    #[must_use]
    pub fn with(mut self, field: &'static str, value: impl Into<Value>) -> Self {
        match self.0.iter_mut().find(|(name, _)| *name == field) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((field, value.into())),
        }
        self
    }

    /// This row without `field`.
    #[must_use]
    pub fn without(mut self, field: &str) -> Self {
        self.0.retain(|(name, _)| *name != field);
        self
    }

    /// The value of `field`, if the row has it.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.0.iter().find(|(name, _)| *name == field).map(|(_, value)| value)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, _)| *name)
    }

    /// The number in `field`.
    pub fn number(&self, field: &str) -> f64 {
        let Value::Number(number) = self[field] else { self.mistyped(field, "a number") };
        number
    }

    /// The boolean in `field`.
    pub fn boolean(&self, field: &str) -> bool {
        let Value::Boolean(flag) = self[field] else { self.mistyped(field, "a boolean") };
        flag
    }

    /// The text in `field`.
    pub fn text(&self, field: &str) -> &str {
        let Value::Text(text) = &self[field] else { self.mistyped(field, "text") };
        text
    }

    /// The members of the set in `field`.
    pub fn set(&self, field: &str) -> &[String] {
        let Value::Set(members) = &self[field] else { self.mistyped(field, "a set") };
        members
    }

    /// The numbers of the vector in `field`.
    pub fn vector(&self, field: &str) -> &[f64] {
        let Value::Vector(numbers) = &self[field] else { self.mistyped(field, "a vector") };
        numbers
    }

    /// The items of the list in `field`.
    pub fn list(&self, field: &str) -> &[Row] {
        let Value::List(items) = &self[field] else { self.mistyped(field, "a list") };
        items
    }

    fn mistyped(&self, field: &str, wanted: &str) -> ! {
        panic!("field `{field}` holds {}, not {wanted}", self[field].kind())
    }
}

impl Index<&str> for Row {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        self.get(field).unwrap_or_else(|| panic!("the row has no field `{field}`"))
    }
}
