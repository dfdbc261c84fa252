//! A program written against release d37137e, which names the whole public API of this crate.
//!
//! It passes by compiling. It is only ever added to: a change that breaks it breaks users.

#![allow(dead_code, clippy::type_complexity, reason = "never run, and types are spelled in full")]

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use proof_runner_build::Build;

const _: fn() -> Build = Build::suite;
const _: fn() -> Build = Build::library;
const _: fn(Build) = Build::emit;

fn generic_methods<List: IntoIterator<Item: Into<String>>>(
    build: Build,
    patterns: List,
    paths: List,
    registry: impl Into<String>,
) {
    let build: Build = Build::computes_with(build, patterns);
    let build: Build = Build::reads(build, paths);
    let _: Build = Build::registry(build, registry);
}

fn traits(build: Build) -> impl Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {
    build
}
