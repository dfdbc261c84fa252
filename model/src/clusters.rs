//! The groups of a model's Cluster fields.

use crate::{
    Model,
    encode::Codec,
    error::{Error, Result},
    grouping::{Usage, group},
    network::{LABEL_ROWS, piece_name},
    schema::Kind,
};

/// How a Cluster field has sorted its labels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clusters {
    /// The group of each of [`Model::labels`]; `None` for one that no training has sorted yet.
    pub groups: Vec<Option<usize>>,
    /// An entry for the end of each epoch of the latest training.
    pub history: Vec<Usage>,
}

impl Model {
    /// The groups of the Cluster field at `path`.
    ///
    /// # Errors
    /// If there is no such field.
    pub fn clusters(&self, path: &str) -> Result<Clusters> {
        let index = self.encoder.find(path)?;
        let kind = &self.encoder.active.fields()[index].1.kind;
        let (Kind::Cluster(_), Codec::Labels(known)) = (kind, &self.encoder.codecs[index]) else {
            return Err(Error::Usage(format!("`{path}` has no groups; only a Cluster field has")));
        };
        Ok(Clusters {
            groups: (0..known.len()).map(|label| known.groups.get(label).copied()).collect(),
            history: self.usage.get(&index).cloned().unwrap_or_default(),
        })
    }

    /// Sorts the labels of each Cluster field afresh, by the rows that they have learned.
    pub(crate) fn regroup(&mut self) -> Result<()> {
        let fields = self.encoder.active.fields().into_iter().enumerate();
        let clusters = Vec::from_iter(fields.filter_map(|(index, (path, field))| {
            let Kind::Cluster(bounds) = &field.kind else { return None };
            Some((index, piece_name(&path, LABEL_ROWS), bounds.clone()))
        }));
        for (index, name, bounds) in clusters {
            let rows = self.weights(|other| other == name)?.remove(0);
            let (groups, usage) = group(&rows, bounds);
            if let Codec::Labels(known) = &mut self.encoder.codecs[index] {
                known.groups = groups;
            }
            self.usage.entry(index).or_default().push(usage);
        }
        Ok(())
    }
}
