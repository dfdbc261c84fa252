//! What the gate of a named matrix would say of one proof.

use std::collections::HashSet;

use super::ablation::must_miss;
use super::counting::Evidence;
use super::group::GroupStatus;
use super::mean::Mean;
use super::tally::{GateVerdict, Tally};
use crate::project::cell::{Cell, Target};
use crate::project::plan::{Axes, Group, Plan};
use crate::project::registry::{BASE_VARIANT, Matrix, NoAblation, Seeds};

pub(crate) struct MatrixStatus<'a> {
    pub name: &'a str,
    /// A pass, a miss or incomplete, as `gate` would exit 0, 1 or 3 for its cells alone.
    pub verdict: GateVerdict,
    /// Every cell that it plans, of whatever variant and device.
    pub tally: Tally,
    /// It passes only because of a `known_miss`.
    pub excused: bool,
    /// It covers the base variant on the device, and passes without the help of a `known_miss`.
    pub promotes: bool,
    /// Some of its cells must miss, and count as met if they do.
    pub has_ablations: bool,
    /// It asks for ablations, and the proof has none.
    pub no_ablation: Option<NoAblation>,
    /// Those of the base variant on the device.
    pub means: Vec<Mean>,
    /// The means that miss on any other variant or device, each with a cell of its group.
    pub other_missed_means: Vec<(Cell, Mean)>,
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

impl<'a> MatrixStatus<'a> {
    /// Every matrix of the registry, by name. One that names no device is taken to be on `target`.
    pub(super) fn all(
        evidence: &Evidence<'a>,
        groups: &[GroupStatus],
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
            let (tallies, means): (Vec<Tally>, Vec<Vec<Mean>>) =
                planned.iter().map(|group| seeds.count(evidence, group.first(), groups)).unzip();
            let verdicts = Vec::from_iter(planned.iter().enumerate().map(|(index, group)| {
                let verdict = tallies[index].verdict(proof, group.first(), matrix.min_pass);
                verdict.with_means(&means[index]).given(group.no_ablation)
            }));
            // A matrix that this binary cannot plan, such as one on a backend it lacks, cannot pass.
            let verdict = match planned.is_empty() {
                true => GateVerdict::Incomplete,
                false => GateVerdict::overall(verdicts.iter().copied()),
            };
            let excused =
                verdict == GateVerdict::Pass && verdicts.contains(&GateVerdict::KnownMiss);
            let base = planned
                .iter()
                .map(Group::first)
                .position(|cell| cell.variant == BASE_VARIANT && cell.target == *target);
            let others = (0..planned.len()).filter(|index| Some(*index) != base);
            let missed = |index: usize| {
                let cell = planned[index].first();
                let missed = means[index].iter().filter(|mean| mean.is_missed());
                missed.map(move |mean| (cell.clone(), mean.clone()))
            };
            Self {
                name,
                verdict,
                excused,
                promotes: base.is_some() && verdict == GateVerdict::Pass && !excused,
                has_ablations: planned.iter().any(|group| must_miss(proof, group.first())),
                no_ablation: planned.iter().find_map(|group| group.no_ablation),
                other_missed_means: others.flat_map(missed).collect(),
                means: base.map_or(Vec::new(), |index| means[index].clone()),
                base: base.map(|index| tallies[index]),
                tally: tallies.into_iter().fold(Tally::default(), Tally::merge),
                min_pass: matrix.min_pass,
                seeds,
            }
        };
        registry.matrices.iter().map(judge).collect()
    }

    /// Whether the base variant on the device has more misses than the matrix allows, or misses a mean.
    pub(crate) fn is_lost(&self) -> bool {
        self.base.is_some_and(|base| !base.can_reach(self.min_pass))
            || self.means.iter().any(|mean| mean.verdict == GateVerdict::Miss)
    }

    /// The variants on `target` whose mean is finite and misses, where the base variant's is met.
    pub(super) fn breaking_a_mean(&self, target: &Target) -> impl Iterator<Item = &str> {
        let breaks = move |(cell, mean): &&(Cell, Mean)| {
            let met = |own: &Mean| own.check == mean.check && own.verdict == GateVerdict::Pass;
            let finite = mean.value.is_some_and(|value| value.0.is_finite());
            cell.target == *target && finite && self.means.iter().any(met)
        };
        self.other_missed_means.iter().filter(breaks).map(|(cell, _)| &*cell.variant)
    }

    /// Whether a miss of the base variant at this seed lies within a pass.
    pub(super) fn allows_miss(&self, seed: u64) -> bool {
        self.verdict == GateVerdict::Pass && self.covers(seed)
    }

    /// Whether it plans the base variant on the device at this seed.
    pub(super) fn covers(&self, seed: u64) -> bool {
        self.base.is_some() && self.seeds.contains(seed)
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
            Self::Consecutive { first, count } => {
                seed.checked_sub(*first).is_some_and(|it| it < *count)
            }
            Self::Listed(seeds) => seeds.contains(&seed),
        }
    }

    /// Counts these seeds for the variant and device of `first`, and takes their means.
    fn count(
        &self,
        evidence: &Evidence,
        first: &Cell,
        groups: &[GroupStatus],
    ) -> (Tally, Vec<Mean>) {
        let group = groups.iter().find(|group| group.is_of(&first.variant, &first.target));
        let cells = group.into_iter().flat_map(|group| &group.cells);
        let within = cells.filter(|(cell, _)| self.contains(cell.seed));
        let tally: Tally =
            within.clone().map(|(cell, status)| evidence.grade(cell, status)).collect();
        let missing = self.len() - tally.current();
        let complete =
            (missing + tally.errors == 0).then(|| Vec::from_iter(within.map(|(cell, _)| *cell)));
        (
            Tally { missing, damaged: evidence.damaged.len(), ..tally },
            Mean::all(evidence, first, complete.as_deref()),
        )
    }
}
