//! Answers that depend on how one item stands to another.

mod argmax;
mod deviations;
mod lookup;
mod overlap;
mod requests;

pub mod best_payload_pooled;
pub mod best_payload_unpooled;
pub mod copy_by_position;
pub mod deviation_from_supplied_mean;
pub mod deviation_with_one_summary;
pub mod deviation_within_group;
pub mod deviation_within_list;
pub mod lookup_with_distractors;
pub mod mean_of_a_group;
pub mod overlap_by_matching;
pub mod overlap_is_not_learned;
pub mod recall_by_unseen_key;
pub mod statistic_of_a_group;
pub mod statistic_on_request;
pub mod subtotal_of_each_item;
pub mod transfer_by_known_key;
pub mod transfer_by_unseen_key;
pub mod unseen_hash_equality;
