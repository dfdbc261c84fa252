//! Missing values.

pub mod null_is_not_zero;
