//! What survives pooling and nesting.

pub mod lengths_of_inner_lists;
pub mod mean_loses_the_count;
pub mod sum_through_a_summary;
