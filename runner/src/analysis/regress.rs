//! Today's records beside a baseline's, seed by seed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::change::{Change, Pair, Scale, Verdict};
use super::remedy::Sweep;
use super::scope::{Scope, Subject};
use crate::evidence::{Evidence, EvidenceByProof};
use crate::execute::baseline::Baseline;
use crate::project::cell::Cell;
use crate::project::exit::Exit;
use crate::project::plan::Group;
use crate::project::registry::{Better, Bound};
use crate::record::store::Damaged;
use crate::record::{Record, fingerprint};

#[derive(Serialize)]
pub(crate) struct Regression<'a> {
    pub baseline: &'a str,
    pub commit: Option<&'a str>,
    pub changes: Vec<Change>,
    /// The baseline's cells that have no complete, current run today.
    pub unpaired: Vec<&'a Cell>,
    /// The commands that run them.
    pub sweep_commands: Vec<String>,
    pub not_compared: Vec<NotCompared>,
    /// How many cells have a partner.
    pub cells: usize,
    /// How many of those have the very same records on both sides.
    pub same_records: usize,
    /// What differs between the machines of some pair, such as `versions.torch`.
    pub environment_changed: BTreeSet<String>,
    pub damaged: Vec<&'a Damaged>,
}

/// A group, or one of its measurements, that the baseline lacks.
#[derive(Serialize)]
pub(crate) struct NotCompared {
    #[serde(flatten)]
    pub subject: Subject,
    pub measurement: Option<String>,
    pub reason: String,
}

impl<'a> Regression<'a> {
    /// `folders` are the flags that say where the project is.
    pub(crate) fn of(
        scope: &Scope,
        today: &'a EvidenceByProof,
        baseline: &'a Baseline,
        folders: &[String],
    ) -> Self {
        let damaged = today.values().flat_map(|evidence| &evidence.damaged);
        let mut regression = Self {
            baseline: &baseline.name,
            commit: baseline.commit.as_deref(),
            changes: Vec::new(),
            unpaired: Vec::new(),
            sweep_commands: Vec::new(),
            not_compared: Vec::new(),
            cells: 0,
            same_records: 0,
            environment_changed: BTreeSet::new(),
            damaged: damaged.chain(&baseline.damaged).collect(),
        };
        for group in scope.groups() {
            let (first, id) = (group.first(), &group.proof.id);
            let seeds =
                Cell { seed: 0, ..first.clone() }..=Cell { seed: u64::MAX, ..first.clone() };
            let earlier = baseline.cells.range(seeds).filter(|(cell, _)| scope.covers(group, cell));
            let earlier = Vec::from_iter(earlier);
            if earlier.is_empty() {
                let known = baseline.unusable.get(id).map(String::as_str);
                let reason = known.unwrap_or("it has no records of the selected cells");
                regression.leave_out(group, None, reason);
            }
            let pair = |(cell, runs): (_, &'a Vec<Record>)| regression.pair(&today[id], cell, runs);
            let pairs = Vec::from_iter(earlier.into_iter().filter_map(pair));
            if !pairs.is_empty() {
                regression.compare(group, &pairs);
            }
        }
        Change::judge(&mut regression.changes);
        regression.sweep_commands = sweeps(&regression.unpaired, folders);
        regression
    }

    fn pair(
        &mut self,
        today: &'a Evidence,
        cell: &'a Cell,
        runs: &'a [Record],
    ) -> Option<Pair<'a>> {
        let (before, all) = (Vec::from_iter(runs), today.results(cell));
        if all.is_empty() || !today.standing(cell).is_complete() {
            self.unpaired.push(cell);
            return None;
        }
        // If the code is the same, the baseline's own runs are current too, and would blur a rerun.
        let fresh = Vec::from_iter(all.iter().copied().filter(|run| !before.contains(run)));
        self.cells += 1;
        self.same_records += usize::from(fresh.is_empty());
        let after = if fresh.is_empty() { before.clone() } else { fresh };
        let [then, now] = [&before, &after].map(|runs| runs[runs.len() - 1].environment.facts());
        self.environment_changed.extend(fingerprint::differing(&then, &now));
        Some(Pair { seed: cell.seed, before, after })
    }

    fn compare(&mut self, group: &Group, pairs: &[Pair]) {
        let subject = Subject::of(group.first());
        let mut checked: Vec<(&str, Vec<Bound>)> = Vec::new();
        for check in &group.proof.checks {
            match checked.iter_mut().find(|(name, _)| *name == check.measurement) {
                Some((_, bounds)) => bounds.push(check.bound),
                None => checked.push((&check.measurement, vec![check.bound])),
            }
        }
        let mut unchecked = newly_non_finite(pairs);
        for (name, bounds) in checked {
            unchecked.remove(name);
            match Change::of(subject.clone(), name, &Scale::of(bounds), pairs) {
                Some(change) => self.changes.push(change),
                None => self.leave_out(group, Some(name), "it was not measured"),
            }
        }
        // The runner's own check, that all is finite, bears on these.
        for name in unchecked {
            let lost = |pair: &&Pair| newly_non_finite(std::slice::from_ref(pair)).contains(name);
            let lost = Vec::from_iter(pairs.iter().filter(lost).cloned());
            self.changes.extend(Change::of(
                subject.clone(),
                name,
                &Scale::Value(Better::Lower),
                &lost,
            ));
        }
    }

    fn leave_out(&mut self, group: &Group, measurement: Option<&str>, reason: &str) {
        self.not_compared.push(NotCompared {
            subject: Subject::of(group.first()),
            measurement: measurement.map(str::to_owned),
            reason: reason.to_owned(),
        });
    }

    pub(crate) fn count(&self, verdict: Verdict) -> usize {
        self.changes.iter().filter(|change| change.verdict == verdict).count()
    }

    pub(crate) fn exit(&self) -> Exit {
        if self.changes.is_empty() || self.unpaired.len() + self.damaged.len() > 0 {
            Exit::Incomplete
        } else if self.count(Verdict::Worse) > 0 {
            Exit::Miss
        } else {
            Exit::Pass
        }
    }
}

/// The measurements that are not finite at a seed where all were.
fn newly_non_finite<'a>(pairs: &[Pair<'a>]) -> BTreeSet<&'a str> {
    let sound = pairs.iter().filter(|pair| !pair.before.iter().any(|run| run.diverged()));
    let values = sound.flat_map(|pair| &pair.after).flat_map(|&run| &run.measurements);
    values.filter(|(_, value)| !value.0.is_finite()).map(|(name, _)| name.as_str()).collect()
}

/// One command for each set of proofs that lack the same seeds.
fn sweeps(cells: &[&Cell], folders: &[String]) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for cells in cells.chunk_by(|a, b| Subject::of(a) == Subject::of(b)) {
        let Cell { proof, variant, target, .. } = cells[0];
        let seeds = BTreeSet::from_iter(cells.iter().map(|cell| cell.seed));
        groups.entry((seeds, variant, target)).or_default().push(proof);
    }
    let commands = groups.into_iter().map(|((seeds, variant, target), proofs)| Sweep {
        proofs,
        variants: BTreeSet::from([variant.as_str()]),
        seeds,
        budgets: BTreeSet::new(),
        accelerator: target.accelerator,
        backend: Some(&target.backend),
        folders,
    });
    commands.map(|sweep| sweep.to_string()).collect()
}
