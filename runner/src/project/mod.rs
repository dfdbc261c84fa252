//! The first layer: names, limits, the registry, cells and the plans that select them, and what a
//! proof's author uses. It knows nothing of records.

#[macro_use]
pub(crate) mod diagnostics;

pub(crate) mod arithmetic;
mod braces;
pub(crate) mod bundles;
pub(crate) mod cell;
pub(crate) mod context;
pub(crate) mod curve;
pub(crate) mod device;
pub(crate) mod examples;
pub(crate) mod exit;
pub(crate) mod git;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod links;
pub(crate) mod lock;
pub(crate) mod measurements;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod metrics;
pub(crate) mod name;
pub(crate) mod node;
pub(crate) mod number;
pub(crate) mod owned;
pub(crate) mod plan;
pub(crate) mod processes;
pub(crate) mod registry;
pub(crate) mod secrets;
pub(crate) mod seeds;
pub(crate) mod share;
pub(crate) mod shell;
pub(crate) mod sources;
pub(crate) mod store_address;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub(crate) mod stream;
pub(crate) mod student;
pub(crate) mod suite;
pub(crate) mod text;
pub(crate) mod trace;
