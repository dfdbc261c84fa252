//! Finds how many of the threads on offer are worth using.
//!
//! That depends on the model's size, on how far apart the cores are, and on what else is running, and
//! too many threads are slower than one. Since the count changes no result, training simply tries
//! half or twice as many now and then, and keeps whichever was quicker.

/// Steps in a trial. The first only moves data between caches, and is not counted.
const WINDOW: usize = 4;
/// Where the search starts on a large machine.
const FIRST_COUNT: usize = 8;
/// The share of the time that trials which fail may cost.
const WASTE: f64 = 0.01;
const LONGEST_REST: usize = 64;

pub(super) struct Pace {
    best: usize,
    /// What a unit of work cost in the latest window at `best`.
    best_cost: f64,
    trial: Option<usize>,
    tries_more: bool,
    /// Windows until the next trial.
    rest: usize,
    steps: usize,
    cost: f64,
}

impl Pace {
    pub(super) fn new() -> Self {
        let (best, trial) = (FIRST_COUNT, None);
        Self { best, best_cost: 0.0, trial, tries_more: false, rest: 2, steps: 0, cost: 0.0 }
    }

    /// How many threads the next pass should use.
    pub(super) fn count(&self, offered: usize) -> usize {
        self.trial.unwrap_or(self.best).min(offered)
    }

    /// Takes in what a unit of work cost in a step that used `count(offered)` threads.
    pub(super) fn note(&mut self, offered: usize, cost: f64) {
        if offered < 2 {
            // There is nothing to learn, and what was learned may not hold when cores come free.
            *self = Self::new();
            return;
        }
        self.cost += if self.steps > 0 { cost } else { 0.0 };
        self.steps += 1;
        if self.steps == WINDOW {
            self.end_window(offered);
            (self.steps, self.cost) = (0, 0.0);
        }
    }

    fn end_window(&mut self, offered: usize) {
        match self.trial.take() {
            Some(count) if self.cost < self.best_cost => (self.best, self.rest) = (count, 2),
            Some(_) => {
                let windows = (self.cost / self.best_cost - 1.0) / WASTE;
                self.rest = (windows as usize).clamp(2, LONGEST_REST);
                self.tries_more = !self.tries_more;
            }
            None => {
                (self.best, self.best_cost) = (self.best.min(offered), self.cost);
                self.rest -= 1;
                if self.rest == 0 {
                    self.tries_more = self.best == 1 || self.tries_more && self.best < offered;
                    self.trial = Some(match self.tries_more {
                        true => offered.min(2 * self.best),
                        false => self.best.div_ceil(2),
                    });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean cost of the second thousand steps, as a multiple of the least that any count gives.
    fn excess(offered: usize, cost: impl Fn(usize) -> f64) -> f64 {
        let (mut pace, mut total) = (Pace::new(), 0.0);
        for step in 0..2000 {
            let count = pace.count(offered);
            assert!((1..=offered).contains(&count));
            pace.note(offered, cost(count));
            total += if step < 1000 { 0.0 } else { cost(count) };
        }
        total / 1000.0 / (1..=offered).map(cost).fold(f64::INFINITY, libm::fmin)
    }

    #[test]
    fn training_settles_on_the_quickest_count() {
        for offered in [1, 2, 3, 16, 64] {
            let scales = |count| 1.0 / count as f64;
            let only_slows = |count| 1.0 + 0.3 * count as f64;
            let peaks_at_four = |count| 16.0 / count as f64 + count as f64;
            for cost in [scales, only_slows, peaks_at_four] {
                assert!(excess(offered, cost) < 1.03, "{offered}: {}", excess(offered, cost));
            }
        }
    }
}
