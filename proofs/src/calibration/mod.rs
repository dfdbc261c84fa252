//! Whether the harness itself tells signal from noise.

pub mod signal_and_noise;
