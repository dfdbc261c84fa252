//! The slices that surely miss a bound which the whole table meets, and that no check is on.

use std::collections::BTreeSet;

use crate::project::examples::Part;
use crate::project::registry::Check;
use crate::record::Record;

pub(crate) struct Overlooked<'a> {
    /// The check that the slice is part of, and would miss by itself.
    pub check: &'a Check,
    /// The column whose value makes the slice.
    pub column: &'a str,
    pub part: &'a Part,
}

impl<'a> Overlooked<'a> {
    /// The worst slice of each column, with the furthest from its bound first.
    pub(crate) fn all(record: &'a Record, checks: &'a [Check]) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        for check in checks.iter().filter(|check| check.query.filter.is_whole()) {
            let is_met =
                record.deciding_value(check).is_some_and(|value| check.bound.admits(value));
            let outliers = record.examples.as_ref().and_then(|it| it.outliers(&check.measurement));
            let Some(outliers) = outliers.filter(|_| is_met) else { continue };
            for part in &outliers.slices {
                let Some((column, _)) = part.slice.conditions().next() else { continue };
                let [low, high] = part.estimate.limits(outliers.confidence);
                let misses = !check.bound.admits(part.estimate.mean.0)
                    && check.bound.thresholds().iter().all(|at| !(low..=high).contains(at));
                let is_on_it = |other: &Check| {
                    let by_it = other.query.by.as_deref() == Some(column);
                    other.measurement == check.measurement
                        && (other.query.filter == part.slice
                            || by_it && other.query.filter.is_whole())
                };
                if misses && !checks.iter().any(is_on_it) {
                    found.push(Self { check, column, part });
                }
            }
        }
        let margin = |it: &Self| it.check.bound.margin(it.part.estimate.mean.0);
        found.sort_by(|a, b| margin(a).total_cmp(&margin(b)));
        let mut columns = BTreeSet::new();
        found.retain(|it| columns.insert((&it.check.measurement, it.column)));
        found
    }
}
