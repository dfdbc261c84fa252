use serde::{Deserialize, Serialize};

use super::{
    Field, Member,
    name::{self, Name, path_of},
};

/// A list of items, or the root, which is a list of exactly one.
///
/// It starts with one layer of self-attention, four heads and one learned summary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    #[serde(deserialize_with = "name::read")]
    pub(crate) name: Name,
    pub(crate) capacity: usize,
    pub(crate) layers: usize,
    pub(crate) heads: usize,
    pub(crate) reduction: Reduction,
    pub(crate) matches_lists: bool,
    #[serde(default, skip_serializing_if = "super::is_unset")]
    pub(crate) searches_lists: bool,
    #[serde(deserialize_with = "name::read_optional")]
    pub(crate) skipped_where: Option<Name>,
    pub(crate) members: Vec<Member>,
}

/// What a branch hands to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reduction {
    Keep,
    Mean,
    Pool { summaries: usize, layers: usize },
}

impl Branch {
    /// The record itself.
    pub fn root(name: &'static str) -> Self {
        Self::list(name, 1)
    }

    /// A list of at most `capacity` items. A longer one is an error, never cut short.
    pub fn list(name: &'static str, capacity: usize) -> Self {
        Self {
            name,
            capacity,
            layers: 1,
            heads: 4,
            reduction: Reduction::Pool { summaries: 1, layers: 1 },
            matches_lists: false,
            searches_lists: false,
            skipped_where: None,
            members: Vec::new(),
        }
    }

    /// Adds a field or a list to each item.
    #[must_use]
    pub fn with(mut self, member: impl Into<Member>) -> Self {
        self.members.push(member.into());
        self
    }

    /// The same without its own member `name`, if it has one.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.members.retain(|member| member.name() != name);
        self
    }

    /// Puts `member` in the place of its own member of that name, or last if there is none.
    #[must_use]
    pub fn replacing(mut self, member: impl Into<Member>) -> Self {
        let member = member.into();
        match self.members.iter_mut().find(|old| old.name() == member.name()) {
            Some(old) => *old = member,
            None => self.members.push(member),
        }
        self
    }

    /// Gives no tokens to the items whose `flag` is true. Their targets are still answered.
    #[must_use]
    pub fn skipped_where(self, flag: &'static str) -> Self {
        Self { skipped_where: Some(flag), ..self }
    }

    /// Sets the layers of self-attention. With 0 the tokens neither mix nor carry a position.
    #[must_use]
    pub fn layers(self, layers: usize) -> Self {
        Self { layers, ..self }
    }

    /// Sets the heads of its attention, and of its targets' decoders.
    #[must_use]
    pub fn heads(self, heads: usize) -> Self {
        Self { heads, ..self }
    }

    /// Reduces it to `summaries` learned queries, each read through `layers` blocks.
    #[must_use]
    pub fn pooled(self, summaries: usize, layers: usize) -> Self {
        Self { reduction: Reduction::Pool { summaries, layers }, ..self }
    }

    /// Reduces it to the plain mean of its tokens.
    #[must_use]
    pub fn averaged(self) -> Self {
        Self { reduction: Reduction::Mean, ..self }
    }

    /// Hands every token to the parent.
    #[must_use]
    pub fn unreduced(self) -> Self {
        Self { reduction: Reduction::Keep, ..self }
    }

    /// Lets each token of each list directly inside it look for its like in the other lists,
    /// through attention whose queries and keys share one projection, and read the item where it
    /// finds it. There is one round fewer than there are lists, so that links can be followed.
    #[must_use]
    pub fn matching_lists(self) -> Self {
        Self { matches_lists: true, ..self }
    }

    /// Lets each of its own fields look for its like in the lists directly inside it, and read the
    /// items where it finds it. The lists are then not conditioned on those fields, and a label that
    /// several Enums inside it declare starts with the same row in each. It suits a field that names
    /// some of the items.
    #[must_use]
    pub fn searching_lists(self) -> Self {
        Self { searches_lists: true, ..self }
    }

    /// Its name in a row.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What each item holds, in order.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Its settings in words.
    pub fn settings(&self) -> String {
        let counted = |count, one, many| format!("{count} {}", if count == 1 { one } else { many });
        let words = [
            (self.capacity > 1).then(|| format!("up to {} items", self.capacity)),
            self.skipped_where.map(|flag| format!("skipped where {flag}")),
            self.matches_lists.then(|| "matches its lists".into()),
            self.searches_lists.then(|| "searches its lists".into()),
            Some(match self.layers {
                0 => "no attention".into(),
                layers => counted(layers, "layer", "layers"),
            }),
            Some(match self.reduction {
                Reduction::Keep => "unreduced".into(),
                Reduction::Mean => "mean".into(),
                Reduction::Pool { summaries, .. } => counted(summaries, "summary", "summaries"),
            }),
        ];
        Vec::from_iter(words.into_iter().flatten()).join(", ")
    }

    /// Whether an item has both a field that the model sees and a list.
    pub(crate) fn has_inputs_and_lists(&self) -> bool {
        let is_input = |field: &Field| field.active && !field.hidden;
        self.members.iter().filter_map(Member::field).any(is_input)
            && self.members.iter().any(|member| member.field().is_none())
    }

    pub(crate) fn slots_per_item(&self) -> usize {
        self.members.iter().map(Member::slots).sum()
    }

    /// How many tokens it can hand to its parent.
    pub(crate) fn outputs(&self) -> usize {
        match self.reduction {
            Reduction::Keep => self.capacity * self.slots_per_item(),
            Reduction::Mean => 1,
            Reduction::Pool { summaries, .. } => summaries,
        }
    }

    /// The flags that each item holds.
    pub(crate) fn flags(&self) -> impl Iterator<Item = Name> {
        let fields = self.members.iter().filter_map(Member::field);
        fields.flat_map(Field::flags).chain(self.skipped_where)
    }

    /// What the network is built from: the same without its inactive fields.
    pub(crate) fn active(&self) -> Self {
        let members = self.members.iter().filter_map(|member| match member {
            Member::Field(field) => field.active.then(|| member.clone()),
            Member::Branch(list) => Some(list.active().into()),
        });
        Self { members: members.collect(), ..*self }
    }

    /// Every field and list below it, depth first, with its dotted path.
    pub(crate) fn descendants(&self) -> Vec<(String, &Member)> {
        let mut all = Vec::new();
        for member in &self.members {
            all.push((member.name().to_owned(), member));
            if let Member::Branch(list) = member {
                let inner = list.descendants().into_iter();
                all.extend(inner.map(|(path, inner)| (path_of(list.name, &path), inner)));
            }
        }
        all
    }

    /// Every field below it, with its dotted path. Fields are numbered in this order.
    pub(crate) fn fields(&self) -> Vec<(String, &Field)> {
        let all = self.descendants().into_iter();
        all.filter_map(|(path, member)| Some((path, member.field()?))).collect()
    }
}
