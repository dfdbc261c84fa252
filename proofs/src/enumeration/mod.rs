//! Fields whose labels the schema declares.

mod labels;

pub mod declared_but_unseen_class;
pub mod declared_classes;
