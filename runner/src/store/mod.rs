//! A store: a bucket that holds a team's records, laid out as a results folder is.
//!
//! Files are only ever added to either side, so to sync is to take the union, and any number of
//! runners can do it at once. Nothing is remembered between two transfers: each begins with an
//! [`Inventory`] of both sides, and so goes on from wherever the last one was stopped.

#[cfg(feature = "store")]
mod aws_profile;
#[cfg(feature = "store")]
mod bucket;
#[cfg(feature = "store")]
mod clients;
mod connection;
mod inventory;
#[cfg(not(feature = "store"))]
mod no_bucket;
mod pull;
mod push;
mod split;
mod transfer;

#[cfg(feature = "store")]
use self::bucket::Bucket;
pub(crate) use self::connection::Store;
pub(crate) use self::inventory::Inventory;
#[cfg(not(feature = "store"))]
use self::no_bucket::Bucket;
pub(crate) use self::split::Split;
pub(crate) use self::transfer::Transfer;
