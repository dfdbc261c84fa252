//! The table of examples that a run reports, and the statistics of its columns.
//!
//! A [`Table`] is read from JSON Lines. A check asks a [`Query`] of it, and the answer is a
//! [`Breakdown`]: an estimate of the mean in each [`Slice`]. A breakdown knows no bound, so a
//! record that keeps one can be judged by any bound without its table being read again.

mod breakdown;
mod cell;
mod estimate;
mod line;
mod outliers;
mod read;
mod slice;
mod table;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use self::breakdown::{Breakdown, Part, Query};
pub(crate) use self::cell::Cell;
pub(crate) use self::outliers::Outliers;
pub(crate) use self::read::Reported;
pub(crate) use self::slice::Slice;
pub(crate) use self::table::{Column, Table};
pub(crate) use self::write::Writer;
