//! What the baseline lacks. Only what is new since the baseline cannot have got worse, so any other
//! absence keeps `regress` from passing.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::analysis::change::Pair;
use crate::analysis::scope::{Scope, Subject};
use crate::evidence::Evidence;
use crate::execute::baseline::Baseline;
use crate::project::cell::Cell;
use crate::project::plan::Group;
use crate::project::registry::Registry;
use crate::project::seeds;
use crate::project::text::some_of;

/// A group, some of its seeds or one of its measurements.
#[derive(Serialize)]
pub(crate) struct NotCompared {
    #[serde(flatten)]
    pub subject: Subject,
    pub measurement: Option<String>,
    /// It follows the words "In the baseline".
    pub reason: String,
    /// It did not exist at the baseline, under this name or another.
    pub new: bool,
    /// The seeds that the baseline's code could supply.
    #[serde(skip)]
    pub(super) seeds: BTreeSet<u64>,
}

pub(super) struct Absences<'a> {
    scope: &'a Scope<'a>,
    baseline: &'a Baseline,
    /// The names in the baseline's registry that today's lacks. A new name may be one of these.
    former_proofs: Vec<String>,
    former_variants: Vec<String>,
}

impl NotCompared {
    fn new(subject: Subject, reason: String) -> Self {
        Self { subject, measurement: None, reason, new: false, seeds: BTreeSet::new() }
    }

    /// For a slice that has only examples which the baseline lacks.
    pub(super) fn of_new_examples(subject: &Subject, name: String) -> Self {
        let absent = Self::unheard_of(subject.clone(), "none of these examples had a value", &[]);
        Self { measurement: Some(name), ..absent }
    }

    /// For a name that the baseline did not have, while it had the `former` ones that today lacks.
    fn unheard_of(subject: Subject, reason: &str, former: &[String]) -> Self {
        let reason = match former {
            [] => reason.to_owned(),
            _ => format!(
                "{reason}, but may have gone by a name that is now gone ({}); rename in a change of its own, or select only the other proofs",
                some_of(former)
            ),
        };
        Self { new: former.is_empty(), ..Self::new(subject, reason) }
    }
}

impl<'a> Absences<'a> {
    pub(super) fn new(today: &Registry, scope: &'a Scope<'a>, baseline: &'a Baseline) -> Self {
        let proofs = baseline.registry.iter().flat_map(|then| &then.proofs);
        let proofs = proofs.filter(|proof| today.proof(&proof.id).is_err());
        let variants = baseline.registry.iter().flat_map(|then| then.variants.declared());
        let variants = variants.map(|(name, _)| name).filter(|name| !today.variants.declares(name));
        Self {
            scope,
            baseline,
            former_proofs: proofs.map(|proof| proof.id.to_string()).collect(),
            former_variants: variants.cloned().collect(),
        }
    }

    /// For a group of which the baseline has no selected cell.
    pub(super) fn of_group(&self, group: &Group, today: &Evidence) -> NotCompared {
        let subject = Subject::of(group.first());
        match &self.baseline.registry {
            Some(then) if then.proof(&subject.proof).is_err() => {
                NotCompared::unheard_of(subject, "it was not in the registry", &self.former_proofs)
            }
            // Any point could have been run there with `--param`, so only a name can be new.
            Some(then) if then.variants.params(&subject.variant).is_err() => {
                let reason = "the variant was not in the registry";
                NotCompared::unheard_of(subject, reason, &self.former_variants)
            }
            _ => {
                let known = self.baseline.unusable.get(&subject.proof).map(String::as_str);
                let reason = known.unwrap_or("it has no records of the selected cells").to_owned();
                let have_run = today.cells().filter(|cell| {
                    self.scope.covers(group, cell) && today.status(cell).is_complete()
                });
                let seeds = have_run.chain(&group.cells).map(|cell| cell.seed).collect();
                NotCompared { seeds, ..NotCompared::new(subject, reason) }
            }
        }
    }

    /// The seeds that were asked for and have run today, but not in the baseline.
    pub(super) fn of_seeds(&self, group: &Group, today: &Evidence) -> Option<NotCompared> {
        let is_absent = |cell: &&Cell| {
            !self.baseline.cells.contains_key(cell) && today.status(cell).is_complete()
        };
        let asked_for = group.cells.iter().filter(|_| !self.scope.every_seed);
        let absent = Vec::from_iter(asked_for.filter(is_absent).map(|cell| cell.seed));
        (!absent.is_empty()).then(|| {
            let reason = format!("it has no records at seeds {}", seeds::format(&absent));
            let subject = Subject::of(group.first());
            NotCompared { seeds: absent.into_iter().collect(), ..NotCompared::new(subject, reason) }
        })
    }
}

/// For a checked measurement that no run of the baseline has.
pub(super) fn of_measurement(subject: &Subject, name: &str, pairs: &[Pair]) -> NotCompared {
    let mut former = BTreeSet::new();
    for Pair { before, after, .. } in pairs {
        let checked = before.iter().flat_map(|run| &run.checks).flat_map(|it| &it.measurement);
        former.extend(checked.filter(|name| after.iter().all(|run| run.value(name).is_none())));
    }
    let former = Vec::from_iter(former.into_iter().cloned());
    let absent = NotCompared::unheard_of(subject.clone(), "it was not measured", &former);
    NotCompared { measurement: Some(name.to_owned()), ..absent }
}
