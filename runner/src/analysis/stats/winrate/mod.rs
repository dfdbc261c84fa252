//! Win rates with cluster-robust intervals, standardised over strata, with rank confidence sets.
//!
//! Collect [`Battles`] or per-item [`Scores`], then call `analyse`. A model's win rate is
//! P(win) + ½ P(tie), pooled over its comparisons. A **cluster** is a set of comparisons that may
//! depend on each other, such as those on one prompt. A **stratum** is a kind of prompt.
//!
//! ```
//! use proof_runner::stats::winrate::{Battles, Options, Outcome};
//!
//! let mut battles = Battles::new();
//! for (stratum, wins) in [("x", 5), ("y", 9)] {
//!     for prompt in 0..10 {
//!         let outcome = if prompt < wins { Outcome::Win } else { Outcome::Loss };
//!         battles.add("A", "B", outcome, None, Some(stratum))?;
//!     }
//! }
//! let analysis = battles.analyse(&Options::default())?;
//!
//! // The odds are 1 in x and 9 in y, yet 7/3 over an even mix: odds do not average.
//! let a = &analysis.standardized.unwrap()["A"];
//! assert!((a.estimate.win_rate - 0.7).abs() < 1e-12);
//! assert!((a.win_odds - 7.0 / 3.0).abs() < 1e-12);
//! # Ok::<(), proof_runner::stats::winrate::Error>(())
//! ```

mod analyse;
mod battles;
mod board;
mod clusters;
mod estimate;
mod options;
mod ranks;
mod results;
mod scores;
mod tally;
#[cfg(test)]
mod tests;

pub use battles::{Battles, Outcome};
pub use estimate::Estimate;
pub use options::{Options, Target};
pub use results::{Analysis, Standing};
pub(crate) use results::{Board, Cancellation, Imbalance, Spread};
pub use scores::Scores;

/// Differences and standard errors up to this size are rounding error.
const NEGLIGIBLE: f64 = 1e-12;

/// Why comparisons could not be collected or analysed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to analyse.
    #[error("no two models were compared")]
    NoComparisons,
    /// A model has two scores on one item.
    #[error("{model:?} already has a score on item {item:?}")]
    #[non_exhaustive]
    RepeatedScore {
        /// The model's name.
        model: String,
        /// The item's name.
        item: String,
    },
    /// The named item was placed in two clusters.
    #[error("item {0:?} is already in another cluster, and an item can lie in only one")]
    SplitItem(String),
    /// The input is larger than the analysis supports.
    #[error("there are more than {limit} {what}, which is the limit")]
    #[non_exhaustive]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// The most that are supported.
        limit: usize,
    },
    /// The target mix cannot be used, for the reason given.
    #[error("the target mix {0}")]
    Target(String),
    /// The given significance level is not strictly between 0 and 1.
    #[error("alpha must lie strictly between 0 and 1, not {0}")]
    Alpha(f64),
}
