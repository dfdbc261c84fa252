//! A store, joined to the results folder that it is synced with.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};

use super::Bucket;
use crate::project::exit::Fault;
use crate::project::store_address::{Service, StoreAddress};
use crate::project::text;
use crate::record::results::ResultsFolder;

pub(crate) struct Store<'a> {
    pub address: StoreAddress,
    pub(super) results: &'a ResultsFolder,
    pub(super) bucket: Bucket,
    known: Mutex<HashSet<String>>,
}

impl<'a> Store<'a> {
    /// Nothing is contacted yet, so an error here is one of usage.
    pub(crate) fn open(address: &StoreAddress, results: &'a ResultsFolder) -> Result<Self> {
        if let Service::Folder(folder) = &address.service {
            let [store, own] =
                [folder, results.root()].map(|it| it.canonicalize().unwrap_or(it.into()));
            ensure!(
                !(store.starts_with(&own) || own.starts_with(&store)),
                "the store {address} overlaps {}, and would be copied into itself; name another folder",
                text::path(results.root())
            );
        }
        Ok(Self {
            address: address.clone(),
            results,
            bucket: Bucket::open(address)?,
            known: Mutex::default(),
        })
    }

    /// The files that the store has been seen to hold, which need not be sent.
    pub(super) fn known(&self) -> MutexGuard<'_, HashSet<String>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As in "cannot push to s3://…". It makes the exit code 3.
    pub(super) fn cannot(&self, action: &str) -> Fault {
        Fault(format!("cannot {action} {}", self.address))
    }
}
