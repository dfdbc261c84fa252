//! Numbers that the model sees and predicts as percentiles.

mod costs;

pub mod ranks_do_not_extrapolate;
pub mod regression_through_ranks;
pub mod size_or_rank;
