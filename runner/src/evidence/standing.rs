//! A proof's standing: the one answer, over all its seeds, that every reader shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::ablation::{Ablation, must_miss};
use super::counting::{CellStatus, Evidence, JudgedRecord, State};
use super::group::GroupStatus;
use super::matrix::MatrixStatus;
use super::mean::Mean;
use super::tally::{GateVerdict, Tally};
use super::versions::MixedVersions;
use crate::project::cell::{Budget, Cell, Target};
use crate::project::registry::{BASE_VARIANT, Check, Over};
use crate::record::Outcome;
use crate::record::results::Stored;

/// In order of precedence: the first that applies is the standing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProofStanding {
    Error,
    NotMet,
    KnownMiss,
    Met,
    Stale,
    Missing,
}

/// What the records of a proof come to, for a reader who asks about one device.
pub(crate) struct ProofStatus<'a> {
    pub evidence: &'a Evidence<'a>,
    /// The worst of [`Self::devices`]. Another device can make it worse, but cannot stand in for this one.
    pub standing: ProofStanding,
    /// This device, and any other with a record of the base variant or of one that must miss.
    pub devices: BTreeMap<Target, ProofStanding>,
    /// By name.
    pub matrices: Vec<MatrixStatus<'a>>,
    pub groups: Vec<GroupStatus<'a>>,
    /// The default seed of the base variant on this device.
    pub default_cell: Cell,
    pub default_seed: CellStatus<'a>,
}

impl<'a> ProofStatus<'a> {
    pub(crate) fn of(evidence: &'a Evidence<'a>, target: &Target) -> Self {
        let groups = GroupStatus::all(evidence);
        let matrices_on = |target| MatrixStatus::all(evidence, &groups, target);
        let matrices = matrices_on(target);
        let here = ProofStanding::on_device(evidence, &groups, target, &matrices);

        let bears = |group: &&GroupStatus| group.is_base() || group.must_miss();
        let mut others = BTreeSet::from_iter(groups.iter().filter(bears).map(|group| group.target));
        others.remove(target);
        let mut devices = BTreeMap::from_iter(others.into_iter().map(|other| {
            (other.clone(), ProofStanding::on_device(evidence, &groups, other, &matrices_on(other)))
        }));
        let failures = devices.values().copied().filter(|other| *other < ProofStanding::Met);
        let standing = failures.fold(here, ProofStanding::min);
        devices.insert(target.clone(), here);

        let default_cell = Cell {
            proof: evidence.proof.id.clone(),
            variant: BASE_VARIANT.to_owned(),
            target: target.clone(),
            budget: Budget::Full,
            seed: evidence.proof.seed,
        };
        let default_seed = evidence.status(&default_cell);
        Self { evidence, standing, devices, matrices, groups, default_cell, default_seed }
    }

    pub(crate) fn target(&self) -> &Target {
        &self.default_cell.target
    }

    /// The base variant on this device.
    pub(crate) fn base(&self) -> Option<&GroupStatus<'a>> {
        self.groups.iter().find(|group| group.is_of(BASE_VARIANT, self.target()))
    }

    /// The count of [`Self::base`].
    pub(crate) fn seeds(&self) -> Tally {
        self.base().map_or_else(Tally::default, |base| base.tally)
    }

    /// Whether any seed of the base variant is current on this device, or else stale.
    pub(crate) fn state(&self) -> State {
        match self.seeds() {
            seeds if seeds.current() > 0 => State::Current,
            seeds if seeds.cells() > 0 => State::Stale,
            _ => State::Missing,
        }
    }

    /// What `gate` says of the default seed alone.
    pub(crate) fn default_verdict(&self) -> GateVerdict {
        let Self { evidence, default_cell: cell, default_seed, .. } = self;
        let tally = Tally::from_iter([evidence.grade(cell, default_seed)]);
        let tally = Tally { damaged: evidence.damaged.len(), ..tally };
        tally.verdict(evidence.proof, cell, 1.0).with_means(&Mean::all(evidence, cell, None))
    }

    /// Whether seeds have run on this device, but no matrix of them is complete enough to judge a mean.
    pub(crate) fn awaits_matrix(&self) -> bool {
        self.seeds().current() > 0 && lacks_a_mean(self.evidence, &self.matrices)
    }

    /// Each check with a `known_miss` that has been judged on this device, and whether it missed.
    pub(crate) fn known_misses(&self) -> impl Iterator<Item = (&'a Check, bool)> {
        let marked = self.evidence.proof.checks.iter().filter(|check| check.known_miss.is_some());
        marked.filter_map(|check| {
            let missed = match check.over {
                Over::Seed => {
                    let samples = self.base()?.values(check).into_iter();
                    samples.map(|(_, value)| !check.bound.admits(value)).max()
                }
                Over::Mean => {
                    let own = means(&self.matrices).filter(|mean| mean.check == *check);
                    own.map(Mean::is_missed).max()
                }
            };
            Some((check, missed?))
        })
    }

    /// The matrices that the proof passes on its merits, the one with most seeds last.
    pub(crate) fn promoted_by(&self) -> Vec<&'a str> {
        let mut passed = Vec::from_iter(self.matrices.iter().filter(|matrix| matrix.promotes));
        passed.sort_by_key(|matrix| matrix.seeds.len());
        passed.into_iter().map(|matrix| matrix.name).collect()
    }

    /// The largest matrix that it passes, unless a miss or an error elsewhere outweighs that. A
    /// known miss does too, or the choice of matrix would hide it.
    pub(crate) fn promotion(&self) -> Option<&'a str> {
        self.promoted_by().pop().filter(|_| self.standing == ProofStanding::Met)
    }

    /// Whether the base variant misses on this device at a seed for which no matrix answers.
    pub(crate) fn has_miss_outside_matrices(&self) -> bool {
        let is_outside = |(cell, status): &(&Cell, CellStatus)| {
            status.outcome == Some(Outcome::NotMet)
                && !status.is_excused()
                && !self.matrices.iter().any(|matrix| matrix.covers(cell.seed))
        };
        self.evidence.proof.known_miss.is_none()
            && self.base().is_some_and(|base| base.cells.iter().any(is_outside))
    }

    /// The other devices on which the default seed is current.
    pub(crate) fn default_seed_elsewhere(&self) -> impl Iterator<Item = &'a Target> {
        let is_twin = |(cell, status): &(&Cell, CellStatus)| {
            cell.seed == self.default_cell.seed && status.state == State::Current
        };
        let others =
            self.groups.iter().filter(|group| group.is_base() && group.target != self.target());
        others.filter(move |group| group.cells.iter().any(is_twin)).map(|group| group.target)
    }

    /// The cells of [`Self::base`].
    pub(crate) fn base_cells(&self) -> impl Iterator<Item = &CellStatus<'a>> {
        self.base().into_iter().flat_map(|base| &base.cells).map(|(_, status)| status)
    }

    /// Over every variant on this device.
    pub(crate) fn mixed_versions(&self) -> MixedVersions {
        let here = self.groups.iter().filter(|group| group.target == self.target());
        MixedVersions::of(here.flat_map(|group| &group.cells).map(|(_, status)| status))
    }

    /// How many seeds count as something other than what was recorded.
    pub(crate) fn overturned(&self) -> usize {
        let counted = self.base_cells().filter_map(CellStatus::counted);
        counted.filter_map(JudgedRecord::overturned).count()
    }

    /// How many runs would count as misses on some device, had they not been retracted.
    pub(crate) fn retracted_misses(&self) -> usize {
        let would_miss = |stored: &&&Stored| {
            self.evidence.is_current(&stored.record)
                && self.evidence.judge(stored).counts_as() == Outcome::NotMet
        };
        let cells = self.groups.iter().filter(|group| group.is_base()).flat_map(|it| &it.cells);
        cells.flat_map(|(_, status)| &status.retracted).filter(would_miss).count()
    }
}

impl ProofStanding {
    fn on_device(
        evidence: &Evidence,
        groups: &[GroupStatus],
        target: &Target,
        matrices: &[MatrixStatus],
    ) -> Self {
        let proof = evidence.proof;
        let base = groups.iter().find(|group| group.is_of(BASE_VARIANT, target));
        let (cells, tally) =
            base.map_or((&[][..], Tally::default()), |base| (&base.cells, base.tally));
        let stands = |(cell, status): &(&Cell, CellStatus)| {
            let allowed = || matrices.iter().any(|matrix| matrix.allows_miss(cell.seed));
            let missed = status.outcome == Some(Outcome::NotMet) && !status.is_excused();
            missed && (status.unstable || !allowed())
        };
        let survives = |(cell, _): &(&Cell, CellStatus)| {
            must_miss(proof, cell) && evidence.ablation(cell).is_some_and(Ablation::is_survival)
        };
        let mut here = groups.iter().filter(|group| group.target == target);
        if tally.errors > 0 || !evidence.damaged.is_empty() {
            Self::Error
        } else if here.any(|group| group.cells.iter().any(survives)) {
            Self::NotMet
        } else if tally.not_met > 0 && proof.known_miss.is_some() {
            // It excuses every miss, so none is left to count against the proof.
            Self::KnownMiss
        } else if cells.iter().any(stands) || matrices.iter().any(MatrixStatus::is_lost) {
            Self::NotMet
        } else if tally.excused > 0 || means(matrices).any(Mean::is_missed) {
            Self::KnownMiss
        } else if tally.current() > 0 {
            if lacks_a_mean(evidence, matrices) { Self::Missing } else { Self::Met }
        } else if tally.cells() > 0 {
            Self::Stale
        } else {
            Self::Missing
        }
    }

    /// Whether it is an error, or a miss that nothing excuses.
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Error | Self::NotMet)
    }
}

/// The means of the base variant that have been judged.
fn means<'m>(matrices: &'m [MatrixStatus]) -> impl Iterator<Item = &'m Mean> {
    matrices.iter().flat_map(|matrix| &matrix.means).filter(|mean| mean.value.is_some())
}

fn lacks_a_mean(evidence: &Evidence, matrices: &[MatrixStatus]) -> bool {
    evidence.proof.checks.iter().any(|check| check.over == Over::Mean)
        && means(matrices).next().is_none()
}

impl fmt::Display for ProofStanding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Error => "error",
            Self::NotMet => "not met",
            Self::KnownMiss => "known miss",
            Self::Met => "met",
            Self::Stale => "stale",
            Self::Missing => "missing",
        })
    }
}
