//! Pushes each record as its cell ends, so that a machine which is taken away loses only the cells
//! that it was running. A store that fails stops no cell, and is tried again at the end.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::events::{Event, Reporter};
use crate::evidence::Ending;
use crate::project::cell::Mode;
use crate::store::{Inventory, Store, Transfer};

pub(crate) struct Pushing<'a> {
    store: &'a Store<'a>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    pushed: Transfer,
    has_failed: bool,
}

impl<'a> Pushing<'a> {
    pub(crate) fn to(store: &'a Store<'a>) -> Self {
        Self { store, progress: Mutex::default() }
    }

    /// Pushes what the results folder held already, such as the last record of a runner that was killed.
    pub(crate) fn catch_up(&self, inventory: Option<&Inventory>) {
        self.note(inventory.map_or_else(|| self.push_all(), Inventory::push));
    }

    /// Fails unless the store has every record by now.
    pub(crate) fn finish(self) -> Result<()> {
        let Progress { mut pushed, has_failed } =
            *self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        if has_failed {
            pushed += self.push_all()?;
        }
        if !pushed.is_empty() {
            note!("Pushed {pushed} to {}", self.store.address);
        }
        Ok(())
    }

    fn push_all(&self) -> Result<Transfer> {
        Inventory::take(self.store)?.push()
    }

    fn note(&self, result: Result<Transfer>) {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        match result {
            Ok(pushed) => progress.pushed += pushed,
            Err(error) if !std::mem::replace(&mut progress.has_failed, true) => {
                warn!("{error:#}; the records are kept here, and it is tried again at the end");
            }
            Err(_) => {}
        }
    }
}

impl Reporter for Pushing<'_> {
    fn report(&self, event: Event<'_>) {
        if let Event::CellFinished { ending: Ending::Recorded(stored), .. } = event
            && stored.record.mode != Mode::Smoke
        {
            self.note(self.store.push_record(stored));
        }
    }
}
