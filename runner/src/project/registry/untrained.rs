//! The built-in variant in which every budget of steps is zero.
//!
//! It is told from a registry's own variant of that name by its one parameter. As a parameter, that
//! mark reaches fingerprints, fixtures' keys, frozen sweeps and replays, and no proof is given it.

use super::Params;

pub(crate) const UNTRAINED_VARIANT: &str = "untrained";
/// The variable that tells a command how many steps it may train for.
pub(crate) const STEPS_VARIABLE: &str = "PROOF_STEPS";

pub(super) fn params() -> Params {
    Params::from([(STEPS_VARIABLE.to_owned(), 0.into())])
}

/// Whether a variant with these parameters may not train.
pub(crate) fn is_untrained(variant: &Params) -> bool {
    *variant == params()
}
