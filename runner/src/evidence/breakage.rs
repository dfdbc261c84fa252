//! What has been seen to break a proof, and what was meant to.

use std::collections::BTreeSet;

use super::ablation::{Ablation, must_miss};
use super::counting::{CellStatus, JudgedRecord};
use super::grade::CellGrade;
use super::overlooked::Overlooked;
use super::standing::{ProofStanding, ProofStatus};
use crate::project::cell::{Cell, Target};

impl<'a> ProofStatus<'a> {
    /// What each complete cell of a variant does to the proof, on every device.
    fn ablations(&self) -> impl Iterator<Item = (&'a Cell, Ablation)> {
        let cells = self.groups.iter().flat_map(|group| &group.cells);
        cells.filter_map(|(cell, _)| Some((*cell, self.evidence.ablation(cell)?)))
    }

    /// Those of [`Self::ablations`] that must miss.
    pub(crate) fn demanded_ablations(&self) -> impl Iterator<Item = (&'a Cell, Ablation)> {
        self.ablations().filter(|(cell, _)| must_miss(self.evidence.proof, cell))
    }

    /// The variants that must miss, and have no complete run on any device.
    pub(crate) fn untried_ablations(&self) -> impl Iterator<Item = &'a String> {
        let tried = BTreeSet::from_iter(self.demanded_ablations().map(|(cell, _)| &cell.variant));
        self.evidence.proof.must_miss.variants().filter(move |variant| !tried.contains(variant))
    }

    /// How many runs of variants that must miss would count against the proof for surviving, had
    /// they not been retracted.
    pub(crate) fn retracted_survivals(&self) -> usize {
        let evidence = self.evidence;
        let cells = self.groups.iter().filter(|it| it.must_miss()).flat_map(|it| &it.cells);
        let retracted = cells.flat_map(|(_, status)| &status.retracted);
        let runs =
            retracted.filter(|it| evidence.is_current(&it.record)).map(|it| evidence.judge(it));
        let ablations = runs.map(|run| CellGrade::of_run(evidence.proof, &run).ablation);
        ablations.filter(|ablation| ablation.is_some_and(Ablation::is_survival)).count()
    }

    /// Whether it is met, although some seed is not met, is stale or has since crashed, although its
    /// examples leave a doubt, or although something that would count against it was retracted.
    pub(crate) fn is_qualified(&self) -> bool {
        let seeds = self.seeds();
        let is_doubted = |run: &JudgedRecord| {
            let mut columns = run.judgement.checks.iter().filter_map(|it| it.column.as_ref());
            columns.any(|column| column.straddles)
                || !Overlooked::all(&run.stored.record, &self.evidence.proof.checks).is_empty()
        };
        self.standing == ProofStanding::Met
            && (self.base_cells().filter_map(CellStatus::counted).any(is_doubted)
                || seeds.met < seeds.cells()
                || self.base_cells().any(|seed| seed.newer_error.is_some())
                || self.retracted_misses() + self.retracted_survivals() > 0
                || self.evidence.retracted().any(|file| file.record.is_none()))
    }

    /// The variants that break the proof at some seed or by a mean, whether or not they must.
    pub(crate) fn broken_by(&self) -> BTreeSet<&str> {
        let broken = self.ablations().filter(|(_, ablation)| *ablation == Ablation::Broken);
        let by_mean = self.matrices.iter().flat_map(|matrix| matrix.breaking_a_mean(self.target()));
        let mut variants = BTreeSet::from_iter(by_mean);
        variants.extend(broken.map(|(cell, _)| &*cell.variant));
        variants
    }

    /// Whether a variant on this device misses a mean that the base variant meets.
    pub(crate) fn breaks_a_mean(&self, variant: &str, target: &Target) -> bool {
        let mut variants = self.matrices.iter().flat_map(|matrix| matrix.breaking_a_mean(target));
        target == self.target() && variants.any(|name| name == variant)
    }

    /// Whether it passes although no seed and no variant shows that its ordinary checks can fail.
    pub(crate) fn is_never_broken(&self) -> bool {
        let proof = self.evidence.proof;
        let guarded = proof.checks.iter().any(|check| check.known_miss.is_none());
        let in_part =
            self.standing == ProofStanding::KnownMiss && proof.known_miss.is_none() && guarded;
        let seeds = self.seeds();
        (self.standing == ProofStanding::Met || in_part)
            && seeds.current() > 0
            && seeds.not_met == seeds.excused
            && self.broken_by().is_empty()
    }
}
