//! The labels that a field knows.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Labels in order of first sight. One that is added goes last, so no index ever moves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Vocabulary {
    /// How often training has consumed each.
    counts: IndexMap<String, u64>,
    /// For a Cluster, the group of each label that training has sorted.
    pub groups: Vec<usize>,
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.is_kept_in(other)
    }
}

impl Vocabulary {
    pub(crate) fn len(&self) -> usize {
        self.counts.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.counts.iter().map(|(label, &count)| (label.as_str(), count))
    }

    pub(super) fn index(&self, label: &str) -> Option<u32> {
        Some(self.counts.get_index_of(label)? as u32)
    }

    pub(super) fn admit<'a>(&mut self, labels: impl IntoIterator<Item = &'a String>) {
        for label in labels {
            if !self.counts.contains_key(label) {
                self.counts.insert(label.clone(), 0);
            }
        }
    }

    /// Forgets all but the first `labels`.
    pub(crate) fn truncate(&mut self, labels: usize) {
        self.counts.truncate(labels);
        self.groups.truncate(labels);
    }

    pub(super) fn count(&mut self, index: u32, times: u64) {
        self.counts[index as usize] += times;
    }

    /// The labels of each group.
    pub(crate) fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.groups.iter().max().map_or(0, |last| last + 1)];
        self.groups.iter().enumerate().for_each(|(label, &group)| members[group].push(label));
        members
    }

    /// Whether `later` is the same but for labels that it has added.
    pub(super) fn is_kept_in(&self, later: &Self) -> bool {
        self.iter().eq(later.iter().take(self.len())) && self.groups == later.groups
    }
}
