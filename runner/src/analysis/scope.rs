//! The cells of a plan that `calibrate` and `regress` read.

use serde::Serialize;

use crate::evidence::must_miss;
use crate::project::cell::{Cell, Target};
use crate::project::name::ProofId;
use crate::project::plan::{Group, Plan};
use crate::project::registry::BASE_VARIANT;

pub(crate) struct Scope<'a> {
    pub plan: &'a Plan<'a>,
    /// No seeds were asked for, so each group stands for every seed that has a record.
    pub every_seed: bool,
}

impl<'a> Scope<'a> {
    /// Without the variants that must miss, whose measurements are meant to be bad.
    pub(super) fn groups(&self) -> impl Iterator<Item = &'a Group<'a>> {
        self.plan.groups.iter().filter(|group| !must_miss(group.proof, group.first()))
    }

    pub(super) fn covers(&self, group: &Group, cell: &Cell) -> bool {
        match self.every_seed {
            true => *cell == Cell { seed: cell.seed, ..group.first().clone() },
            false => group.cells.binary_search(cell).is_ok(),
        }
    }
}

/// What the seeds of a group share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Subject {
    pub proof: ProofId,
    pub variant: String,
    #[serde(flatten)]
    pub target: Target,
}

impl Subject {
    pub(super) fn of(cell: &Cell) -> Self {
        let Cell { proof, variant, target, .. } = cell.clone();
        Self { proof, variant, target }
    }

    /// Such as `P029 narrow on gpu/cuda`. Leave out a device that goes without saying.
    pub(crate) fn name(&self, with_device: bool) -> String {
        let mut name = self.proof.to_string();
        name.extend((self.variant != BASE_VARIANT).then(|| format!(" {}", self.variant)));
        name.extend(with_device.then(|| format!(" on {}", self.target)));
        name
    }

    /// Whether any proof appears on two devices.
    pub(crate) fn need_devices<'s>(subjects: impl IntoIterator<Item = &'s Self>) -> bool {
        let mut seen = std::collections::BTreeMap::new();
        subjects
            .into_iter()
            .any(|one| *seen.entry(&one.proof).or_insert(&one.target) != &one.target)
    }
}
