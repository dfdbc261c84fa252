//! How many threads a running cell may keep busy.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A cell's share of the machine's cores, which changes as the cells beside it start and finish.
#[derive(Clone, Debug)]
pub struct Share(Arc<AtomicUsize>);

impl Share {
    pub(crate) fn of(threads: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(threads)))
    }

    pub(crate) fn set(&self, threads: usize) {
        self.0.store(threads, Ordering::Relaxed);
    }

    /// How many threads to keep busy now, from 1 to [`Context::threads`](crate::Context::threads).
    /// It is cheap enough to call at every step.
    pub fn threads(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}
