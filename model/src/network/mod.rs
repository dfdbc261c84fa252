//! The one definition of the network, written in the operations of an [`Engine`].
//!
//! Each value becomes a token ([`fields`]). Lists are encoded deepest first, each handing its
//! result to its parent ([`branch`]), and each target reads the path down to it ([`decoder`]).
//!
//! [`Engine`]: crate::engine::Engine

mod blocks;
mod branch;
mod decoder;
mod fields;
mod hashes;
mod matching;
mod pool;
pub(crate) mod tokens;
mod weights;

use rand::Rng;

pub(crate) use self::decoder::Output;
use self::{branch::BranchEncoder, decoder::Decoder, tokens::Pass, weights::Weights};
use crate::{
    encode::{Column, Encoder},
    engine::{Engine, Matrix},
    schema::Role,
};

/// The choices that a schema leaves open: the width, and the switches for ablations.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Design {
    /// How many numbers make a token.
    pub width: usize,
    /// Whether a learned summary also gets the sum and the count of its tokens.
    pub sum_lane: bool,
    /// Whether the fields of an item attend to each other before the list does.
    pub item_mixing: bool,
    /// Whether all Hash fields use one salt, so that equal identifiers get equal tokens.
    pub shared_salt: bool,
}

impl Design {
    /// The whole model, with nothing switched off.
    pub fn new(width: usize) -> Self {
        Self { width, sum_lane: true, item_mixing: true, shared_salt: true }
    }
}

/// Some of the rows of a set of columns.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub columns: &'a [Column],
    pub rows: &'a [usize],
    pub salt: u64,
}

impl Batch<'_> {
    /// The batch's slots of a field, as places in its column.
    fn slots(&self, field: usize) -> Vec<usize> {
        let per_row = self.columns[field].slots_per_row;
        self.rows.iter().flat_map(|row| row * per_row..(row + 1) * per_row).collect()
    }
}

pub(crate) struct Network {
    width: usize,
    root: BranchEncoder,
    decoders: Vec<Decoder>,
}

impl Network {
    /// The network for an encoder's schema, and its initial weights.
    pub(crate) fn new(encoder: &Encoder, design: Design, rng: &mut dyn Rng) -> (Self, Vec<Matrix>) {
        let mut weights = Weights::new(design, rng);
        let root = BranchEncoder::new(
            &encoder.schema,
            false,
            &mut encoder.codecs.iter().enumerate(),
            &mut weights,
        );
        let fields = encoder.schema.fields();
        let targets = fields.iter().enumerate().filter(|(_, (_, field))| field.role != Role::Input);
        let decoders = targets
            .map(|(index, (path, _))| Decoder::new(encoder, index, path, &mut weights))
            .collect();
        (Self { width: design.width, root, decoders }, weights.into_matrices())
    }

    /// Runs a batch through the pass that `engine` has begun, giving an output for each target.
    pub(crate) fn forward(&self, engine: &mut dyn Engine, batch: Batch) -> Vec<Output> {
        let mut pass = Pass { engine, width: self.width };
        let encoded = self.root.encode(&mut pass, batch, None);
        self.decoders.iter().map(|decoder| decoder.decode(&mut pass, batch, &encoded)).collect()
    }
}
