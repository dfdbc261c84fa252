//! The statistics behind `cliff`, `winrate` and `compare`: pure functions, with no I/O.
//!
//! - [`cliff`] sets a score curve beside the pass flag that a cutoff makes of it.
//! - [`winrate`] turns pairwise comparisons into win rates, intervals and rank sets.
//!
//! The results serialise to the keys that the commands print with `--json`.

pub mod cliff;
pub(crate) mod forecast;
mod normality;
pub(crate) mod paired;
pub(crate) mod sample;
#[cfg(test)]
mod simulated;
pub mod winrate;

use crate::project::student;
