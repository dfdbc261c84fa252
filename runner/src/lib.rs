//! `cargo test` for learned behaviour.
//!
//! A **proof** tests a single claim: from a seed it makes its data, trains, breaks something on
//! purpose as a control, and reports [`Measurements`]. It never judges them. The checks live in
//! `registry.toml`, and every run leaves a record that knows when it has gone stale.
//!
//! The `proof-runner` binary runs proofs written in any language. This library compiles Rust proofs
//! into the same command line, and depends on no tensor library.
//!
//! ```text
//! // build.rs
//! fn main() { proof_runner_build::Build::suite().emit() }
//!
//! // src/main.rs
//! mod fair_coin;
//! fn main() -> std::process::ExitCode { proof_runner::suite!().main() }
//! ```
//!
//! A proof is a file with a top-level `pub fn prove`, here `src/fair_coin.rs`:
//!
//! ```
//! use proof_runner::{Context, Measurements, Result};
//!
//! pub fn prove(cx: &Context) -> Result<Measurements> {
//!     let mut rng = cx.stream("flips");
//!     let flips = cx.steps(10_000);
//!     let heads = (0..flips).filter(|_| rng.coin()).count();
//!
//!     let mut measured = Measurements::new();
//!     measured.add("heads", heads as f64 / flips as f64);
//!     Ok(measured)
//! }
//! ```

#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "a proof's numbers pass only through `metrics` and `stream`"
)]

#[cfg(not(unix))]
compile_error!("proof-runner needs Unix process groups and sockets; on Windows, build it in WSL");

// The layers. Each imports only from those before it.
#[macro_use]
mod project;

mod inputs;

mod record;

mod store;

mod evidence;

mod execute;

mod analysis;

#[macro_use]
mod present;

mod cli;

/// The result of a proof. Any standard error converts into it with `?`.
pub use anyhow::Result;
#[doc(inline)]
pub use proof_math as math;
/// A value in a column of [examples](Context::example). Numbers, truth values and text convert into it.
pub use serde_json::Value;

#[doc(inline)]
pub use crate::analysis::stats;
pub use crate::project::context::{Context, Stage};
pub use crate::project::device::{Accelerator, Backends, Device, Parity};
pub use crate::project::measurements::Measurements;
#[doc(inline)]
pub use crate::project::metrics;
pub use crate::project::node::Node;
pub use crate::project::share::Share;
pub use crate::project::stream::Stream;
pub use crate::project::suite::Suite;

/// The [`Suite`] of the calling crate: every proof that its build script found.
///
/// The build script must call `proof_runner_build::Build::suite().emit()`.
#[macro_export]
macro_rules! suite {
    () => {{
        use $crate::__private::{Entry, Table};
        $crate::Suite::from_table(include!(concat!(env!("OUT_DIR"), "/suite.rs")))
    }};
}

/// What [`suite!`] expands to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use proof_runner_build::{Entry, Table};
}
