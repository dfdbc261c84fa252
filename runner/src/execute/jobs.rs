//! Shares this machine's cores and GPUs among workers that run at once.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::{iter, panic, thread};

use super::cores::{self, Seat};
use super::{gpus, worker};
use crate::project::device::Accelerator;

/// Off the CPU, a worker's own thread and its device's both spin while they wait.
const DEVICE_CORES: usize = 2;

/// How many cores one worker keeps busy.
pub(crate) fn cores_per_worker(accelerator: Accelerator, threads: usize) -> usize {
    if accelerator == Accelerator::Cpu { threads } else { threads.max(DEVICE_CORES) }
}

/// Does `work` on each task, `jobs` at once or as many as fit, and gives the results in their order.
pub(crate) fn run<T: Sync, R: Send>(
    tasks: &[T],
    accelerator_of: impl Fn(&T) -> Accelerator,
    jobs: Option<usize>,
    options: &worker::Options,
    work: impl Fn(&T, &worker::Options) -> R + Sync,
) -> Vec<R> {
    let mut results = BTreeMap::new();
    // One kind of device at a time: a GPU cell needs cores too.
    for accelerator in Accelerator::ALL {
        let tasks = Vec::from_iter(
            tasks.iter().enumerate().filter(|(_, task)| accelerator_of(task) == accelerator),
        );
        if tasks.is_empty() {
            continue;
        }
        let slots = slots(accelerator, tasks.len(), jobs, options);
        let waiting = Mutex::new(tasks.into_iter());
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |options: worker::Options| {
            let done = iter::from_fn(next).map(|(place, task)| (place, work(task, &options)));
            let done = Vec::from_iter(done);
            options.seat.leave();
            done
        };
        thread::scope(|scope| {
            let threads: Vec<_> =
                slots.into_iter().map(|options| scope.spawn(move || drain(options))).collect();
            for thread in threads {
                results.extend(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
            }
        });
    }
    results.into_values().collect()
}

/// The options of each worker that can run at one time.
fn slots(
    accelerator: Accelerator,
    tasks: usize,
    jobs: Option<usize>,
    options: &worker::Options,
) -> Vec<worker::Options> {
    let cores = cores::here();
    let each = cores_per_worker(accelerator, options.threads);
    let gpus = if accelerator == Accelerator::Gpu { gpus::visible() } else { Vec::new() };
    let devices = if accelerator == Accelerator::Cpu { cores } else { gpus.len() };
    let jobs = jobs.unwrap_or((cores / each).min(devices).max(1)).min(tasks);
    if jobs > 1 && jobs * each > cores {
        let demand = match each == options.threads {
            true => format!("with --threads {each}"),
            false => format!("with {each} cores for each {accelerator} worker"),
        };
        warn!("--jobs {jobs} {demand} asks for more than the {cores} cores here");
    }
    let slot = |(index, seat): (usize, Seat)| {
        let mut options =
            worker::Options { seat, spare: worker::Spare::default(), ..options.clone() };
        if gpus.len() > 1 {
            options.env.push((gpus::VARIABLE.to_owned(), gpus[index % gpus.len()].clone()));
        }
        options
    };
    Seat::row(jobs, each).into_iter().enumerate().map(slot).collect()
}
