//! What one variant does to the proofs, seed by seed beside the base variant.

use serde::Serialize;

use super::parts::Link;
use crate::evidence::{GroupStanding, ProofStanding, SeedState};

#[derive(Default, Serialize)]
pub(super) struct Effect<'a> {
    variant: &'a str,
    /// How many proofs have a current run of it.
    tried: usize,
    /// It misses at a seed that the base variant meets.
    breaks: Vec<Link<'a>>,
    /// It misses only at seeds that the base variant does not meet, so it cannot be blamed.
    also_misses: Vec<Link<'a>>,
    crashes: Vec<Link<'a>>,
}

impl<'a> Effect<'a> {
    /// From each proof's groups on one device.
    pub(super) fn of(
        variant: &'a str,
        proofs: &[(&ProofStanding<'a>, Vec<&GroupStanding<'a>>)],
    ) -> Self {
        let mut effect = Self { variant, ..Self::default() };
        for (judged, groups) in proofs {
            let seeds = |group: Option<&&GroupStanding>, states: &[SeedState]| -> Vec<u64> {
                let cells = group.into_iter().flat_map(|group| &group.cells);
                let cells = cells.filter(|(_, standing)| states.contains(&standing.seed_state()));
                cells.map(|(cell, _)| cell.seed).collect()
            };
            let own = groups.iter().find(|group| group.variant == variant && group.has_run());
            let met_by_base = seeds(groups.iter().find(|group| group.is_base()), &[SeedState::Met]);
            let missed = seeds(own, &[SeedState::Missed, SeedState::Unstable]);
            effect.tried += usize::from(own.is_some());
            if missed.iter().any(|seed| met_by_base.binary_search(seed).is_ok()) {
                effect.breaks.push(Link::of(judged));
            } else if !missed.is_empty() {
                effect.also_misses.push(Link::of(judged));
            }
            if !seeds(own, &[SeedState::Crashed]).is_empty() {
                effect.crashes.push(Link::of(judged));
            }
        }
        effect
    }
}
