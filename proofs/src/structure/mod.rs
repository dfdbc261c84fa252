//! What survives pooling and nesting.

pub mod lengths_of_inner_lists;
pub mod sum_through_a_summary;
