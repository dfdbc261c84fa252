//! Whether the model's surprise finds what does not belong.

pub mod value_in_the_wrong_context;
