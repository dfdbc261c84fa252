//! What the gate of a named matrix would say of one proof.

use std::collections::HashSet;

use super::counting::Evidence;
use super::group::GroupStanding;
use super::tally::{Tally, Verdict};
use crate::project::cell::{Mode, Target};
use crate::project::plan::{Axes, Group, Plan};
use crate::project::registry::{BASE_VARIANT, Matrix, Seeds};

pub(crate) struct MatrixStanding<'a> {
    pub name: &'a str,
    /// A pass, a miss or incomplete, as `gate` would exit 0, 1 or 3.
    pub verdict: Verdict,
    /// Every cell that it plans, of whatever variant and device.
    pub tally: Tally,
    /// It passes only because of a `known_miss`.
    pub excused: bool,
    /// It covers the base variant on the device, and passes without the help of a `known_miss`.
    pub promotes: bool,
    /// Its cells of the base variant on the device, if it has any.
    base: Option<Tally>,
    min_pass: f64,
    pub(super) seeds: SeedSet,
}

/// A matrix may have a million seeds, so the few records are looked up in it and not the reverse.
pub(super) enum SeedSet {
    Consecutive { first: u64, count: u64 },
    Listed(HashSet<u64>),
}

impl<'a> MatrixStanding<'a> {
    /// Every matrix of the registry, by name. One that names no device is taken to be on `target`.
    pub(super) fn all(
        evidence: &Evidence<'a>,
        groups: &[GroupStanding],
        target: &Target,
    ) -> Vec<Self> {
        let Evidence { proof, registry, suite, .. } = *evidence;
        let judge = |(name, matrix): (&'a String, &Matrix)| {
            let seeds = match &matrix.seeds {
                Seeds::Count(count) => SeedSet::Consecutive { first: proof.seed, count: *count },
                Seeds::List(seeds) => SeedSet::Listed(seeds.iter().copied().collect()),
            };
            let plan = Plan::new(registry, suite, &[proof], &one_seed_on(matrix, target));
            let planned = plan.map_or(Vec::new(), |plan| plan.groups);
            let tallies = Vec::from_iter(planned.iter().map(|group| Tally {
                damaged: evidence.damaged.len(),
                ..seeds.tally(group, groups)
            }));
            let verdicts = Vec::from_iter(
                tallies.iter().map(|tally| tally.verdict(proof, Mode::Full, matrix.min_pass)),
            );
            // A matrix that this binary cannot plan, such as one on a backend it lacks, cannot pass.
            let verdict = match planned.is_empty() {
                true => Verdict::Incomplete,
                false => Verdict::overall(verdicts.iter().copied()),
            };
            let excused = verdict == Verdict::Pass && verdicts.contains(&Verdict::KnownMiss);
            let base = planned
                .iter()
                .map(Group::first)
                .position(|cell| cell.variant == BASE_VARIANT && cell.target == *target);
            Self {
                name,
                verdict,
                excused,
                promotes: base.is_some() && verdict == Verdict::Pass && !excused,
                base: base.map(|index| tallies[index]),
                tally: tallies.into_iter().fold(Tally::default(), Tally::merge),
                min_pass: matrix.min_pass,
                seeds,
            }
        };
        registry.matrices.iter().map(judge).collect()
    }

    /// Whether the base variant on the device has more misses than the matrix allows.
    pub(crate) fn is_lost(&self) -> bool {
        self.base.is_some_and(|base| !base.can_reach(self.min_pass))
    }

    /// Whether a miss of the base variant at this seed lies within a pass.
    pub(super) fn allows_miss(&self, seed: u64) -> bool {
        self.promotes && self.seeds.contains(seed)
    }
}

/// Axes that plan the groups of a matrix without listing their seeds.
fn one_seed_on(matrix: &Matrix, target: &Target) -> Axes {
    let mut matrix = Matrix { seeds: Seeds::Count(1), ..matrix.clone() };
    if matrix.accelerators.is_empty() {
        matrix.accelerators.push(target.accelerator);
        if matrix.backends.is_empty() {
            matrix.backends.push(target.backend.clone());
        }
    }
    Axes::of(matrix)
}

impl SeedSet {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Consecutive { count, .. } => *count as usize,
            Self::Listed(seeds) => seeds.len(),
        }
    }

    fn contains(&self, seed: u64) -> bool {
        match self {
            Self::Consecutive { first, count } => seed.wrapping_sub(*first) < *count,
            Self::Listed(seeds) => seeds.contains(&seed),
        }
    }

    /// Counts these seeds for the variant and device of a planned group.
    fn tally(&self, planned: &Group, groups: &[GroupStanding]) -> Tally {
        let first = planned.first();
        let group = groups.iter().find(|group| group.is_of(&first.variant, &first.target));
        let cells = group.into_iter().flat_map(|group| &group.cells);
        let within = cells.filter(|(cell, _)| self.contains(cell.seed));
        let tally: Tally = within.map(|(_, standing)| standing.outcome).collect();
        Tally { missing: self.len() - tally.current(), ..tally }
    }
}
