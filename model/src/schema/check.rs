//! Refuses schemas that describe no network, before anything is built from them.

use std::collections::BTreeSet;

use super::{Branch, Field, Kind, Member, Reduction};
use crate::error::{Error, Result};

const MOST_WIDTH: usize = 4096;
const LONGEST_VECTOR: usize = 65_536;
const MOST_GROUPS: usize = 256;

impl Branch {
    /// Checks it as the root of a network `width` wide.
    pub(crate) fn check(&self, width: usize) -> Result<()> {
        let has_target = self.fields().iter().any(|(_, field)| field.active && field.is_target());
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
        require(path, !self.active().members.iter().all(Member::is_hidden), || {
            "it shows the model nothing; add an input field".into()
        })?;
        require(path, !self.matches_lists || lists.count() > 1, || {
            "matching needs two lists or more".into()
        })?;
        require(path, !self.searches_lists || self.has_inputs_and_lists(), || {
            "searching needs an input field and a list".into()
        })?;
        self.check_flag(path, self.skipped_where)?;
        for (index, member) in self.members.iter().enumerate() {
            let path = format!("{path}.{}", member.name());
            require(&path, !member.name().is_empty(), || "the name is empty; give one".into())?;
            require(&path, !member.name().contains('.'), || {
                "a name cannot hold a dot, which joins the parts of a path".into()
            })?;
            let repeated = self.members[..index].iter().any(|other| other.name() == member.name());
            require(&path, !repeated, || "the name is used twice; rename one".into())?;
            let shared = self.members[..index].iter().any(|other| other.key() == member.key());
            require(&path, !shared, || {
                format!("another field is read from `{}`; give each its own key", member.key())
            })?;
            match member {
                Member::Field(field) => self.check_field(&path, field)?,
                Member::Branch(branch) => branch.check_below(&path, width)?,
            }
        }
        Ok(())
    }

    fn check_field(&self, path: &str, field: &Field) -> Result<()> {
        let kind = &field.kind;
        check_kind(path, kind)?;
        require(path, !matches!(kind, Kind::Hash | Kind::Date(_)) || !field.is_target(), || {
            "a Hash or Date field cannot be a target".into()
        })?;
        require(path, !matches!(kind, Kind::Cluster(_)) || !field.hidden, || {
            "a Cluster is grouped by what it shows the model; mask it, or use a Category".into()
        })?;
        require(path, field.decoder_layers > 0, || "a decoder needs at least one layer".into())?;
        require(
            path,
            !field.absolute_error || matches!(kind, Kind::Number | Kind::Quantile),
            || "absolute error is for Number and Quantile targets".into(),
        )?;
        for rate in field.masked_at.into_iter().chain([field.dropout, field.decoder_dropout]) {
            require(path, (0.0..=1.0).contains(&rate), || {
                format!("{rate} is not a probability; give a rate from 0 to 1")
            })?;
        }
        let is_numeric = matches!(kind, Kind::Number | Kind::Quantile);
        require(path, !field.interpolated || (is_numeric && !field.hidden), || {
            "`interpolated` is for Number and Quantile inputs".into()
        })?;
        let has_sibling = self
            .active()
            .members
            .iter()
            .any(|other| other.name() != field.name && other.is_one_token());
        require(path, field.decoder_dropout == 0.0 || (field.is_target() && has_sibling), || {
            "decoder dropout is for a target beside an input field, or a list with one summary"
                .into()
        })?;
        let has_unknowns = matches!(kind, Kind::Category | Kind::Cluster(_) | Kind::Set);
        require(path, field.dropout == 0.0 || has_unknowns, || {
            "dropout is for Category, Cluster and Set fields".into()
        })?;
        field.flags().try_for_each(|flag| self.check_flag(path, Some(flag)))
    }

    /// A flag that is a target would give its own answer away.
    fn check_flag(&self, path: &str, flag: Option<&str>) -> Result<()> {
        let Some(member) = self.members.iter().find(|member| Some(member.key()) == flag) else {
            return Ok(());
        };
        let is_flag = |field: &Field| field.kind == Kind::Boolean && !field.is_target();
        require(path, member.field().is_some_and(is_flag), || {
            format!("`{}` is not a Boolean input of the same item", member.key())
        })
    }
}

fn check_kind(path: &str, kind: &Kind) -> Result<()> {
    match kind {
        Kind::Date(parts) => {
            require(path, !parts.is_empty(), || "name at least one date part".into())
        }
        Kind::Vector(length) => require(path, (1..=LONGEST_VECTOR).contains(length), || {
            format!("the length is {length}; give one from 1 to {LONGEST_VECTOR}")
        }),
        Kind::Enum(labels) => {
            let distinct = BTreeSet::from_iter(labels).len();
            require(path, distinct > 0 && distinct == labels.len(), || {
                "declare at least one label, and none twice".into()
            })
        }
        Kind::Cluster(groups) => {
            let fits = *groups.start() > 1 && !groups.is_empty() && *groups.end() <= MOST_GROUPS;
            require(path, fits, || {
                format!("the groups are {groups:?}; give a range within 2..={MOST_GROUPS}")
            })
        }
        _ => Ok(()),
    }
}

fn require(path: &str, holds: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Schema { path: path.into(), problem: problem() }) }
}
