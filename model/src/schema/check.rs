//! Refuses schemas that describe no network, before anything is built from them.

use super::{Branch, Field, Kind, Member, Reduction, Role};
use crate::error::{Error, Result};

const MOST_WIDTH: usize = 4096;

impl Branch {
    /// Checks it as the root of a network `width` wide.
    pub(crate) fn check(&self, width: usize) -> Result<()> {
        let has_target = self.fields().iter().any(|(_, field)| field.role != Role::Input);
        require(self.name, (4..=MOST_WIDTH).contains(&width), || {
            format!("the model's width is {width}; give one from 4 to {MOST_WIDTH}")
        })?;
        require(self.name, self.capacity == 1, || {
            "the root is a list; make it with `Branch::root`".into()
        })?;
        require(self.name, has_target, || "nothing is predicted; mark a field `hidden`".into())?;
        self.check_below(self.name, width)
    }

    fn check_below(&self, path: &str, width: usize) -> Result<()> {
        let lists = self.members.iter().filter(|member| matches!(member, Member::Branch(_)));
        let empty_pool = matches!(
            self.reduction,
            Reduction::Pool { summaries: 0, .. } | Reduction::Pool { layers: 0, .. }
        );
        require(path, self.capacity > 0, || "the capacity is 0; give at least 1".into())?;
        require(path, !empty_pool, || "pooling needs at least one summary and one layer".into())?;
        require(path, self.heads > 0 && width.is_multiple_of(2 * self.heads), || {
            format!("a width of {width} does not split into {} heads of even width", self.heads)
        })?;
        require(path, !self.members.iter().all(Member::is_hidden), || {
            "it shows the model nothing; add an input field".into()
        })?;
        require(path, !self.matches_lists || lists.count() > 1, || {
            "matching needs two lists or more".into()
        })?;
        for (index, member) in self.members.iter().enumerate() {
            let path = format!("{path}.{}", member.name());
            require(&path, !member.name().contains('.'), || {
                "a name cannot hold a dot, which joins the parts of a path".into()
            })?;
            let repeated = self.members[..index].iter().any(|other| other.name() == member.name());
            require(&path, !repeated, || "the name is used twice; rename one".into())?;
            match member {
                Member::Field(field) => self.check_field(&path, field)?,
                Member::Branch(branch) => branch.check_below(&path, width)?,
            }
        }
        Ok(())
    }

    fn check_field(&self, path: &str, field: &Field) -> Result<()> {
        let predictable = matches!(field.kind, Kind::Number | Kind::Boolean | Kind::Category);
        require(path, predictable || field.role == Role::Input, || {
            "only a Number, Boolean or Category field can be a target".into()
        })?;
        require(path, field.kind != Kind::Date(Vec::new()), || {
            "name at least one date part".into()
        })?;
        require(path, field.decoder_layers > 0, || "a decoder needs at least one layer".into())?;
        require(path, !field.absolute_error || field.kind == Kind::Number, || {
            "absolute error is for Number targets".into()
        })?;
        let Role::MaskedWhere(flag) = field.role else {
            return Ok(());
        };
        let is_flag = |member: &Member| {
            matches!(member, Member::Field(other)
                if other.name == flag && other.kind == Kind::Boolean && other.role == Role::Input)
        };
        require(path, self.members.iter().any(is_flag), || {
            format!("`{flag}` is not a Boolean input of the same item")
        })
    }
}

fn require(path: &str, holds: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Schema { path: path.into(), problem: problem() }) }
}
