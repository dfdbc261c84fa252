//! Checks with `over = "mean"`, which only all the seeds of a named matrix can judge.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::ablation::must_miss;
use super::counting::Evidence;
use super::tally::GateVerdict;
use crate::project::cell::{Budget, Cell};
use crate::project::examples::Slice;
use crate::project::number::Number;
use crate::project::registry::{Bound, Check, Over};
use crate::project::text;
use crate::record::Record;

/// One such check, on the seeds of one variant and device.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Mean {
    #[serde(flatten)]
    pub check: Check,
    /// `None` while it is unjudged, which makes the verdict incomplete.
    pub value: Option<Number>,
    /// The examples that the value is of, which under `by` are the worst slice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice: Option<Slice>,
    pub verdict: GateVerdict,
}

impl Mean {
    /// The checks on the group that `first` stands for. `cells` are all those that a named matrix
    /// gives the group, if each is complete: any other choice of seeds could flatter the mean.
    pub(super) fn all(evidence: &Evidence, first: &Cell, cells: Option<&[&Cell]>) -> Vec<Self> {
        let proof = evidence.proof;
        let applies = first.budget == Budget::Full && !must_miss(proof, first);
        let cells = cells.filter(|_| evidence.damaged.is_empty());
        let judge = |check: &Check| {
            let (slice, values) = cells.map(|cells| evidence.worst_values(cells, check)).unzip();
            let value = values.as_ref().map(mean_of_seeds);
            let verdict = match value.map(|value| (value.is_finite(), check.bound.admits(value))) {
                None => GateVerdict::Incomplete,
                Some((true, true)) if check.known_miss.is_some() => GateVerdict::UnexpectedPass,
                Some((true, true)) => GateVerdict::Pass,
                Some((true, false)) if check.known_miss.is_some() => GateVerdict::KnownMiss,
                Some(_) if proof.known_miss.is_some() => GateVerdict::KnownMiss,
                Some(_) => GateVerdict::Miss,
            };
            Self { check: check.clone(), value: value.map(Number), slice: slice.flatten(), verdict }
        };
        proof.checks.iter().filter(|check| applies && check.over == Over::Mean).map(judge).collect()
    }

    /// Whether it was judged and fell short, excused or not.
    pub(crate) fn is_missed(&self) -> bool {
        matches!(self.verdict, GateVerdict::Miss | GateVerdict::KnownMiss)
    }
}

/// The value of each seed.
type BySeed = Vec<(u64, f64)>;

impl Evidence<'_> {
    /// What each complete cell adds to a mean. Under `by` each slice has a mean of its own, over the
    /// seeds that have the slice, and this is the worst of them.
    pub(super) fn worst_values(&self, cells: &[&Cell], check: &Check) -> (Option<Slice>, BySeed) {
        let runs = Vec::from_iter(cells.iter().map(|cell| (cell.seed, self.current_runs(cell))));
        let mut slices = BTreeMap::<_, (_, BTreeMap<u64, Vec<_>>)>::new();
        let mut add = |slice: Option<&Slice>, seed, value| {
            let slice = slice.filter(|slice| !slice.is_whole());
            let entry = slices.entry(slice.map(Slice::to_string));
            let (_, seeds) = entry.or_insert_with(|| (slice.cloned(), BTreeMap::new()));
            seeds.entry(seed).or_default().push(value);
        };
        for (seed, runs) in &runs {
            let mut is_measured = false;
            for record in runs.iter().map(|run| &run.stored.record) {
                let readings = record.readings(check);
                is_measured |= record.finished() && !readings.is_empty();
                readings.iter().for_each(|it| add(it.slice(), *seed, it.value));
                if readings.is_empty() && record.diverged() {
                    add(Some(&check.query.filter), *seed, f64::NAN);
                }
            }
            // The value of a run that did not finish can only worsen that of one that did.
            if !is_measured {
                add(Some(&check.query.filter), *seed, f64::NAN);
            }
        }
        let each =
            slices.into_values().map(|(slice, seeds)| (slice, least_flattering(check, &seeds)));
        let margin = |(_, values): &(_, BySeed)| finite_margin(check.bound, mean_of_seeds(values));
        each.min_by(|a, b| margin(a).total_cmp(&margin(b))).unwrap_or_default()
    }
}

/// One value for each seed, so that no rerun improves their mean. For a bound with two sides they
/// are all the lowest or all the highest: a low rerun must not offset a high seed.
fn least_flattering(check: &Check, seeds: &BTreeMap<u64, Vec<f64>>) -> BySeed {
    let by = |bound| {
        let worst = |values: &[f64]| worst_of(bound, values.iter().copied()).unwrap_or(f64::NAN);
        Vec::from_iter(seeds.iter().map(|(seed, values)| (*seed, worst(values))))
    };
    if check.bound.better().is_some() {
        return by(check.bound);
    }
    let (lowest, highest) = (by(Bound::AtLeast(0.0)), by(Bound::AtMost(0.0)));
    let margin = |values: &BySeed| check.bound.margin(mean_of_seeds(values));
    if margin(&highest) < margin(&lowest) { highest } else { lowest }
}

fn mean_of_seeds(values: &BySeed) -> f64 {
    mean(&Vec::from_iter(values.iter().map(|(_, value)| *value)))
}

/// The deciding value with the least margin. A run that diverged before it measured this is as bad
/// as can be.
pub(crate) fn worst_value<'r>(
    check: &Check,
    records: impl Iterator<Item = &'r Record>,
) -> Option<f64> {
    worst_value_by(check.bound, check, records)
}

/// As [`worst_value`], with the runs ranked by another bound than the check's own.
pub(crate) fn worst_value_by<'r>(
    bound: Bound,
    check: &Check,
    records: impl Iterator<Item = &'r Record>,
) -> Option<f64> {
    let value =
        |record: &Record| record.deciding_value(check).or(record.diverged().then_some(f64::NAN));
    worst_of(bound, records.filter_map(value))
}

fn worst_of(bound: Bound, values: impl Iterator<Item = f64>) -> Option<f64> {
    values.min_by(|a, b| finite_margin(bound, *a).total_cmp(&finite_margin(bound, *b)))
}

fn finite_margin(bound: Bound, value: f64) -> f64 {
    if value.is_finite() { bound.margin(value) } else { f64::NEG_INFINITY }
}

/// Rounding must not take the mean of equal values off a bound that each of them meets.
pub(crate) fn mean(values: &[f64]) -> f64 {
    match values {
        [first, rest @ ..] if rest.iter().all(|value| value == first) => *first,
        _ => values.iter().sum::<f64>() / values.len() as f64,
    }
}

impl GateVerdict {
    /// The verdict on a group's cells, once its means have had their say.
    pub(super) fn with_means(self, means: &[Mean]) -> Self {
        let gravest_first = [Self::Incomplete, Self::Miss, Self::KnownMiss, Self::UnexpectedPass];
        let given =
            |verdict: &Self| self == *verdict || means.iter().any(|m| m.verdict == *verdict);
        gravest_first.into_iter().find(given).unwrap_or(Self::Pass)
    }
}

impl fmt::Display for Mean {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { check: check @ Check { bound, .. }, slice, .. } = self;
        let measurement =
            slice.as_ref().map_or_else(|| check.subject(), |it| it.qualify(&check.measurement));
        let Some(value) = self.value.map(|value| text::number(value.0)) else {
            return write!(
                formatter,
                "the mean of {measurement} is unjudged: it takes every seed of a named matrix"
            );
        };
        let meets = if self.is_missed() { "not" } else { "which is" };
        write!(formatter, "the mean of {measurement} is {value}, {meets} {bound}")
    }
}
