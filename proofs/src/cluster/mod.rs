//! Identities that the model sorts into groups of its own.

mod identities;

pub mod count_from_labels;
pub mod count_from_regimes;
pub mod dormant_without_a_loss;
pub mod recover_the_groups;
