//! Stands in for the clouds' clients in a build that leaves them out, and refuses every store.

use anyhow::{Result, bail};

use crate::project::store_address::StoreAddress;

pub(super) enum Bucket {}

impl Bucket {
    pub(super) fn open(address: &StoreAddress) -> Result<Self> {
        bail!(
            "this binary was built without stores, and cannot use {address}; install the wheel, or \
             build with `--features store` in proof-runner's own checkout, or give your suite's \
             dependency on proof-runner features = [\"store\"]"
        )
    }

    pub(super) fn list(&self, _folder: &str) -> Result<Vec<(String, u64)>> {
        match *self {}
    }

    pub(super) fn get(&self, _name: &str, _size: u64) -> Result<Option<Vec<u8>>> {
        match *self {}
    }

    pub(super) fn add(&self, _name: &str, _bytes: Vec<u8>) -> Result<bool> {
        match *self {}
    }

    pub(super) fn can_hold(&self, _name: &str) -> bool {
        match *self {}
    }
}
