//! Fixtures: built once, shared by proofs, and never trusted beyond their inputs.
