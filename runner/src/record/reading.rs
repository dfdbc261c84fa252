//! What a record holds for a check: one measurement, or the mean of a column in each slice.

use super::format::{CheckResult, OnColumn, Record};
use crate::project::examples::{Part, Slice};
use crate::project::name;
use crate::project::number::Number;
use crate::project::registry::{Bound, Check};

/// One number that a check bounds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading<'a> {
    pub value: f64,
    /// The slice and its estimate, if the value is the mean of a column.
    pub part: Option<&'a Part>,
}

impl Record {
    /// One for each slice. There are none, or not all, if [`Self::cannot_judge`] says why.
    pub(crate) fn readings(&self, check: &Check) -> Vec<Reading<'_>> {
        let measured = self.measurements.get(&check.measurement).filter(|_| !check.needs_column());
        let measured = measured.map(|value| Reading { value: value.0, part: None });
        let breakdown = self.examples.as_ref().and_then(|examples| examples.breakdown(check));
        let parts = breakdown.into_iter().flat_map(|breakdown| &breakdown.slices);
        let means = parts.map(|part| Reading { value: part.estimate.mean.0, part: Some(part) });
        measured.into_iter().chain(means).collect()
    }

    /// What keeps the record from meeting a check, whatever its values.
    pub(crate) fn cannot_judge(&self, check: &Check) -> Option<String> {
        let name = &check.measurement;
        let is_measured = self.measurements.contains_key(name);
        let Some(examples) = self.examples.as_ref().filter(|it| it.has_column(name)) else {
            let columns = self.examples.iter().flat_map(|examples| &examples.columns);
            let known = self.measurements.keys().chain(columns).map(String::as_str);
            let what =
                if self.examples.is_some() { "measurement or column" } else { "measurement" };
            return match (is_measured, check.needs_column()) {
                (true, false) => None,
                (true, true) => Some(format!(
                    "`{name}` is a single measurement, but `by`, `where` and `confidence` need a \
                     column of examples"
                )),
                (false, _) => {
                    Some(format!("the proof returned {}", name::unknown(what, name, known)))
                }
            };
        };
        match examples.breakdown(check) {
            _ if is_measured && !check.needs_column() => Some(format!(
                "`{name}` is both a measurement and a column of the examples; rename one of them"
            )),
            Some(breakdown) => breakdown.fault.clone(),
            None => Some(format!("the table of examples has not been read for `{}`", check.name)),
        }
    }

    /// The number that decides a check, which meets its bound just when every slice does: that of
    /// the worst slice, and under `confidence` the end of its interval.
    pub(crate) fn deciding_value(&self, check: &Check) -> Option<f64> {
        check.bound.worst(self.readings(check).iter().map(|reading| reading.held(check)))
    }
}

impl Reading<'_> {
    pub(crate) fn slice(&self) -> Option<&Slice> {
        self.part.map(|part| &part.slice)
    }

    /// What is held to the bound: the value, or under `confidence` its worse limit.
    pub(crate) fn held(&self, check: &Check) -> f64 {
        let limits = self.part.zip(check.confidence).map(|(part, it)| part.estimate.limits(it));
        limits.and_then(|limits| check.bound.worst(limits)).unwrap_or(self.value)
    }

    pub(crate) fn result(&self, check: &Check) -> CheckResult {
        let (name, held) = (Some(&*check.measurement), self.held(check));
        let result = CheckResult::new(&check.name, name, check.bound, held);
        let column = self.part.map(|part| on_column(part, check, result.met));
        CheckResult { value: Number(self.value), column, ..result }
    }
}

fn on_column(Part { slice, estimate }: &Part, check: &Check, met: bool) -> OnColumn {
    let Check { bound, confidence, .. } = *check;
    let interval @ [low, high] = estimate.interval();
    // The mean is on the right side, so more examples like these would meet the check for sure.
    let is_hopeful = bound.admits(estimate.mean.0) && !matches!(bound, Bound::Equals(_));
    let crossed = bound.thresholds().into_iter().filter(|&at| low < at && at < high);
    let straddles = met && is_hopeful && confidence.is_none() && crossed.count() > 0;
    let distance = |at: &f64| (at - estimate.mean.0).abs();
    let nearest = bound.thresholds().into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let to_clear = nearest.filter(|_| straddles || is_hopeful && !met);
    OnColumn {
        slice: Some(slice.clone()).filter(|slice| !slice.is_whole()),
        examples: estimate.examples,
        clusters: check.query.cluster.as_ref().map(|_| estimate.clusters),
        interval: interval.map(Number),
        confidence,
        straddles,
        examples_to_settle: to_clear.and_then(|at| estimate.examples_to_clear(at, confidence)),
    }
}
