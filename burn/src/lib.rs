//! Proofs about your own [Burn](https://burn.dev) model.
//!
//! The model is written once, generic over the backend. `--accelerator` and `--backend` then choose
//! among `flex` on the CPU and, with the Cargo features of their names, `cuda` and `tch`.
//!
//! ```text
//! // src/main.rs
//! fn main() -> std::process::ExitCode { proof_runner_burn::suite!().main() }
//! ```
//!
//! A proof hands its generic half to [`on_device!`], makes its model with [`seeded`], and reports
//! each step to a [`Training`]. `proof-runner init --lang burn` starts a project that does so.

mod backends;
mod devices;
mod parity;
mod seeding;
mod training;
mod weights;

pub use crate::seeding::seeded;
pub use crate::training::Training;

/// The [`Suite`](proof_runner::Suite) of the calling crate, with Burn's backends, and with Burn's
/// locked versions in the fingerprint of every proof.
#[macro_export]
macro_rules! suite {
    () => {
        $crate::__private::with_burn($crate::__private::suite!())
    };
}

/// Calls `function::<B>(cx, &device)` on the backend and the device of the cell, with autodiff.
///
/// The backend's generator is seeded first. Afterwards it waits for the device, so that a fault in
/// work that was still queued makes the run an error.
///
/// ```
/// use burn::{prelude::*, tensor::backend::AutodiffBackend};
/// use proof_runner::{Context, Measurements, Result};
///
/// pub fn prove(cx: &Context) -> Result<Measurements> {
///     proof_runner_burn::on_device!(cx, measure)
/// }
///
/// fn measure<B: AutodiffBackend>(_: &Context, device: &B::Device) -> Result<Measurements> {
///     let mut measured = Measurements::new();
///     measured.add("sum", Tensor::<B, 1>::ones([3], device).sum().into_scalar().to_f64());
///     Ok(measured)
/// }
/// ```
#[macro_export]
macro_rules! on_device {
    ($cx:expr, $($function:ident)::+) => {{
        // A closure cannot be generic over a type, but a trait's method can.
        struct __Proof;
        impl $crate::__private::Proof for __Proof {
            fn measure<B: $crate::__private::AutodiffBackend>(
                cx: &$crate::__private::Context,
                device: &B::Device,
            ) -> $crate::__private::Result<$crate::__private::Measurements> {
                $($function)::+::<B>(cx, device)
            }
        }
        $crate::__private::prove::<__Proof>($cx)
    }};
}

/// What the macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use burn::tensor::backend::AutodiffBackend;
    pub use proof_runner::{Context, Measurements, Result, suite};

    pub use crate::backends::{Proof, prove, with_burn};
}
