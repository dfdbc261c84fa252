//! Checks with `over = "mean"`, which only all the seeds of a named matrix can judge.

use std::fmt;

use serde::Serialize;

use super::ablation::must_miss;
use super::counting::Evidence;
use super::tally::Verdict;
use crate::project::cell::{Budget, Cell};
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
    pub verdict: Verdict,
}

impl Mean {
    /// The checks on the group that `first` stands for. `cells` are all those that a named matrix
    /// gives the group, if each is complete: any other choice of seeds could flatter the mean.
    pub(super) fn all(evidence: &Evidence, first: &Cell, cells: Option<&[&Cell]>) -> Vec<Self> {
        let proof = evidence.proof;
        let applies = first.budget == Budget::Full && !must_miss(proof, first);
        let cells = cells.filter(|_| evidence.damaged.is_empty());
        let judge = |check: &Check| {
            let value = cells.map(|cells| mean(&evidence.worst_values(cells, check)));
            let verdict = match value.map(|value| (value.is_finite(), check.bound.admits(value))) {
                None => Verdict::Incomplete,
                Some((true, true)) if check.known_miss.is_some() => Verdict::UnexpectedPass,
                Some((true, true)) => Verdict::Pass,
                Some((true, false)) if check.known_miss.is_some() => Verdict::KnownMiss,
                Some(_) if proof.known_miss.is_some() => Verdict::KnownMiss,
                Some(_) => Verdict::Miss,
            };
            Self { check: check.clone(), value: value.map(Number), verdict }
        };
        proof.checks.iter().filter(|check| applies && check.over == Over::Mean).map(judge).collect()
    }

    /// Whether it was judged and fell short, excused or not.
    pub(crate) fn is_missed(&self) -> bool {
        matches!(self.verdict, Verdict::Miss | Verdict::KnownMiss)
    }
}

impl Evidence<'_> {
    /// What each complete cell adds to a mean, so that no rerun improves it. For a bound with two
    /// sides they are all the lowest or all the highest: a low rerun must not offset a high seed.
    pub(super) fn worst_values(&self, cells: &[&Cell], check: &Check) -> Vec<f64> {
        let by = |bound| {
            let check = Check::new(&check.measurement, bound);
            Vec::from_iter(cells.iter().map(|cell| self.worst_value(cell, &check)))
        };
        if check.bound.better().is_some() {
            return by(check.bound);
        }
        let (lowest, highest) = (by(Bound::AtLeast(0.0)), by(Bound::AtMost(0.0)));
        let margin = |values: &[f64]| check.bound.margin(mean(values));
        if margin(&highest) < margin(&lowest) { highest } else { lowest }
    }

    /// The value of a run that did not finish can only worsen that of one that did.
    fn worst_value(&self, cell: &Cell, check: &Check) -> f64 {
        let runs = self.current_runs(cell);
        let records = || runs.iter().map(|run| &run.stored.record);
        let finished = worst_value(check, records().filter(|record| record.finished()));
        finished.and(worst_value(check, records())).unwrap_or(f64::NAN)
    }
}

/// The value with the least margin. A run that diverged before it measured this is as bad as can be.
pub(crate) fn worst_value<'r>(
    check: &Check,
    records: impl Iterator<Item = &'r Record>,
) -> Option<f64> {
    let values = records.filter_map(|record| {
        record.value(&check.measurement).or(record.diverged().then_some(f64::NAN))
    });
    let margin = |value: f64| match value.is_finite() {
        true => check.bound.margin(value),
        false => f64::NEG_INFINITY,
    };
    values.min_by(|a, b| margin(*a).total_cmp(&margin(*b)))
}

/// Rounding must not take the mean of equal values off a bound that each of them meets.
pub(crate) fn mean(values: &[f64]) -> f64 {
    match values {
        [first, rest @ ..] if rest.iter().all(|value| value == first) => *first,
        _ => values.iter().sum::<f64>() / values.len() as f64,
    }
}

impl Verdict {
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
        let Check { measurement, bound, .. } = &self.check;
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
