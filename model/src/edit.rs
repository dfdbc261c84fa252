//! Changes to a model that keep what it has learned. Each builds the network anew around the state
//! that still applies, and leaves the model as it was if it fails.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    Branch, Device, Fault, Model, Row, Snapshot,
    error::{Error, Result},
};

impl Model {
    /// Gives it another schema. A field or a list keeps its state while its path and its type stay
    /// the same; a new one is fitted to `rows`, with weights from `rng`. If no field is new, `rows`
    /// are not read. A target's loss is part of its type. A new capacity rescales a list's sum and
    /// count and redraws its targets' queries, so train again after one. A hidden target takes a
    /// position, so a new one leaves the root's other answers as they are only if it comes last
    /// among the root's members, beside two or more others.
    ///
    /// # Errors
    /// As [`Model::new`].
    pub fn edit(&mut self, schema: &Branch, rows: &[Row], rng: &mut dyn Rng) -> Result<()> {
        let Snapshot { design, schema: before, mut learned } = self.snapshot()?;
        let [before, after] = [&before, schema].map(|root| BTreeMap::from_iter(root.descendants()));
        learned.retain(|path| match (before.get(path), after.get(path)) {
            (Some(before), Some(after)) => before.is_like(after),
            _ => path.is_empty() || design.has(Fault::KeptAfterDeletion),
        });
        let edited = Snapshot { design, schema: schema.clone(), learned };
        (*self, _) = Self::assemble(edited, rows, &self.device, rng)?;
        self.after_edit()
    }

    /// Forgets the field or the list at `path`, and starts it again from `rows` and `rng`. The empty
    /// path is the root, and so the whole model.
    ///
    /// # Errors
    /// If there is no such path, or as [`Model::new`].
    pub fn reset(&mut self, path: &str, rows: &[Row], rng: &mut dyn Rng) -> Result<()> {
        let paths = Vec::from_iter(self.schema().descendants().into_iter().map(|(path, _)| path));
        if !path.is_empty() && !paths.iter().any(|other| other == path) {
            let problem = format!("the schema has no `{path}`; it has {}", paths.join(", "));
            return Err(Error::Usage(problem));
        }
        let (mut snapshot, below) = (self.snapshot()?, format!("{path}."));
        snapshot
            .learned
            .retain(|owner| !(path.is_empty() || owner == path || owner.starts_with(&below)));
        (*self, _) = Self::assemble(snapshot, rows, &self.device, rng)?;
        self.after_edit()
    }

    /// Adds the new labels of `rows` after the known ones, with weights of zero. Until it is trained,
    /// a new label of a Category or a Cluster reads exactly as it did when it was unknown. Scales do
    /// not move.
    ///
    /// # Errors
    /// If a row does not fit the schema.
    pub fn admit(&mut self, rows: &[Row]) -> Result<()> {
        let mut snapshot = self.snapshot()?;
        let paths = self.encoder.active.fields().into_iter().map(|(path, _)| path);
        snapshot.learned.codecs.extend(paths.zip(self.encoder.admitting(rows)?));
        *self = Self::restore(snapshot, &self.device)?;
        self.after_edit()
    }

    /// The model that `snapshot` was taken of, on any device.
    ///
    /// # Errors
    /// If `PROOF_SIMD` names no instruction set of this processor.
    pub fn restore(snapshot: Snapshot, device: &Device) -> Result<Self> {
        match Self::assemble(snapshot, &[], device, &mut ChaCha8Rng::seed_from_u64(0))? {
            (model, None) => Ok(model),
            (_, Some(name)) => Err(Error::Usage(format!("it lacks the weight `{name}`"))),
        }
    }
}
