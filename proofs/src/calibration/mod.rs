//! Whether the model tells signal from noise, and claims no more than it knows.

pub mod base_rate;
pub mod signal_and_noise;
