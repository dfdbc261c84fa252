//! How many threads the kernels run on. It changes their speed, and never their results: work is
//! only ever split across outputs, and each sum stays whole on one thread.

mod chunks;
mod pool;

use std::{cell::Cell, sync::Mutex};

pub(crate) use self::chunks::add_by_chunks;
use crate::InstructionSet;

/// Handing work to another thread takes a few microseconds, so a part should take longer than
/// that. Work is counted in the multiply-adds of a product that would take as long.
const LEAST_WORK: usize = 200_000;

thread_local!(static CURRENT: Cell<Threads> = const { Cell::new(Threads::ONE) });

/// How many threads the kernels may use, the calling one included.
///
/// The others start when work is first split, and stay until the calling thread ends. One that has
/// nothing to do gives its core to any program that wants it, and soon sleeps.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    busy: usize,
    most: usize,
    least_work: usize,
}

impl Threads {
    /// The calling thread alone.
    pub const ONE: Self = Self { busy: 1, most: 1, least_work: LEAST_WORK };

    /// `busy` threads for now, of the `most` that the calling thread will ever ask for.
    pub fn new(busy: usize, most: usize) -> Self {
        Self { busy: busy.max(1), most: most.max(busy), ..Self::ONE }
    }

    /// Splits even the smallest work, which is slow, but lets a small test reach every split.
    #[must_use]
    pub fn splitting_everything(self) -> Self {
        Self { least_work: 0, ..self }
    }

    /// Does `work` with this thread's kernels on these threads.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        let before = CURRENT.replace(self);
        let result = work();
        CURRENT.set(before);
        result
    }
}

/// How many parts this much work is worth splitting into.
pub fn parts_for(work: usize) -> usize {
    let Threads { busy, least_work, .. } = CURRENT.get();
    work.checked_div(least_work).map_or(busy, |parts| parts.clamp(1, busy))
}

/// How many of `count` things each part takes: a multiple of `unit`, and never zero.
pub(crate) fn share(count: usize, parts: usize, unit: usize) -> usize {
    count.div_ceil(parts).max(1).next_multiple_of(unit)
}

/// Does `work` on each part, side by side. A thread takes the part of its own number if it can, so
/// that it finds in its cache the rows that it last worked on.
pub fn for_each<T: Send>(parts: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    let mut parts = parts.into_iter().peekable();
    let Some(first) = parts.next() else { return };
    if parts.peek().is_none() {
        return work(first);
    }
    let parts = std::iter::once(first).chain(parts);
    let (Threads { busy, most, .. }, set) = (CURRENT.get(), InstructionSet::current());
    if busy == 1 || !pool::join_one_of(most) {
        return parts.for_each(work);
    }
    let parts = Vec::from_iter(parts.map(|part| Mutex::new(Some(part))));
    pool::run(parts.len(), &|preferred| {
        let in_turn = parts[preferred..].iter().chain(&parts[..preferred]);
        let part = in_turn.filter_map(|part| part.lock().ok()?.take()).next();
        set.run(|| Threads::ONE.run(|| work(part.expect("there is a part for each call"))));
    });
}
