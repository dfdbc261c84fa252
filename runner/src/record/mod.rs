//! The record that a run leaves, its fingerprints, and the store that keeps it.

pub(crate) mod difference;
mod environment;
pub(crate) mod fingerprint;
mod format;
pub(crate) mod project;
pub(crate) mod store;
#[cfg(test)]
mod tests;

pub(crate) use self::environment::{Environment, Git};
pub(crate) use self::format::{CheckResult, ErrorKind, Outcome, Record, SCHEMA};
