//! The description of a model that a record keeps.

use serde::{Deserialize, Serialize};

/// One part of a model, with the parts below it. See [`Context::describe`](crate::Context::describe).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) children: Vec<Node>,
}

impl Node {
    /// A part, as in `Node::new("left_id", "Hash", "4 hashes")`.
    pub fn new(
        name: impl Into<String>,
        kind: impl Into<String>,
        detail: impl Into<String>,
    ) -> Self {
        Self { name: name.into(), kind: kind.into(), detail: detail.into(), children: Vec::new() }
    }

    /// Adds a part below this one.
    #[must_use]
    pub fn child(mut self, child: Node) -> Self {
        self.children.push(child);
        self
    }

    pub(crate) fn depth(&self) -> usize {
        1 + self.children.iter().map(Self::depth).max().unwrap_or(0)
    }
}

/// A model as a proof described it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Model {
    pub name: String,
    pub tree: Node,
}
