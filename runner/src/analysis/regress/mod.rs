//! Today's records beside a baseline's, by seed and by example. A [`Regression`] passes only if all
//! that was asked for could be compared, and every fall is shown to be harmless.

mod absence;
mod cure;
mod examples;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Serialize;

use self::absence::Absences;
pub(crate) use self::absence::NotCompared;
use self::examples::ByExample;
pub(crate) use self::examples::{Broken, Flipped};
use super::change::{Change, Pair, Scale, Verdict};
use super::scope::{Scope, Subject};
use crate::evidence::{Evidence, EvidenceByProof};
use crate::execute::baseline::Baseline;
use crate::project::cell::Cell;
use crate::project::exit::{Exit, Fault};
use crate::project::number::Number;
use crate::project::plan::Group;
use crate::project::registry::{Better, Check, Registry};
use crate::record::results::Damaged;
use crate::record::{Record, fingerprint};

#[derive(Default, Serialize)]
pub(crate) struct Regression<'a> {
    pub baseline: &'a str,
    pub commit: Option<&'a str>,
    pub changes: Vec<Change>,
    pub unchecked: Vec<Unchecked>,
    /// For each group that has a table on both sides.
    pub examples: Vec<Flipped>,
    /// The baseline's cells that have no complete, current run today.
    pub unpaired: Vec<&'a Cell>,
    /// The commands that run them.
    pub sweep_commands: Vec<String>,
    pub not_compared: Vec<NotCompared>,
    /// The commands that make what the baseline lacks, when they are run on its code.
    pub baseline_commands: Vec<String>,
    /// The commands that give the unresolved changes more seeds, when they are run on both sides.
    pub more_seeds_commands: Vec<String>,
    /// How many cells have a partner.
    pub cells: usize,
    /// How many of those have the very same records on both sides.
    pub same_records: usize,
    /// What differs between the machines of some pair, such as `versions.torch`.
    pub environment_changed: BTreeSet<String>,
    pub damaged: Vec<&'a Damaged>,
}

/// A large change in a measurement that has no check to say which way is worse.
#[derive(Serialize)]
pub(crate) struct Unchecked {
    #[serde(flatten)]
    pub subject: Subject,
    pub measurement: String,
    pub before: Number,
    pub after: Number,
}

impl<'a> Regression<'a> {
    /// `folders` are the flags that say where the project is.
    pub(crate) fn of(
        registry: &Registry,
        scope: &Scope,
        today: &'a EvidenceByProof,
        baseline: &'a Baseline,
        folders: &[String],
    ) -> Result<Self> {
        let damaged = today.values().flat_map(|evidence| &evidence.damaged);
        let mut regression = Self {
            baseline: &baseline.name,
            commit: baseline.commit.as_deref(),
            damaged: damaged.chain(&baseline.damaged).collect(),
            ..Self::default()
        };
        let absences = Absences::new(registry, scope, baseline);
        for group in scope.groups() {
            let (first, today) = (group.first(), &today[&group.proof.id]);
            let seeds =
                Cell { seed: 0, ..first.clone() }..=Cell { seed: u64::MAX, ..first.clone() };
            let earlier = baseline.cells.range(seeds).filter(|(cell, _)| scope.covers(group, cell));
            let earlier = Vec::from_iter(earlier);
            regression.not_compared.extend(match earlier.is_empty() {
                true => Some(absences.of_group(group, today)),
                false => absences.of_seeds(group, today),
            });
            let pair = |(cell, runs): (_, &'a Vec<Record>)| regression.pair(today, cell, runs);
            let pairs = Vec::from_iter(earlier.into_iter().filter_map(pair));
            if !pairs.is_empty() {
                regression.compare(group, &pairs)?;
            }
        }
        Change::judge(&mut regression.changes);
        regression.sweep_commands = cure::of_unpaired(&regression.unpaired, folders);
        regression.baseline_commands = cure::of_absences(&regression.not_compared);
        regression.more_seeds_commands = cure::of_unresolved(&regression.changes, folders);
        Ok(regression)
    }

    fn pair(
        &mut self,
        today: &'a Evidence,
        cell: &'a Cell,
        runs: &'a [Record],
    ) -> Option<Pair<'a>> {
        let results = today.results(cell);
        if results.is_empty() || !today.status(cell).is_complete() {
            self.unpaired.push(cell);
            return None;
        }
        let pair = Pair::between(cell.seed, runs, &results);
        self.cells += 1;
        self.same_records += usize::from(pair.before == pair.after);
        let [then, now] =
            [&pair.before, &pair.after].map(|runs| runs[runs.len() - 1].environment.facts());
        self.environment_changed.extend(fingerprint::differing(&then, &now));
        Some(pair)
    }

    fn compare(&mut self, group: &Group, pairs: &[Pair]) -> Result<()> {
        let (subject, checks) = (Subject::of(group.first()), &group.proof.checks);
        let by_example = ByExample::of(&subject, checks, pairs)
            .with_context(|| Fault(format!("cannot pair the examples of {}", subject.proof)))?;
        self.changes.extend(by_example.changes);
        self.not_compared.extend(by_example.not_compared);
        self.examples.extend(by_example.flipped);
        let mut done = by_example.columns;
        for Check { measurement, .. } in checks {
            if done.insert(measurement) {
                self.compare_by_seed(&subject, measurement, checks, pairs);
            }
        }
        for (name, pairs) in pairs_by_measurement(pairs) {
            if !done.contains(name) {
                self.compare_unchecked(&subject, name, pairs);
            }
        }
        Ok(())
    }

    fn compare_by_seed(&mut self, subject: &Subject, name: &str, checks: &[Check], pairs: &[Pair]) {
        // One figure for each seed says nothing of a slice, unless it is that today's runs lost it.
        let is_lost = pairs.iter().flat_map(|it| &it.after).all(|run| run.value(name).is_none());
        let applies = |check: &&Check| {
            check.measurement == name && (check.query.filter.is_whole() || is_lost)
        };
        let bounds = Vec::from_iter(checks.iter().filter(applies).map(|check| check.bound));
        let scale = (!bounds.is_empty()).then_some(Scale::Checked(bounds));
        match scale.and_then(|scale| Change::of(subject.clone(), name, &scale, pairs)) {
            Some(change) => self.changes.push(change),
            None => self.not_compared.push(absence::of_measurement(subject, name, pairs)),
        }
    }

    fn compare_unchecked(&mut self, subject: &Subject, name: &str, mut pairs: Vec<Pair>) {
        let compare =
            |pairs: &[Pair]| Change::of(subject.clone(), name, &Scale::Value(Better::Lower), pairs);
        let large = compare(&pairs).filter(|change| change.paired.is_large(None));
        self.unchecked.extend(large.and_then(|change| {
            let (before, after) = change.before.zip(change.after)?;
            Some(Unchecked {
                subject: change.subject,
                measurement: change.measurement,
                before,
                after,
            })
        }));
        // The runner's own check, that all is finite, bears on every measurement but on no column.
        let is_lost =
            |run: &&Record| run.measurements.get(name).is_some_and(|it| !it.0.is_finite());
        pairs.retain(|pair| {
            pair.after.iter().any(is_lost) && !pair.before.iter().any(|run| run.diverged())
        });
        self.changes.extend(compare(&pairs));
    }

    pub(crate) fn unresolved(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.unresolved.is_some())
    }

    /// What is worse stays so, whatever else could not be compared.
    pub(crate) fn exit(&self) -> Exit {
        let is_whole = !self.changes.is_empty()
            && self.unpaired.is_empty()
            && self.damaged.is_empty()
            && self.examples.iter().all(|flipped| flipped.missing.is_empty())
            && self.not_compared.iter().all(|absent| absent.new)
            && self.unresolved().next().is_none();
        if self.changes.iter().any(|change| change.verdict == Verdict::Worse) {
            Exit::Miss
        } else if is_whole {
            Exit::Pass
        } else {
            Exit::Incomplete
        }
    }
}

/// Each measurement and numeric column of today's runs, with the pairs that have it.
fn pairs_by_measurement<'a>(pairs: &[Pair<'a>]) -> BTreeMap<&'a str, Vec<Pair<'a>>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for pair in pairs {
        let columns =
            pair.after.iter().flat_map(|run| &run.examples).flat_map(|it| it.means.keys());
        let measured = pair.after.iter().flat_map(|run| run.measurements.keys());
        for name in BTreeSet::from_iter(measured.chain(columns)) {
            by_name.entry(name.as_str()).or_default().push(pair.clone());
        }
    }
    by_name
}
