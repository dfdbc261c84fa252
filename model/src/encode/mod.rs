//! Rows become columns of numbers here, once, before any step is taken.

mod calendar;
mod cells;
mod number;

use std::collections::BTreeSet;

pub(crate) use self::number::FOURIER_FEATURES;
use self::{cells::Cell, number::NumberCodec};
use crate::{
    Branch, DatePart, Field, Row, Value,
    engine::{Matrix, Var},
    error::{Error, Result},
    schema::{Kind, Role},
};

/// What the model is shown of a slot. Padding has no state, and no token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum State {
    Valued,
    Null,
    /// The slot is a target here, and its value is withheld.
    Masked,
}

impl State {
    pub(crate) const COUNT: usize = 3;
}

/// One field of a set of rows. Each row has the same number of slots, padding included.
pub(crate) struct Column {
    pub slots_per_row: usize,
    pub states: Vec<Option<State>>,
    pub content: Content,
    /// In each masked slot, the standardised number, 0 or 1, or the label's index, if known.
    pub answers: Vec<Option<f32>>,
}

/// The values of the valued slots. A withheld value is not in it.
pub(crate) enum Content {
    Hidden,
    Number {
        fourier: Var,
        lanes: Var,
    },
    Date {
        circles: Var,
        columns: usize,
    },
    /// The known labels of a Category or a Set.
    Labels(Vec<Vec<u32>>),
    /// 1, -1, or 0 without a value.
    Signs(Vec<f64>),
    Digests(Vec<u64>),
}

/// What a field learned from the training rows about turning values into numbers.
pub(crate) enum Codec {
    Number(NumberCodec),
    Labels(Vec<String>),
    Boolean,
    Hash,
    Date(Vec<DatePart>),
}

/// Whether rows must give their targets' values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Answers {
    Required,
    Ignored,
}

pub(crate) struct Encoder {
    pub schema: Branch,
    /// One for each of `schema.fields()`.
    pub codecs: Vec<Codec>,
}

impl Encoder {
    pub(crate) fn fit(schema: &Branch, rows: &[Row]) -> Result<Self> {
        let columns = cells::read(schema, rows, Answers::Required)?;
        let codecs = schema.fields().into_iter().zip(columns).map(|((path, field), cells)| {
            let values = Vec::from_iter(cells.iter().flatten().map(|cell| cell.value));
            if values.iter().all(|value| **value == Value::Null) {
                return Err(Error::Usage(format!("no training row has a value for `{path}`")));
            }
            Ok(Codec::fit(&field.kind, &values))
        });
        Ok(Self { schema: schema.clone(), codecs: codecs.collect::<Result<_>>()? })
    }

    /// Encodes `rows`, appending to `stored` the matrices that belong on the device.
    pub(crate) fn encode(
        &self,
        rows: &[Row],
        answers: Answers,
        stored: &mut Vec<Matrix>,
    ) -> Result<Vec<Column>> {
        let columns = cells::read(&self.schema, rows, answers)?;
        let fields = self.schema.fields().into_iter().zip(&self.codecs).zip(columns);
        Ok(Vec::from_iter(fields.map(|(((_, field), codec), cells)| Column {
            slots_per_row: cells.len() / rows.len().max(1),
            states: cells.iter().map(|cell| cell.map(Cell::state)).collect(),
            content: codec.content(field, &cells, stored),
            answers: Vec::from_iter(cells.iter().map(|cell| {
                codec.answer(
                    cell.filter(|cell| cell.withheld && answers == Answers::Required)?.value,
                )
            })),
        })))
    }
}

fn labels(value: &Value) -> &[String] {
    match value {
        Value::Text(label) => std::slice::from_ref(label),
        Value::Set(labels) => labels,
        _ => &[],
    }
}

fn number(value: &Value) -> Option<f64> {
    if let Value::Number(number) = value { Some(*number) } else { None }
}

impl Codec {
    fn fit(kind: &Kind, values: &[&Value]) -> Self {
        match kind {
            Kind::Number => Self::Number(NumberCodec::fit(&Vec::from_iter(
                values.iter().filter_map(|value| number(value)),
            ))),
            Kind::Category | Kind::Set => {
                let distinct = BTreeSet::from_iter(values.iter().flat_map(|value| labels(value)));
                Self::Labels(distinct.into_iter().cloned().collect())
            }
            Kind::Boolean => Self::Boolean,
            Kind::Hash => Self::Hash,
            Kind::Date(parts) => Self::Date(parts.clone()),
        }
    }

    fn content(&self, field: &Field, cells: &[Option<Cell>], stored: &mut Vec<Matrix>) -> Content {
        if field.role == Role::Hidden {
            return Content::Hidden;
        }
        let shown = cells
            .iter()
            .map(|cell| cell.filter(|cell| !cell.withheld).map_or(&Value::Null, |cell| cell.value));
        let mut store = |matrix| {
            stored.push(matrix);
            Var::Stored(stored.len() - 1)
        };
        match self {
            Self::Number(codec) => {
                let (fourier, lanes) = codec.features(shown.map(number));
                Content::Number { fourier: store(fourier), lanes: store(lanes) }
            }
            Self::Date(parts) => Content::Date {
                circles: store(calendar::features(parts, shown)),
                columns: 2 * parts.len(),
            },
            Self::Labels(known) => Content::Labels(Vec::from_iter(shown.map(|value| {
                let indices =
                    labels(value).iter().filter_map(|label| known.binary_search(label).ok());
                BTreeSet::from_iter(indices).into_iter().map(|index| index as u32).collect()
            }))),
            Self::Boolean => Content::Signs(
                shown
                    .map(|value| self.answer(value).map_or(0.0, |bit| f64::from(2.0 * bit - 1.0)))
                    .collect(),
            ),
            Self::Hash => Content::Digests(
                shown.map(|value| labels(value).first().map_or(0, |text| digest(text))).collect(),
            ),
        }
    }

    fn answer(&self, value: &Value) -> Option<f32> {
        match (self, value) {
            (Self::Number(codec), Value::Number(number)) => {
                Some(codec.scale.standardise(*number) as f32)
            }
            (Self::Labels(known), Value::Text(label)) => {
                Some(known.binary_search(label).ok()? as f32)
            }
            (Self::Boolean, Value::Boolean(flag)) => Some(f32::from(*flag)),
            _ => None,
        }
    }
}

fn digest(identifier: &str) -> u64 {
    let hash = blake3::hash(identifier.as_bytes());
    u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
}
