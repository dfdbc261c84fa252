use serde::{Deserialize, Serialize};

use crate::Fault;

/// The choices that a schema leaves open: the width, and the switches for ablations.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Design {
    /// How many numbers make a token.
    pub width: usize,
    /// What [`Model::plant`](crate::Model::plant) has put wrong.
    #[serde(skip)]
    pub(crate) fault: Option<Fault>,
    /// Whether a learned summary also gets the sum and the count of its tokens.
    pub sum_lane: bool,
    /// Whether the fields of an item attend to each other before the list does.
    pub item_mixing: bool,
    /// Whether all Hash fields use one salt, so that equal identifiers get equal tokens.
    pub shared_salt: bool,
    /// Whether the queries and keys of [`matching_lists`](crate::Branch::matching_lists) share a
    /// projection.
    pub tied_matching: bool,
    /// Whether a null has a state of its own. Otherwise it reads as a value with no content.
    pub null_state: bool,
    /// Whether a part of a date is a sine and a cosine. Otherwise it is the sine alone.
    pub whole_circles: bool,
    /// Whether a summary's sum and count are scaled without regard to hidden targets.
    pub hidden_uncounted: bool,
}

impl Design {
    /// The whole model, with nothing switched off.
    pub fn new(width: usize) -> Self {
        Self {
            width,
            fault: None,
            sum_lane: true,
            item_mixing: true,
            shared_salt: true,
            tied_matching: true,
            null_state: true,
            whole_circles: true,
            hidden_uncounted: true,
        }
    }
}
