//! The record that a run leaves, its fingerprints, and the results folder that keeps it.

pub(crate) mod ancestry;
pub(crate) mod artifacts;
pub(crate) mod attachments;
pub(crate) mod difference;
mod environment;
mod examples;
pub(crate) mod fingerprint;
mod format;
mod git;
mod keys;
mod manifests;
pub(crate) mod project;
mod reading;
pub(crate) mod results;
pub(crate) mod revision;
mod schema_1;
mod seal;
#[cfg(test)]
mod tests;

pub(crate) use self::environment::{DEFAULT_HASH_SEED, Environment, HASH_SEED_VARIABLE};
pub(crate) use self::examples::Examples;
pub(crate) use self::format::{CheckResult, ErrorKind, OnColumn, Outcome, Printed, Record, SCHEMA};
pub(crate) use self::git::Git;
pub(crate) use self::reading::Reading;
