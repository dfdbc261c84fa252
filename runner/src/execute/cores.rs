//! Divides this machine's cores among the cells that run at once.

use std::num::NonZero;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{env, thread};

/// Where Slurm says what it has allotted, the more exact first. Not every site enforces it.
const ALLOTMENTS: [&str; 2] = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"];

/// The cores that this process may use, within its affinity, its cgroup's quota and its Slurm job.
pub(crate) fn here() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| {
        let cores = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        let allotted = ALLOTMENTS.into_iter().find_map(|name| env::var(name).ok()?.parse().ok());
        allotted.map_or(cores, |allotted| cores.min(allotted)).get()
    });
    *CORES
}

/// What the cell in a [`Seat`] asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Demand {
    Threads(usize),
    /// An equal part of the cores that the others leave, and at least one thread.
    IdleCores,
}

/// The place of one of the cells that run at once. Its demand holds until the next cell's replaces
/// it, so that no core is lent out for the moment between two. The default has no neighbours.
#[derive(Clone, Debug)]
pub(crate) struct Seat {
    demands: Arc<Mutex<Vec<Demand>>>,
    index: usize,
}

impl Default for Seat {
    fn default() -> Self {
        Self::row(1, 1).remove(0)
    }
}

impl Seat {
    /// Seats that share the machine, each with so many threads until it asks for something else.
    pub(crate) fn row(seats: usize, threads: usize) -> Vec<Self> {
        let demands = Arc::new(Mutex::new(vec![Demand::Threads(threads); seats]));
        (0..seats).map(|index| Self { demands: Arc::clone(&demands), index }).collect()
    }

    /// Returns the most threads that the demand can come to.
    pub(crate) fn ask(&self, demand: Demand) -> usize {
        self.demands()[self.index] = demand;
        match demand {
            Demand::Threads(threads) => threads,
            Demand::IdleCores => here(),
        }
    }

    /// Frees its cores for the cells that are still running.
    pub(crate) fn leave(&self) {
        self.ask(Demand::Threads(0));
    }

    /// How many threads its cell may keep busy now.
    pub(crate) fn share(&self) -> usize {
        share(&self.demands(), self.index, here())
    }

    fn demands(&self) -> MutexGuard<'_, Vec<Demand>> {
        self.demands.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn share(demands: &[Demand], index: usize, cores: usize) -> usize {
    let fixed = |demand: &Demand| match demand {
        Demand::Threads(threads) => Some(*threads),
        Demand::IdleCores => None,
    };
    fixed(&demands[index]).unwrap_or_else(|| {
        let takers = |demands: &[Demand]| demands.iter().filter(|it| fixed(it).is_none()).count();
        let (all, earlier) = (takers(demands), takers(&demands[..index]));
        let idle = cores.saturating_sub(demands.iter().filter_map(fixed).sum());
        (idle / all + usize::from(earlier < idle % all)).max(1)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn idle_cores_are_divided_evenly_and_none_is_given_twice(
            asked in prop::collection::vec(prop::option::of(0..4_usize), 1..8),
            cores in 1..20_usize,
        ) {
            let demands =
                Vec::from_iter(asked.iter().map(|it| it.map_or(Demand::IdleCores, Demand::Threads)));
            let (mut given, mut taken) = (0, Vec::new());
            for (index, asked) in asked.iter().enumerate() {
                let share = share(&demands, index, cores);
                given += share;
                match asked {
                    Some(threads) => prop_assert_eq!(share, *threads),
                    None => taken.push(share),
                }
            }
            if let Some((least, most)) = taken.iter().min().zip(taken.iter().max()) {
                prop_assert!(*least >= 1 && most - least <= 1);
                let needed = asked.iter().map(|it| it.unwrap_or(1)).sum::<usize>();
                prop_assert_eq!(given, cores.max(needed));
            }
        }
    }
}
