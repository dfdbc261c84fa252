//! What a run depends on, and whether that has changed. It knows nothing of records.
//!
//! While a command runs, [`watch`] hears its system calls and keeps a [`trace`]. Afterwards
//! [`capture`] turns the trace into a [`Manifest`]. To judge a manifest later, a [`Machine`] looks
//! at each of its inputs, and [`compare`] says which have changed. [`Scope`] decides which paths
//! can be inputs at all, and `place` gives them names that hold on another machine.

pub(crate) mod caches;
pub(crate) mod capture;
mod compare;
pub(crate) mod digests;
mod filter;
mod hub;
mod listing;
mod machine;
pub(crate) mod made;
mod manifest;
mod packages;
mod place;
mod resolve;
mod scope;
mod tools;
pub(crate) mod trace;
mod variables;
mod version;
pub(crate) mod watch;

pub(crate) use self::compare::{Change, Comparison, compare};
pub(crate) use self::machine::{Machine, Sight};
pub(crate) use self::manifest::{Entry, Input, Manifest, State, digest};
pub(crate) use self::place::Place;
pub(crate) use self::scope::{Layout, OWN_FOLDER, Scope};
pub(crate) use self::tools::scripts;
pub(crate) use self::version::Version;
