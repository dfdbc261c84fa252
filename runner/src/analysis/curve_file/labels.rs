//! The usual names of the columns that tell a log's rows apart, beside its scale.

use crate::analysis::table::fold;

/// What loggers count, from the finest to the coarsest.
pub(super) const STEPS: &[&str] =
    &["step", "global_step", "trainer/global_step", "steps", "iteration", "iter"];
pub(super) const SEEDS: &[&str] = &["seed", "trial", "fold", "replicate"];
/// Runs may be replicates, and may as well be different experiments.
pub(super) const RUNS: &[&str] = &["run", "run_id", "run_name", "version"];
/// What tells apart curves that must never be averaged.
pub(super) const SERIES: &[&str] =
    &["tag", "key", "metric", "variable", "split", "task", "dataset", "model", "name", "variant"];

/// All of them. Those that count steps come last.
pub(super) fn all() -> impl Iterator<Item = &'static str> {
    [SERIES, SEEDS, RUNS, STEPS].into_iter().flatten().copied()
}

pub(super) fn is_among(heading: &str, names: &[&str]) -> bool {
    names.iter().any(|name| fold(name) == fold(heading))
}
