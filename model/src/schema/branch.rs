use super::{Field, Member};

/// A list of items, or the root, which is a list of exactly one.
///
/// It starts with one layer of self-attention, four heads and one learned summary.
#[derive(Clone, Debug)]
pub struct Branch {
    pub(crate) name: &'static str,
    pub(crate) capacity: usize,
    pub(crate) layers: usize,
    pub(crate) heads: usize,
    pub(crate) reduction: Reduction,
    pub(crate) matches_lists: bool,
    pub(crate) members: Vec<Member>,
}

/// What a branch hands to its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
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
            members: Vec::new(),
        }
    }

    /// Adds a field or a list to each item.
    #[must_use]
    pub fn with(mut self, member: impl Into<Member>) -> Self {
        self.members.push(member.into());
        self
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
    /// through attention whose queries and keys share one projection.
    #[must_use]
    pub fn matching_lists(self) -> Self {
        Self { matches_lists: true, ..self }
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
            self.matches_lists.then(|| "matches its lists".into()),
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

    /// Every field below it, depth first, with its dotted path. Fields are numbered in this order.
    pub(crate) fn fields(&self) -> Vec<(String, &Field)> {
        let mut fields = Vec::new();
        for member in &self.members {
            match member {
                Member::Field(field) => fields.push((field.name.to_owned(), field)),
                Member::Branch(branch) => fields.extend(
                    branch
                        .fields()
                        .into_iter()
                        .map(|(path, field)| (format!("{}.{path}", branch.name), field)),
                ),
            }
        }
        fields
    }
}
