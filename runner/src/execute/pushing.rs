//! Pushes each record as its cell ends, so that a machine which is taken away loses only the cells
//! that it was running. A store that fails stops no cell, and is tried again later.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Result, bail};

use super::events::{Event, Reporter};
use crate::evidence::Ending;
use crate::project::cell::Mode;
use crate::store::{Inventory, Store, Transfer};

/// After a failure the store is left alone for this many times as long as it took to fail, so that
/// cells spend little of their time waiting for one that is down.
const REST: u32 = 10;

pub(crate) struct Pushing<'a> {
    store: &'a Store<'a>,
    progress: Mutex<Progress>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    pushed: Transfer,
    /// Set once a push has failed or been skipped, since the store may then lack any record.
    retry_at: Option<Instant>,
}

impl<'a> Pushing<'a> {
    pub(crate) fn to(store: &'a Store<'a>) -> Self {
        Self { store, progress: Mutex::default() }
    }

    /// Pushes what the results folder held already, such as the last record of a runner that was killed.
    pub(crate) fn catch_up(&self, inventory: Option<&Inventory>) {
        self.attempt(|| inventory.map_or_else(|| self.push_all(), Inventory::push));
    }

    /// Fails unless the store has every record by now. A command that `is_interrupted` does not wait
    /// for a store that has failed before.
    pub(crate) fn finish(self, is_interrupted: bool) -> Result<()> {
        let Progress { mut pushed, retry_at } = *self.progress();
        match retry_at {
            Some(_) if is_interrupted => {
                bail!("not everything was pushed to {}", self.store.address)
            }
            Some(_) => pushed += self.push_all()?,
            None => {}
        }
        if !pushed.is_empty() {
            note!("Pushed {pushed} to {}", self.store.address);
        }
        Ok(())
    }

    fn push_all(&self) -> Result<Transfer> {
        Inventory::take(self.store)?.push()
    }

    fn attempt(&self, push: impl FnOnce() -> Result<Transfer>) {
        let started = Instant::now();
        match push() {
            Ok(pushed) => self.progress().pushed += pushed,
            Err(error) => {
                if self
                    .progress()
                    .retry_at
                    .replace(Instant::now() + REST * started.elapsed())
                    .is_none()
                {
                    warn!("{error:#}; the records are kept here, and it is tried again later");
                }
            }
        }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reporter for Pushing<'_> {
    fn report(&self, event: Event<'_>) {
        let Event::CellFinished { ending: Ending::Recorded(stored), .. } = event else { return };
        let retry_at = self.progress().retry_at;
        match retry_at {
            _ if stored.record.mode == Mode::Smoke => {}
            None => self.attempt(|| self.store.push_record(stored)),
            Some(time) if time <= Instant::now() => self.catch_up(None),
            Some(_) => {}
        }
    }
}
