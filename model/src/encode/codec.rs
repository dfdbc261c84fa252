//! What a field has learned from the training rows about turning its values into numbers.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    calendar,
    column::{Answer, Content, Labels},
    number::NumberCodec,
    vocabulary::Vocabulary,
};
use crate::{
    DatePart, Design, Fault, Field, Value,
    engine::{Matrix, Var},
    schema::Kind,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Codec {
    Number(NumberCodec),
    Vector(usize),
    Labels(Vocabulary),
    Boolean,
    Hash,
    Date(Vec<DatePart>),
}

pub(super) fn labels(value: &Value) -> &[String] {
    match value {
        Value::Text(label) => std::slice::from_ref(label),
        Value::Set(labels) => labels,
        _ => &[],
    }
}

pub(super) fn indices(vocabulary: &Vocabulary, value: &Value) -> Labels {
    let found = BTreeSet::from_iter(labels(value).iter().map(|label| vocabulary.index(label)));
    Labels { has_unknown: found.contains(&None), known: found.into_iter().flatten().collect() }
}

/// The same under [`Fault::AliasedUnknowns`].
fn aliased_indices(vocabulary: &Vocabulary, value: &Value) -> Labels {
    let alias = |label: &String| digest_of(label).checked_rem(vocabulary.len() as u64);
    let index = |label: &String| vocabulary.index(label).or(alias(label).map(|alias| alias as u32));
    let found = BTreeSet::from_iter(labels(value).iter().filter_map(index));
    Labels { has_unknown: false, known: found.into_iter().collect() }
}

fn number(value: &Value) -> Option<f64> {
    if let Value::Number(number) = value { Some(*number) } else { None }
}

impl Codec {
    /// `None` if the values give nothing to fit.
    pub(super) fn fit(field: &Field, values: &[&Value]) -> Option<Self> {
        let mut vocabulary = Vocabulary::default();
        Some(match &field.kind {
            Kind::Enum(declared) => {
                vocabulary.admit(declared);
                Self::Labels(vocabulary)
            }
            _ if values.iter().all(|value| **value == Value::Null) => return None,
            Kind::Number | Kind::Quantile => {
                let numbers = values.iter().filter_map(|value| number(value));
                Self::Number(NumberCodec::fit(field, numbers.collect()))
            }
            Kind::Category | Kind::Cluster(_) | Kind::Set => {
                vocabulary.admit(values.iter().flat_map(|value| labels(value)));
                Self::Labels(vocabulary)
            }
            Kind::Vector(length) => Self::Vector(*length),
            Kind::Boolean => Self::Boolean,
            Kind::Hash => Self::Hash,
            Kind::Date(parts) => Self::Date(parts.clone()),
        })
    }

    pub(crate) fn vocabulary(&self) -> Option<&Vocabulary> {
        if let Self::Labels(vocabulary) = self { Some(vocabulary) } else { None }
    }

    /// Whether `later` is the same but for labels that it has added.
    pub(crate) fn is_kept_in(&self, later: &Self) -> bool {
        match self.vocabulary().zip(later.vocabulary()) {
            Some((own, later)) => own.is_kept_in(later),
            None => self == later,
        }
    }

    /// Appends to `stored` the matrices that belong on the device.
    pub(super) fn content<'a>(
        &self,
        shown: impl Iterator<Item = &'a Value>,
        design: Design,
        stored: &mut Vec<Matrix>,
    ) -> Content {
        let mut store = |matrix| {
            stored.push(matrix);
            Var::Stored(stored.len() - 1)
        };
        let features = match self {
            Self::Number(codec) => {
                let (fourier, lanes) = codec.features(shown.map(number));
                return Content::Number { fourier: store(fourier), lanes: store(lanes) };
            }
            Self::Labels(known) => {
                let read =
                    if design.has(Fault::AliasedUnknowns) { aliased_indices } else { indices };
                return Content::Labels(shown.map(|value| read(known, value)).collect());
            }
            Self::Boolean => return Content::Signs(shown.map(sign).collect()),
            Self::Hash => return Content::Digests(shown.map(digest).collect()),
            Self::Date(parts) => calendar::features(parts, design.whole_circles, shown),
            &Self::Vector(columns) => {
                let rows = shown.map(|value| vector(value).unwrap_or_else(|| vec![0.0; columns]));
                Matrix { values: rows.flatten().collect(), columns }
            }
        };
        Content::Features { columns: features.columns, stored: store(features) }
    }

    /// `None` for a null or an unknown label, which add no loss.
    pub(super) fn answer(&self, value: &Value) -> Option<Answer> {
        Some(match (self, value) {
            (Self::Number(codec), &Value::Number(number)) => Answer::Number(codec.answer(number)),
            (Self::Boolean, &Value::Boolean(flag)) => Answer::Number(f32::from(flag)),
            (Self::Labels(known), Value::Text(label)) => Answer::Ones([known.index(label)?].into()),
            (Self::Labels(known), Value::Set(_)) => {
                Answer::Ones(indices(known, value).known.into())
            }
            _ => Answer::Numbers(vector(value)?.into()),
        })
    }
}

fn vector(value: &Value) -> Option<Vec<f32>> {
    let Value::Vector(numbers) = value else { return None };
    Some(numbers.iter().map(|&number| number as f32).collect())
}

fn sign(value: &Value) -> f64 {
    match value {
        Value::Boolean(true) => 1.0,
        Value::Boolean(false) => -1.0,
        _ => 0.0,
    }
}

fn digest(value: &Value) -> u64 {
    if let Value::Text(identifier) = value { digest_of(identifier) } else { 0 }
}

fn digest_of(identifier: &str) -> u64 {
    let hash = blake3::hash(identifier.as_bytes());
    u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
}
