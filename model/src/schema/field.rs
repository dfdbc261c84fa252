/// A typed value in a record. It is an input unless made a target.
#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) role: Role,
    pub(crate) absolute_error: bool,
    pub(crate) decoder_layers: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Number,
    Category,
    Boolean,
    Hash,
    Set,
    Date(Vec<DatePart>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Input,
    Hidden,
    MaskedWhere(&'static str),
}

/// A cyclic part of a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, role: Role::Input, absolute_error: false, decoder_layers: 1 }
    }

    /// A finite number, standardised by the training rows.
    pub fn number(name: &'static str) -> Self {
        Self::new(name, Kind::Number)
    }

    /// One label from those in the training rows. Other labels all look alike.
    pub fn category(name: &'static str) -> Self {
        Self::new(name, Kind::Category)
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

    /// Any number of labels from those in the training rows. Other labels are left out.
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
        Self { role: Role::Hidden, ..self }
    }

    /// Makes it a target in the items whose Boolean field `flag` is true, and an input in the rest.
    #[must_use]
    pub fn masked_where(self, flag: &'static str) -> Self {
        Self { role: Role::MaskedWhere(flag), ..self }
    }

    /// Trains a Number target on absolute error instead of squared error.
    #[must_use]
    pub fn absolute_error(self) -> Self {
        Self { absolute_error: true, ..self }
    }

    /// Gives a target's decoder this many cross-attention blocks instead of one.
    #[must_use]
    pub fn decoder_layers(self, decoder_layers: usize) -> Self {
        Self { decoder_layers, ..self }
    }

    /// Its name in a row.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of its type.
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Number => "Number",
            Kind::Category => "Category",
            Kind::Boolean => "Boolean",
            Kind::Hash => "Hash",
            Kind::Set => "Set",
            Kind::Date(_) => "Date",
        }
    }

    /// Its settings in words.
    pub fn settings(&self) -> String {
        let mut words = Vec::new();
        if let Kind::Date(parts) = &self.kind {
            words.extend(parts.iter().map(|part| format!("{part:?}")));
        }
        match self.role {
            Role::Input => {}
            Role::Hidden => words.push("hidden target".into()),
            Role::MaskedWhere(flag) => words.push(format!("target where {flag}")),
        }
        if self.decoder_layers > 1 {
            words.push(format!("{} decoder layers", self.decoder_layers));
        }
        words.join(", ")
    }
}
