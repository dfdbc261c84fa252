//! Edits to the schema of a model that is already trained.

mod edits;
mod lines;

pub mod add_a_target;
pub mod delete_an_input;
pub mod neutral_edits;
pub mod reset_a_target;
pub mod switch_an_input;
