//! Identifiers that training never saw.

pub mod hashes_against_vocabulary;
