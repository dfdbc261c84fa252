//! The flags with which `run`, `sweep` and `gate` choose a store.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::execute::pushing::Pushing;
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::store_address::StoreAddress;
use crate::record::project::Project;
use crate::store::{Inventory, Store};

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub(super) struct StoreFlags {
    /// The store to share records through, such as s3://bucket/proofs [default: the registry's]
    #[arg(long, value_name = "URL")]
    store: Option<StoreAddress>,
    /// Use only the results folder, though the registry names a store
    #[arg(long, conflicts_with = "store")]
    no_store: bool,
}

impl StoreFlags {
    /// As they were given, for a command that is offered for copying.
    pub(super) fn words(&self) -> Vec<String> {
        let named =
            self.store.iter().flat_map(|address| ["--store".to_owned(), address.to_string()]);
        named.chain(self.no_store.then(|| "--no-store".to_owned())).collect()
    }

    pub(super) fn open<'p>(&self, project: &'p Project) -> Result<Option<Store<'p>>> {
        let address =
            self.store.as_ref().or(project.registry.store.as_ref()).filter(|_| !self.no_store);
        address.map(|address| Store::open(address, &project.results)).transpose()
    }
}

/// Brings the results folder up to date before it is judged.
pub(super) fn pull<'s>(store: &'s Store) -> Result<Inventory<'s>> {
    let mut inventory = Inventory::take(store)?;
    let pulled = inventory.pull()?;
    if !pulled.is_empty() {
        note!("Pulled {pulled} from {}", store.address);
    }
    Ok(inventory)
}

/// What the pushes of a command add to its exit code. Its own results have been shown by now.
pub(super) fn finish(pushing: Option<Pushing>, cancel: &AtomicBool) -> Exit {
    match pushing.map(|pushing| pushing.finish(cancel.load(Ordering::Relaxed))) {
        Some(Err(error)) => {
            terminal::error(&format!("{error:#}; the records are kept here, for `push` to send"));
            Exit::Incomplete
        }
        _ => Exit::Pass,
    }
}
