//! Fused CPU kernels, with their backward passes, for small attention models.
//!
//! Matrices are row-major `f32` slices. Every kernel runs on the calling thread, with the widest
//! instruction set the processor has, or the one that `PROOF_SIMD` names. The bits of its results
//! depend on neither: `tests/specification` has the scalar form that they all equal. Backward
//! passes add to their gradient arguments.

pub mod adam;
pub mod attention;
mod buffer;
mod constants;
pub mod feed_forward;
pub mod gelu;
mod instructions;
mod lanes;
pub mod linear;
mod lookup;
mod loss;
pub mod norm;
mod product;
pub mod rows;
mod transpose;
pub mod waves;

pub use buffer::Buffer;

/// For `proof-model` alone, which depends on this exact version.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        attention::gains::{HeadGains, root_of},
        constants::*,
        instructions::InstructionSet,
        lookup::{add_gathered, exact_weight, weighted_sums},
        loss::Objective,
    };
}

/// The digests of this crate's sources, for the fingerprint of whatever computes with it.
pub const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));
