//! Tests of the real binary, in temporary projects.

mod artifacts;
mod cliff;
mod cliff_files;
mod commands;
mod compare;
mod compatibility;
mod defaults;
mod diff;
mod expectations;
mod export;
mod faults;
mod fixtures;
mod hostile_text;
mod isolation;
mod misses;
mod project;
mod protocol;
mod provenance;
mod records;
mod registry;
mod replay;
mod report;
mod reporters;
mod run;
mod scaffold;
mod source_patterns;
mod sources;
mod standing;
mod status;
mod store;
mod sweep;
mod trend;
mod upkeep;
mod winrate;
mod winrate_files;

const BINARY: &str = env!("CARGO_BIN_EXE_proof-runner");
