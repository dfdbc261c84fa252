//! Fused CPU kernels, with their backward passes, for small attention models.
//!
//! Matrices are row-major `f32` slices. A kernel runs on as many [`Threads`] as it is given, with
//! the widest instruction set the processor has, or the one that `PROOF_SIMD` names. The bits of its
//! results depend on neither: `tests/specification` has the scalar form that they all equal.
//! Backward passes add to their gradient arguments.
//!
//! # The order of the arithmetic
//!
//! IEEE 754 fixes the result of addition, subtraction, multiplication, division, the square root and
//! the fused multiply-add (`fma`). Only those are used, in the order below. A **chain** is
//! `t = fma(a, b, t)` over terms in rising order, from zero. A **chunk** is 256 terms. These rules
//! are a format: to change one changes every record.
//!
//! | Operation | Rule |
//! |---|---|
//! | Matrix product | A chain for each chunk of the inner dimension, added in order to the start value: the bias plus the residual, or the gradient so far |
//! | Sum down rows: biases, gains, losses | The same chunks |
//! | Sum along a row, in a norm | 16 interleaved chains over the row padded with zeros. The upper half is added to the lower until one is left |
//! | Attention | One chain for each sum over a head's columns or a group's tokens, with no term for padding. A gain's gradient is a chain for each group, and then a sum down the groups |
//! | Weighted sum of rows | In order in 64 bits, with each weight cut to 29 bits so that its products are exact. The mean of copies is then the copy |
//! | Its gradient | For each source row, its uses in order, in chunks |
//! | Order of gradients | Operations in reverse, and within one, its residual last |
//! | `exp`, `ln`, `sin` in kernels | Polynomials of our own in `fma`. Powers of two are held within 2^±60 |
//! | The same on the host | The `libm` crate, and a normal sampler built on it |
//! | Maximum, clamp | NaN is carried through |
//!
//! Subnormals are kept, and all NaNs count as one value. Threads run across outputs, or take whole
//! chunks whose sums are then added in order. The losses are scalar, and are their own specification.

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
