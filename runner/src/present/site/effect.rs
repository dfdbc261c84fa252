//! What one variant does to the proofs, seed by seed beside the base variant.

use serde::Serialize;

use super::parts::Link;
use crate::evidence::{Ablation, GroupStanding, ProofStanding};

#[derive(Default, Serialize)]
pub(super) struct Effect<'a> {
    variant: &'a str,
    /// How many proofs have a current run of it.
    tried: usize,
    breaks: Vec<Link<'a>>,
    /// It must miss, and at some seed does not.
    spares: Vec<Link<'a>>,
    /// It misses only with values that are not finite, or in some of a seed's runs.
    unsettles: Vec<Link<'a>>,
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
            let own = groups.iter().find(|group| group.variant == variant && group.has_run());
            let Some(own) = own else { continue };
            let cells = || own.cells.iter();
            let seen =
                Vec::from_iter(cells().filter_map(|(cell, _)| judged.evidence.ablation(cell)));
            let any = |kinds: &[Ablation]| seen.iter().any(|seen| kinds.contains(seen));
            let wavers = cells().any(|(_, standing)| standing.unstable);
            effect.tried += 1;
            if any(&[Ablation::Broken]) || judged.breaks_a_mean(variant, own.target) {
                effect.breaks.push(Link::of(judged));
            } else if wavers || any(&[Ablation::Diverged, Ablation::Unfinished]) {
                effect.unsettles.push(Link::of(judged));
            } else if any(&[Ablation::BaseMisses, Ablation::Unpaired]) {
                effect.also_misses.push(Link::of(judged));
            }
            if own.must_miss() && any(&[Ablation::Survived]) {
                effect.spares.push(Link::of(judged));
            }
            if own.tally.errors > 0 {
                effect.crashes.push(Link::of(judged));
            }
        }
        effect
    }
}
