//! The record that a run leaves, its fingerprints, and the store that keeps it.

pub(crate) mod ancestry;
pub(crate) mod artifacts;
#[allow(dead_code)]
pub(crate) mod attachments;
pub(crate) mod difference;
pub(crate) mod digests;
pub(crate) mod earlier;
mod environment;
mod examples;
pub(crate) mod fingerprint;
mod format;
mod git;
pub(crate) mod input;
mod keys;
pub(crate) mod observed;
pub(crate) mod project;
mod reading;
pub(crate) mod revision;
pub(crate) mod scope;
mod seal;
pub(crate) mod store;
mod strays;
#[cfg(test)]
mod tests;

pub(crate) use self::environment::{DEFAULT_HASH_SEED, Environment, HASH_SEED_VARIABLE};
pub(crate) use self::examples::Examples;
pub(crate) use self::format::{CheckResult, ErrorKind, OnColumn, Outcome, Printed, Record, SCHEMA};
pub(crate) use self::git::Git;
pub(crate) use self::reading::Reading;
