//! A score curve beside the pass flag that a cutoff makes of it.
//!
//! A cutoff turns even the smoothest [`Curve`] into a step. These functions describe both; they
//! identify no mechanism and are no test for emergence.
//!
//! ```
//! use proof_runner::stats::cliff::Curve;
//!
//! let curve = Curve::new(vec![1.0, 2.0, 3.0, 4.0], vec![0.42, 0.46, 0.49, 0.52])?;
//! let flags = curve.flags(0.5);
//! assert_eq!(flags.thresholded_scores, [0, 0, 0, 1]);
//! assert_eq!(flags.cutoff_range.unwrap().to_string(), "(0.49, 0.52]");
//! # Ok::<(), proof_runner::stats::cliff::Error>(())
//! ```

mod curve;
mod range;
mod seeds;
#[cfg(test)]
mod tests;

pub(crate) use curve::FirstPass;
pub use curve::{Curve, Flags};
pub use range::CutoffRange;
pub(crate) use seeds::{Crossing, Resolution, Rung, crossings};

/// Why some numbers make no curve.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The numbers of scales and of scores, which differ.
    #[error("there are {0} scales but {1} scores")]
    Lengths(usize, usize),
    /// The number of points, which is below two.
    #[error("a curve needs at least two points, and this has {0}")]
    TooShort(usize),
    /// One point is at fault.
    #[error("point {}: {problem}", index + 1)]
    #[non_exhaustive]
    Point {
        /// Its position, from 0.
        index: usize,
        /// What is wrong with it.
        problem: String,
    },
}
