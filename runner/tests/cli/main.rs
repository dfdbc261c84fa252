//! Tests of the real binary, in temporary projects.

#![allow(
    dead_code,
    reason = "the tests that use the rest of the helper are still to land"
)]

mod cliff;
mod compare;
mod project;
mod run;
mod sweep;
mod winrate;
