//! The shape of a record: a tree whose leaves are typed fields and whose branches are lists.

mod branch;
mod check;
mod field;
mod name;

pub use branch::Branch;
pub(crate) use branch::Reduction;
pub(crate) use field::Kind;
pub use field::{DatePart, Field};
pub(crate) use name::path_of;
use serde::{Deserialize, Serialize};

/// One part of a branch's item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Member {
    /// A value.
    Field(Field),
    /// A list.
    Branch(Branch),
}

impl From<Field> for Member {
    fn from(field: Field) -> Self {
        Self::Field(field)
    }
}

impl From<Branch> for Member {
    fn from(branch: Branch) -> Self {
        Self::Branch(branch)
    }
}

impl Member {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Field(field) => field.name,
            Self::Branch(branch) => branch.name,
        }
    }

    /// Where a row holds it.
    pub(crate) fn key(&self) -> &'static str {
        self.field().map_or(self.name(), |field| field.key)
    }

    pub(crate) fn field(&self) -> Option<&Field> {
        if let Self::Field(field) = self { Some(field) } else { None }
    }

    /// Whether what was learned of one means the same to the other.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let [own, other] = [self, other]
            .map(|member| member.field().map(|field| (&field.kind, field.absolute_error)));
        own == other
    }

    /// How many positions it takes in its item. A hidden target keeps its position.
    pub(crate) fn slots(&self) -> usize {
        match self {
            Self::Field(_) => 1,
            Self::Branch(branch) => branch.outputs(),
        }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self, Self::Field(field) if field.hidden)
    }

    /// Whether it shows the model exactly one token for each item.
    pub(crate) fn is_one_token(&self) -> bool {
        self.slots() == 1 && !self.is_hidden()
    }
}

/// A setting that the first saved models lack is written only when it is set, so that the models
/// which do without it keep their bytes.
fn is_unset<T: Default + PartialEq>(setting: &T) -> bool {
    *setting == T::default()
}
