//! The shape of a record: a tree whose leaves are typed fields and whose branches are lists.

mod branch;
mod check;
mod field;

pub use branch::Branch;
pub(crate) use branch::Reduction;
pub use field::{DatePart, Field};
pub(crate) use field::{Kind, Role};

/// One part of a branch's item.
#[derive(Clone, Debug)]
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

    /// How many positions it takes in its item. A hidden target keeps its position.
    pub(crate) fn slots(&self) -> usize {
        match self {
            Self::Field(_) => 1,
            Self::Branch(branch) => branch.outputs(),
        }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self, Self::Field(field) if field.role == Role::Hidden)
    }
}
