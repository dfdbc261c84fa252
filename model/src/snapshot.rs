use std::collections::BTreeMap;

use crate::{
    Branch, Design,
    encode::Codec,
    engine::Matrix,
    network::{owner_of, piece_name},
};

/// A model away from its device: its schema, weights, scales, labels and counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub(crate) design: Design,
    pub(crate) schema: Branch,
    pub(crate) learned: Learned,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Learned {
    /// By the path of the field.
    pub codecs: BTreeMap<String, Codec>,
    /// By owner and role.
    pub weights: BTreeMap<String, Matrix>,
}

impl Learned {
    /// Forgets all of each field or list whose path is not `kept`.
    pub(crate) fn retain(&mut self, kept: impl Fn(&str) -> bool) {
        self.codecs.retain(|path, _| kept(path));
        self.weights.retain(|name, _| kept(owner_of(name)));
    }
}

impl Snapshot {
    /// The pieces of its state that `later` lacks or holds otherwise. Labels added since, with the
    /// zeros that they bring, are no change.
    ///
    /// A piece is named by its owner's path and its role, as in `items.price:head.bias`. A field's
    /// scale, labels and counts are its `codec`, and the root's path is empty.
    pub fn changed_in(&self, later: &Self) -> Vec<String> {
        let (own, later) = (&self.learned, &later.learned);
        let codecs = own.codecs.iter().filter(|&(path, codec)| {
            !later.codecs.get(path).is_some_and(|later| codec.is_kept_in(later))
        });
        let weights = own.weights.iter().filter(|&(name, matrix)| {
            let is_kept = |later: &Matrix| matrix.padded(later.shape()).as_ref() == Some(later);
            !later.weights.get(name).is_some_and(is_kept)
        });
        let codecs = codecs.map(|(path, _)| piece_name(path, "codec"));
        codecs.chain(weights.map(|(name, _)| name.clone())).collect()
    }

    /// The weights in which some number is further from zero in `later`. Decay only shrinks a
    /// weight, so a gradient has moved these.
    pub fn grown_in(&self, later: &Self) -> Vec<String> {
        let grown = self.learned.weights.iter().filter(|&(name, matrix)| {
            later.learned.weights.get(name).is_some_and(|later| {
                let mut pairs = matrix.values.iter().zip(&later.values);
                later.shape() == matrix.shape() && pairs.any(|(old, new)| new.abs() > old.abs())
            })
        });
        grown.map(|(name, _)| name.clone()).collect()
    }
}
