//! Whether what was learned in parts works in combinations that training never showed.

pub mod rule_from_examples;
pub mod unseen_request_pairs;
