//! One field of a set of rows as numbers, and the one rule for what the network is shown of it.

use crate::{
    chance::{Purpose, happens},
    engine::Var,
};

/// The kind of token that a slot gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum State {
    Valued,
    Null,
    /// The slot is a target here, and its value is withheld.
    Masked,
}

impl State {
    pub(crate) const COUNT: usize = 3;
}

/// What the network does with a slot. Padding has no token and is no target.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    pub token: Option<State>,
    pub is_target: bool,
}

/// Each row has the same number of slots, padding included.
pub(crate) struct Column {
    pub field: usize,
    pub slots_per_row: usize,
    /// As the flags leave them; `None` for padding.
    pub slots: Vec<Option<Slot>>,
    pub masking_rate: f64,
    pub content: Content,
    /// For each slot of a target, unless the answers were ignored.
    pub answers: Vec<Option<Answer>>,
}

impl Column {
    /// The slot at `place`, masked at random if there is a seed to mask by.
    pub(crate) fn slot(&self, place: usize, mask_seed: Option<u64>) -> Slot {
        let is_drawn =
            |seed| happens(self.masking_rate, seed, Purpose::Masking, &[self.field, place]);
        match self.slots[place] {
            Some(slot) if mask_seed.is_some_and(is_drawn) => {
                Slot { token: slot.token.and(Some(State::Masked)), is_target: true }
            }
            slot => slot.unwrap_or_default(),
        }
    }

    /// Where in the content to read for a token. Only a valued one is ever led to its own place.
    pub(crate) fn source(&self, place: usize, state: State) -> usize {
        if state == State::Valued { place } else { self.slots.len() }
    }
}

/// An entry for each slot, and then one for no value. A value that a flag withholds is not in it.
pub(crate) enum Content {
    Hidden,
    Number {
        fourier: Var,
        lanes: Var,
    },
    /// Of a Date or a Vector.
    Features {
        stored: Var,
        columns: usize,
    },
    Labels(Vec<Labels>),
    /// 1, -1, or 0 without a value.
    Signs(Vec<f64>),
    Digests(Vec<u64>),
}

/// The labels of one value.
pub(crate) struct Labels {
    /// In ascending order, each once.
    pub known: Vec<u32>,
    pub has_unknown: bool,
}

/// What a head should give.
pub(crate) enum Answer {
    Number(f32),
    Numbers(Box<[f32]>),
    /// Ones in these columns, and zeros in the rest.
    Ones(Box<[u32]>),
}
