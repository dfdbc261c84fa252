//! Feeds files and records to the [statistics](crate::analysis::stats), and puts the results into words.
//!
//! | Input | Read by | Gives | Drawn by |
//! |---|---|---|---|
//! | A file of scores by scale | [`curve_file`] | [`cliff::Cliff`] | `plot::cliff` |
//! | A proof's ladder | [`ladder`] | the same | the same |
//! | Files of battles or scores | [`results_file`] | an `Analysis` | `plot::forest` |
//! | The records of variants | [`compare`] | [`compare::Comparison`], which holds one | the same |
//! | The records of seeds | [`calibrate`] | [`calibrate::Calibration`] | |
//! | Those and a baseline's | [`regress`] | A [`change::Change`] for each measurement and slice | |

pub(crate) mod calibrate;
pub(crate) mod change;
pub(crate) mod cliff;
pub(crate) mod compare;
pub(crate) mod curve_file;
pub(crate) mod ladder;
pub(crate) mod regress;
pub(crate) mod remedy;
pub(crate) mod results_file;
pub(crate) mod scope;
pub(crate) mod spread;
pub(crate) mod standings;
pub mod stats;
pub(crate) mod table;
