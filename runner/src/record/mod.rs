//! The record that a run leaves, its fingerprints, and the store that keeps it.

pub(crate) mod ancestry;
pub(crate) mod difference;
pub(crate) mod digests;
mod environment;
pub(crate) mod fingerprint;
mod format;
pub(crate) mod project;
mod seal;
pub(crate) mod store;
mod strays;
#[cfg(test)]
mod tests;

pub(crate) use self::environment::{Environment, Git};
pub(crate) use self::format::{CheckResult, ErrorKind, Outcome, Record, SCHEMA};
