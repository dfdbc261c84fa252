//! The one definition of the network, written in the operations of an [`Engine`].
//!
//! Each value becomes a token ([`fields`]). Lists are encoded deepest first, each handing its
//! result to its parent ([`branch`]), and each target reads the path down to it ([`decoder`]).
//!
//! [`Engine`]: crate::engine::Engine

mod batch;
mod blocks;
mod branch;
mod decoder;
mod encoded;
mod fields;
mod hashes;
mod head;
mod labels;
mod matching;
mod pool;
mod search;
pub(crate) mod tokens;
mod weights;

use std::collections::BTreeMap;

use rand::Rng;

pub(crate) use self::{
    batch::Batch,
    head::Output,
    labels::LABEL_ROWS,
    weights::{Made, owner_of, piece_name},
};
use self::{
    branch::BranchEncoder,
    decoder::Decoder,
    tokens::{Pass, Tokens},
    weights::Weights,
};
use crate::{
    encode::Encoder,
    engine::{Engine, Matrix},
};

pub(crate) struct Network {
    width: usize,
    root: BranchEncoder,
    decoders: Vec<Decoder>,
}

impl Network {
    /// The network for an encoder's schema, and its weights: taken out of `kept`, or else drawn.
    pub(crate) fn new(
        encoder: &Encoder,
        kept: &mut BTreeMap<String, Matrix>,
        rng: &mut dyn Rng,
    ) -> (Self, Made) {
        let mut weights = Weights::new(encoder.design, kept, rng);
        let codecs = &mut encoder.codecs.iter().enumerate();
        let root = weights.owned_by("", |weights| {
            BranchEncoder::new(&encoder.active, "", false, codecs, weights)
        });
        let fields = encoder.active.fields();
        let targets = fields.iter().enumerate().filter(|(_, (_, field))| field.is_target());
        let decoders = Vec::from_iter(targets.map(|(index, (path, _))| {
            weights.owned_by(path, |weights| Decoder::new(encoder, index, path, weights))
        }));
        (Self { width: encoder.design.width, root, decoders }, weights.finish())
    }

    /// Runs a batch through the pass that `engine` has begun, giving an output for each target.
    pub(crate) fn forward(&self, engine: &mut dyn Engine, batch: Batch) -> Vec<Output> {
        let mut pass = Pass { engine, width: self.width };
        let encoded = self.root.encode(&mut pass, batch, None);
        self.decoders.iter().map(|decoder| decoder.decode(&mut pass, batch, &encoded)).collect()
    }

    /// The same for one of the targets, by its place among them.
    pub(crate) fn answer(&self, engine: &mut dyn Engine, batch: Batch, target: usize) -> Output {
        let mut pass = Pass { engine, width: self.width };
        let encoded = self.root.encode(&mut pass, batch, None);
        self.decoders[target].decode(&mut pass, batch, &encoded)
    }

    /// What the root makes of each row.
    pub(crate) fn summarise(&self, engine: &mut dyn Engine, batch: Batch) -> Tokens {
        let mut pass = Pass { engine, width: self.width };
        let encoded = self.root.encode(&mut pass, batch, None);
        pass.gather(&encoded.output)
    }
}
