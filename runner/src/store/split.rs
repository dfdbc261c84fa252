//! The split of a sweep into shards, which the first machine to start leaves in the store.
//!
//! Machines that start at different times have pulled different records, and would each work out
//! another split from their durations. A file that can be written only once makes them agree.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::connection::Store;

/// No proof's ID begins like this, and a pull leaves it alone.
const FOLDER: &str = "_splits";
const SCHEMA: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Split {
    schema: u32,
    /// The number of the shard, from 1, that runs each bundle of cells.
    pub shards: Vec<usize>,
}

impl Split {
    pub(crate) fn new(shards: Vec<usize>) -> Self {
        Self { schema: SCHEMA, shards }
    }

    /// The split that the store keeps under `key`, or else this one, which then `is_offered` to it.
    /// The key has to tell apart all plans, and every `count` of shards.
    pub(crate) fn agree(
        self,
        store: &Store,
        key: &str,
        count: usize,
        is_offered: bool,
    ) -> Result<Self> {
        let name = format!("{FOLDER}/{key}.json");
        let read = || store.bucket.get(&name, 0);
        let agree = || {
            let mut kept = read()?;
            if kept.is_none() && is_offered {
                store.bucket.add(&name, serde_json::to_vec(&self)?)?;
                kept = Some(read()?.context("the split that was written is not there")?);
            }
            let Some(bytes) = kept else { return Ok(self) };
            let kept = serde_json::from_slice::<Self>(&bytes).ok().filter(|kept| {
                kept.schema == SCHEMA
                    && kept.shards.len() == self.shards.len()
                    && kept.shards.iter().all(|shard| (1..=count).contains(shard))
            });
            kept.with_context(|| {
                format!("its {name} is no split of this sweep; choose another name with --split")
            })
        };
        agree().with_context(|| store.cannot("agree on the shards through"))
    }
}
