//! Digests of a model's weights as it trains, which show where two runs first part.

use serde::{Deserialize, Serialize};

use super::limits;

/// Steps and their digests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trace(pub Vec<(u64, String)>);

impl Trace {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has weights that changed, or only weights from after a step.
    pub(crate) fn shows_training(&self) -> bool {
        match &self.0[..] {
            [(step, _)] => *step > 0,
            points => points.windows(2).any(|pair| pair[0].1 != pair[1].1),
        }
    }

    pub(crate) fn can_hold(digest: &str) -> bool {
        (1..=limits::DIGEST_BYTES).contains(&digest.len())
            && digest.bytes().all(|byte| byte.is_ascii_graphic())
    }

    /// Orders it by step, without repeats. Of too many it keeps the 1st, 2nd, 4th… and the last.
    pub(crate) fn thin(&mut self) {
        self.0.sort_by_key(|(step, _)| *step);
        self.0.dedup();
        let (length, mut place) = (self.0.len(), 0_usize);
        if length > limits::TRACE_POINTS {
            self.0.retain(|_| {
                place += 1;
                place.is_power_of_two() || place == length
            });
        }
    }
}
