//! Refuses a run of the `untrained` variant that may have trained, whose miss would show nothing.

use super::end::End;
use crate::project::registry::{Proof, is_untrained};
use crate::record::Record;

const COMPILED_CURE: &str = "take each budget from `cx.steps`";
const COMMAND_CURE: &str = "take each budget from `run.steps` or PROOF_STEPS";

/// The record has the curves of the proof's fixtures, and `asked` says whether the proof or any of
/// them asked for its steps. One that only prepares data, or only evaluates, has no need to.
pub(super) fn audit(record: &mut Record, proof: &Proof, asked: bool) {
    if !is_untrained(&record.params) || !record.has_result() {
        return;
    }
    let cure = if proof.module().is_some() { COMPILED_CURE } else { COMMAND_CURE };
    let trained = record.curves.iter().find_map(|curve| match curve.loss.is_empty() {
        false => Some((curve, "reported a training loss")),
        true => curve.trace.shows_training().then_some((curve, "traced weights that were trained")),
    });
    let cause = match trained {
        Some((curve, sign)) => format!(
            "it was given 0 steps, but the stage `{}` {sign}; {cure}, and do not train at all when \
             that is 0",
            curve.stage
        ),
        None if !asked && record.unfinished.is_none() => format!(
            "it never asked for its steps, so it cannot have known that it was given 0; {cure}, \
             or, if it trains nothing, break it with a variant of your own"
        ),
        None => return,
    };
    End::Invalid(cause).conclude(record, proof, "");
}
