//! Tests of the real binary, in temporary projects.

mod cliff;
mod compare;
mod diff;
mod isolation;
mod project;
mod protocol;
mod records;
mod registry;
mod run;
mod sources;
mod status;
mod store;
mod sweep;
mod upkeep;
mod winrate;

const BINARY: &str = env!("CARGO_BIN_EXE_proof-runner");
