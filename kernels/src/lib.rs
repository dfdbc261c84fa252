//! Fused CPU kernels, with their backward passes, for small attention models.
//!
//! Matrices are row-major `f32` slices. A kernel runs on as many [`Threads`] as it is given, with
//! the widest instruction set the processor has, or the one that `PROOF_SIMD` names. The bits of its
//! results depend on neither: `tests/specification` has the scalar form that they all equal.
//! Backward passes add to their gradient arguments.

pub mod adam;
pub mod attention;
mod buffer;
pub mod constants;
pub mod feed_forward;
pub mod gelu;
mod gradient;
mod instructions;
mod lanes;
pub mod linear;
pub mod lookup;
mod loss;
pub mod norm;
mod product;
pub mod rows;
pub mod threads;
mod transpose;
pub mod waves;

pub use buffer::Buffer;
pub use gradient::Gradient;
pub use instructions::InstructionSet;
pub use loss::Objective;
pub use threads::Threads;

/// The digests of this crate's sources, for the fingerprint of whatever computes with it.
pub const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));
