//! Labels that training never showed, and labels that arrive later.

mod coverage;
mod identities;
mod log_loss;
mod masked_labels;

pub mod accuracy_hides_coverage;
pub mod admitting_is_not_learning;
pub mod confidence_on_new_identities;
pub mod coverage_of_masked_clusters;
pub mod coverage_of_masked_labels;
pub mod order_of_first_sight;
pub mod rolling_admission;
pub mod set_member_probabilities;
pub mod unknown_is_not_null;
pub mod unknown_set_is_not_empty;
pub mod unknown_set_members;
