//! Fused CPU kernels, with their backward passes, for small attention models.
//!
//! Matrices are row-major `f32` slices. Every kernel runs on the calling thread, with the widest
//! instruction set the processor has, and sums in a fixed order, so its bits depend on the machine
//! alone. Backward passes add to their gradient arguments.

pub mod adam;
pub mod attention;
mod buffer;
pub mod feed_forward;
pub mod gelu;
mod lanes;
pub mod linear;
pub mod norm;
mod product;
pub mod rows;
pub mod waves;

pub use buffer::Buffer;

/// The digests of this crate's sources, for the fingerprint of whatever computes with it.
pub const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));
