//! What one variant does to one proof, seed by seed beside the base variant.

use serde::Serialize;

use crate::evidence::{Ablation, GroupStatus, ProofStatus};

/// The gravest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Effect {
    /// At some seed it does not break what it must.
    Spares,
    Breaks,
    /// It misses only with values that are not finite, or in some of a seed's runs.
    Unsettles,
    Crashes,
    /// It misses only at seeds that the base variant does not meet, so it cannot be blamed.
    AlsoMisses,
}

impl Effect {
    /// It is empty if every seed is met.
    pub(super) fn all(judged: &ProofStatus, group: &GroupStatus) -> Vec<Self> {
        let cells = || group.cells.iter();
        let seen = Vec::from_iter(cells().filter_map(|(cell, _)| judged.evidence.ablation(cell)));
        let any = |kinds: &[Ablation]| seen.iter().any(|seen| kinds.contains(seen));
        let wavers = cells().any(|(_, status)| status.unstable);
        let miss = if any(&[Ablation::Broken]) || judged.breaks_a_mean(group.variant, group.target)
        {
            Some(Self::Breaks)
        } else if wavers || any(&[Ablation::Diverged, Ablation::Unfinished]) {
            Some(Self::Unsettles)
        } else {
            any(&[Ablation::BaseMisses, Ablation::Unpaired]).then_some(Self::AlsoMisses)
        };
        let spares =
            (group.must_miss() && seen.iter().any(|it| it.is_survival())).then_some(Self::Spares);
        let crashes = (group.tally.errors > 0).then_some(Self::Crashes);
        [spares, miss, crashes].into_iter().flatten().collect()
    }
}
