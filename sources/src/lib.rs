//! Build-time source fingerprints for `proof-runner` suites.
//!
//! A record is evidence only while the code that produced it is unchanged. This crate digests
//! that code from a build script, so the fingerprint describes the binary that ran.
//!
//! ```no_run
//! // build.rs of the crate that holds the proofs
//! proof_runner_build::Build::suite().computes_with(["rand", "rand_*"]).emit();
//! ```
//!
//! A library that the proofs compute with calls [`Build::library`] instead, and exposes the result
//! for the suite to pass to `depends_on`:
//!
//! ```text
//! pub const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));
//! ```
//!
//! # What a fingerprint covers
//!
//! A **proof** is a file under `src/` with a top-level `pub fn prove`, declared with `pub mod`. Its
//! **family** is the top-level module that holds it. Its inputs are its own file, the other files
//! of its family that are not proofs, every file outside the families, the build script with its
//! modules, the libraries, and the crates named in [`Build::computes_with`]. A crate counts by its
//! locked version and the features that these packages declare for it, and by its files if
//! `[patch]` takes it from a folder. [`Build::for_backends`] narrows files and crates to the
//! backends that use them.
//!
//! Rust files are digested by their tokens. These do not move a digest: comments, lint attributes,
//! what rustfmt changes, line endings, `#[cfg(test)]` items and files, plain `mod name;` lines, the
//! location of the checkout, and other proofs. A file read by `include_str!` or `include_bytes!`
//! counts as part of the file that reads it, wherever it lies.
//!
//! The build fails when a proof could depend on code outside its inputs: a proof that another file
//! uses, a family's code used from outside it, `#[path]` and `include!`.
//!
//! # Limits
//!
//! The profile, the target, compiler flags and `--features` are not inputs, so that machines can
//! share evidence. Records state them instead.
//!
//! The build warns of what it can tell is not covered: a direct dependency that is not named, the
//! value of `env!`, a build script's `rustc-cfg`, an included file whose path is computed, a crate
//! root outside `src`, a `paths` override, and `cargo install` without `--locked`.
//!
//! Nothing warns of an indirect dependency that is not named, a feature that one dependency turns
//! on in another, a vendored crate that was altered, a file that is opened without
//! [`Build::reads`], or a module path that a macro assembles from its arguments.

mod backends;
mod blind_spots;
mod build;
mod cargo_toml;
mod compilation;
mod error;
mod features;
mod isolation;
mod local;
mod lock;
mod manifest;
mod package;
mod rust;
mod scope;
mod settings;
mod sources;
mod table;
mod toml_file;
mod workspace;

pub use build::Build;
// For `proof-runner` alone, which depends on this exact version.
#[doc(hidden)]
pub use {
    error::Error,
    package::digest_data,
    sources::{Inputs, Sources},
    table::{Entry, Table},
};
