//! Values that are withheld from some rows or items, by a flag or at random.

mod slots;

pub mod both_directions;
pub mod next_value;
pub mod per_item;
pub mod redundant_views;
