//! Evidence is provisional until it passes a named matrix.

use super::{Evidence, Verdict};
use crate::project::cell::{Mode, Target};
use crate::project::plan::{Axes, Group, Plan};
use crate::project::registry::{BASE_VARIANT, Matrix, Seeds};
use crate::record::project::Project;

impl Evidence<'_> {
    /// The matrices whose `gate` this proof passes on its merits, the one with most seeds last.
    /// Only those that cover the base variant on `target` count; one that names no device does.
    pub(crate) fn promoted_by<'p>(&self, project: &'p Project, target: &Target) -> Vec<&'p str> {
        let seeds = |matrix: &Matrix| match &matrix.seeds {
            Seeds::Count(count) => *count,
            Seeds::List(seeds) => seeds.len() as u64,
        };
        let is_own = |group: &Group| {
            group.first().variant == BASE_VARIANT && group.first().target == *target
        };
        let passes = |matrix: &Matrix| {
            let mut matrix = matrix.clone();
            if matrix.accelerators.is_empty() {
                matrix.accelerators.push(target.accelerator);
                if matrix.backends.is_empty() {
                    matrix.backends.push(target.backend.clone());
                }
            }
            // A matrix that this binary cannot plan, such as one on a backend it lacks, promotes nothing.
            Plan::new(&project.registry, project.suite, &[self.proof], &Axes::of(matrix)).is_ok_and(
                |plan| {
                    plan.groups.iter().any(is_own)
                        && plan.groups.iter().all(|group| {
                            let verdict = self.tally(&group.cells).verdict(
                                self.proof,
                                Mode::Full,
                                plan.min_pass,
                            );
                            matches!(verdict, Verdict::Pass | Verdict::UnexpectedPass)
                        })
                },
            )
        };
        let mut matrices: Vec<_> = project.registry.matrices.iter().collect();
        matrices.retain(|(_, matrix)| seeds(matrix) <= self.records.len() as u64 && passes(matrix));
        matrices.sort_by_key(|(_, matrix)| seeds(matrix));
        matrices.into_iter().map(|(name, _)| name.as_str()).collect()
    }
}
