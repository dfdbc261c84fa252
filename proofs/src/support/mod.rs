//! What every proof is written with. All of it is part of every proof's fingerprint.

mod answers;
pub mod controls;
pub mod draws;
mod splits;
mod statistics;
mod trained;

pub use answers::{Answers, column, largest, largest_drift, share_right, smallest};
pub use proof_model::{Branch, Field, Row, Training, Value, row};
pub use proof_runner::{Context, Measurements, Result, Stream, metrics};
pub use splits::{Splits, rows_to_score};
pub use statistics::{adjusted_rand_index, percentile};
pub use trained::{Trained, ablated, train, untrained};
