use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::name::{self, Name};

/// A typed value in a record. It is an input unless made a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    #[serde(deserialize_with = "name::read")]
    pub(crate) name: Name,
    /// Where a row holds it.
    #[serde(deserialize_with = "name::read")]
    pub(crate) key: Name,
    pub(crate) kind: Kind,
    pub(crate) hidden: bool,
    #[serde(deserialize_with = "name::read_optional")]
    pub(crate) masked_where: Option<Name>,
    pub(crate) masked_at: Option<f64>,
    #[serde(deserialize_with = "name::read_optional")]
    pub(crate) skipped_where: Option<Name>,
    pub(crate) dropout: f64,
    pub(crate) absolute_error: bool,
    pub(crate) decoder_layers: usize,
    #[serde(default, skip_serializing_if = "super::is_unset")]
    pub(crate) decoder_dropout: f64,
    #[serde(default, skip_serializing_if = "super::is_unset")]
    pub(crate) interpolated: bool,
    pub(crate) active: bool,
    description: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Number,
    Quantile,
    Vector(usize),
    Category,
    Enum(Vec<String>),
    Cluster(RangeInclusive<usize>),
    Boolean,
    Hash,
    Set,
    Date(Vec<DatePart>),
}

/// A cyclic part of a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DatePart {
    /// From 1, in a cycle of 366.
    DayOfYear,
    /// From 1, in a cycle of 6, with weeks starting on Sunday.
    WeekOfMonth,
    /// From Sunday, in a cycle of 7.
    DayOfWeek,
    /// From midnight, in a cycle of 24.
    HourOfDay,
}

impl Field {
    fn new(name: Name, kind: Kind) -> Self {
        Self {
            name,
            key: name,
            kind,
            hidden: false,
            masked_where: None,
            masked_at: None,
            skipped_where: None,
            dropout: 0.0,
            absolute_error: false,
            decoder_layers: 1,
            decoder_dropout: 0.0,
            interpolated: false,
            active: true,
            description: String::new(),
        }
    }

    /// A finite number, standardised by the training rows.
    pub fn number(name: &'static str) -> Self {
        Self::new(name, Kind::Number)
    }

    /// A finite number, seen and answered as its percentile among the training values. An answer
    /// never leaves their range.
    pub fn quantile(name: &'static str) -> Self {
        Self::new(name, Kind::Quantile)
    }

    /// `length` finite numbers, taken as they are.
    pub fn vector(name: &'static str, length: usize) -> Self {
        Self::new(name, Kind::Vector(length))
    }

    /// One label from those in the training rows. Other labels all look alike.
    pub fn category(name: &'static str) -> Self {
        Self::new(name, Kind::Category)
    }

    /// One of `labels`, whether or not training shows them all. Any other is an error.
    pub fn enumeration(name: &'static str, labels: &[&str]) -> Self {
        Self::new(name, Kind::Enum(labels.iter().map(|&label| label.into()).collect()))
    }

    /// A label that the trained model knows only by its group. Training sorts the labels into
    /// groups that act alike, and chooses how many within `groups`.
    pub fn cluster(name: &'static str, groups: RangeInclusive<usize>) -> Self {
        Self::new(name, Kind::Cluster(groups))
    }

    /// True or false.
    pub fn boolean(name: &'static str) -> Self {
        Self::new(name, Kind::Boolean)
    }

    /// An identifier, hashed with a new salt for each training batch, so that all the model can
    /// learn about it is which others it equals.
    pub fn hash(name: &'static str) -> Self {
        Self::new(name, Kind::Hash)
    }

    /// Any number of labels from those in the training rows. Other labels are left out, though with
    /// [`dropout`](Self::dropout) the model learns to notice that there were some.
    pub fn set(name: &'static str) -> Self {
        Self::new(name, Kind::Set)
    }

    /// A date and time, of which the model sees `parts` alone.
    pub fn date(name: &'static str, parts: &[DatePart]) -> Self {
        Self::new(name, Kind::Date(parts.to_vec()))
    }

    /// Makes it a target that the model never sees.
    #[must_use]
    pub fn hidden(self) -> Self {
        Self { hidden: true, masked_where: None, masked_at: None, ..self }
    }

    /// Makes it a target in the items whose `flag` is true, and an input in the rest.
    ///
    /// A flag is a boolean that each item holds. The model sees it only if it is also a field.
    #[must_use]
    pub fn masked_where(self, flag: &'static str) -> Self {
        Self { hidden: false, masked_where: Some(flag), ..self }
    }

    /// Makes each value a target with probability `rate`, drawn afresh in each epoch. Prediction
    /// masks nothing at random. A field of the root is then answered from the root's summary alone,
    /// which is what makes that a good [embedding](crate::Model::embed).
    #[must_use]
    pub fn masked_at(self, rate: f64) -> Self {
        Self { hidden: false, masked_at: Some(rate), ..self }
    }

    /// Gives it no token in the items whose `flag` is true. It is still answered where it is a target.
    #[must_use]
    pub fn skipped_where(self, flag: &'static str) -> Self {
        Self { skipped_where: Some(flag), ..self }
    }

    /// In training, shows each label of a Category, Cluster or Set as an unknown one with
    /// probability `rate`, which teaches the model what to do with new labels.
    #[must_use]
    pub fn dropout(self, rate: f64) -> Self {
        Self { dropout: rate, ..self }
    }

    /// Trains a Number or Quantile target on absolute error instead of squared error, so that it
    /// answers with the median. A Number with a heavy tail is then learned on a log scale.
    #[must_use]
    pub fn absolute_error(self) -> Self {
        Self { absolute_error: true, ..self }
    }

    /// Gives a target's decoder this many cross-attention blocks instead of one.
    #[must_use]
    pub fn decoder_layers(self, decoder_layers: usize) -> Self {
        Self { decoder_layers, ..self }
    }

    /// In training, skips a target's decoder in each slot with probability `rate`, so that its head
    /// reads the plain mean of its item's other fields and summaries. That path is linear in a list's
    /// sum and has no norm, so what it learns still holds past the training range.
    #[must_use]
    pub fn decoder_dropout(self, rate: f64) -> Self {
        Self { decoder_dropout: rate, ..self }
    }

    /// Says that a Number or Quantile input matters only within the range that training
    /// shows. Its value is then a larger part of its token, so a boundary in it is learned sooner and
    /// more steadily, while its effect is less smooth past the training range.
    #[must_use]
    pub fn interpolated(self) -> Self {
        Self { interpolated: true, ..self }
    }

    /// Leaves it out of the network, while the model keeps what it has learned of it. Rows may hold
    /// it or not.
    #[must_use]
    pub fn inactive(self) -> Self {
        Self { active: false, ..self }
    }

    /// Takes its values from `key` in a row. It keeps its name everywhere else.
    #[must_use]
    pub fn read_from(self, key: &'static str) -> Self {
        Self { key, ..self }
    }

    /// Adds a note for people, which the model never reads.
    #[must_use]
    pub fn described(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Its name, which is also its key in a row unless it is [`read_from`](Self::read_from) another.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of its type.
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Number => "Number",
            Kind::Quantile => "Quantile",
            Kind::Vector(_) => "Vector",
            Kind::Category => "Category",
            Kind::Enum(_) => "Enum",
            Kind::Cluster(_) => "Cluster",
            Kind::Boolean => "Boolean",
            Kind::Hash => "Hash",
            Kind::Set => "Set",
            Kind::Date(_) => "Date",
        }
    }

    /// Its settings in words.
    pub fn settings(&self) -> String {
        let of_kind = match &self.kind {
            Kind::Date(parts) => parts.iter().map(|part| format!("{part:?}")).collect(),
            Kind::Vector(length) => vec![format!("{length} numbers")],
            Kind::Enum(labels) => vec![format!("{} labels", labels.len())],
            Kind::Cluster(groups) => vec![format!("{} to {} groups", groups.start(), groups.end())],
            _ => Vec::new(),
        };
        let others = [
            self.hidden.then(|| "hidden target".into()),
            self.masked_where.map(|flag| format!("target where {flag}")),
            self.masked_at.map(|rate| format!("target at rate {rate}")),
            self.skipped_where.map(|flag| format!("skipped where {flag}")),
            (self.dropout > 0.0).then(|| format!("dropout {}", self.dropout)),
            (self.decoder_layers > 1).then(|| format!("{} decoder layers", self.decoder_layers)),
            (self.decoder_dropout > 0.0)
                .then(|| format!("decoder dropout {}", self.decoder_dropout)),
            self.interpolated.then(|| "interpolated".into()),
            (self.key != self.name).then(|| format!("read from {}", self.key)),
            (!self.active).then(|| "inactive".into()),
            (!self.description.is_empty()).then(|| self.description.clone()),
        ];
        Vec::from_iter(of_kind.into_iter().chain(others.into_iter().flatten())).join(", ")
    }

    pub(crate) fn is_target(&self) -> bool {
        self.hidden || self.masked_where.is_some() || self.masked_at.is_some()
    }

    pub(crate) fn flags(&self) -> impl Iterator<Item = Name> {
        self.masked_where.into_iter().chain(self.skipped_where)
    }
}
