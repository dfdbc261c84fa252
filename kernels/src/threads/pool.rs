//! A pool of rayon's, kept awake through the short gaps between kernels.
//!
//! Rayon puts a thread to sleep after some 20 µs without work, and in a virtual machine waking it
//! takes longer than many a kernel does. So threads here wait a little longer first. They wait by
//! yielding, which costs other programs nothing when the cores are shared.

use std::{
    cell::{Cell, OnceCell},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield, current_thread_index};

const PATIENCE: Duration = Duration::from_micros(500);

thread_local! {
    static POOL: OnceCell<Option<ThreadPool>> = const { OnceCell::new() };
    static IS_AWAKE: Cell<bool> = const { Cell::new(false) };
}

/// Makes the calling thread the first member of a pool of `size`, and says whether it is one. It is
/// not if the system has no threads to give, or if it works for another pool.
pub(super) fn join_one_of(size: usize) -> bool {
    let build = || ThreadPoolBuilder::new().num_threads(size).use_current_thread().build().ok();
    POOL.with(|pool| pool.get_or_init(build).is_some())
}

/// Calls `work` `count` times, side by side, each with its thread's number below `count`. The caller
/// makes any call that no other thread has started, so it never waits for one that has no core.
pub(super) fn run(count: usize, work: &(dyn Fn(usize) + Sync)) {
    let unfinished = AtomicUsize::new(count - 1);
    rayon_core::in_place_scope(|scope| {
        for _ in 1..count {
            scope.spawn(|_| {
                let number = current_thread_index().unwrap_or(0);
                work(number % count);
                if number > 0 {
                    stay_awake(number);
                }
                unfinished.fetch_sub(1, Ordering::Relaxed);
            });
        }
        work(0);
        help_until(|| unfinished.load(Ordering::Relaxed) == 0);
    });
}

/// Has this thread look for more work, once the job that it is in has ended.
fn stay_awake(number: usize) {
    if !IS_AWAKE.get() {
        rayon_core::spawn(move || {
            // Another thread may have stolen this, and it has no use for it.
            if current_thread_index() == Some(number) && !IS_AWAKE.replace(true) {
                help_until(|| false);
                IS_AWAKE.set(false);
            }
        });
    }
}

/// Does the pool's jobs until `is_done`, or until there has been none for too long.
fn help_until(is_done: impl Fn() -> bool) {
    let mut idle_since = None;
    while !is_done() {
        if rayon_core::yield_now() == Some(Yield::Executed) {
            idle_since = None;
        } else if idle_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            thread::yield_now();
        } else {
            return;
        }
    }
}
