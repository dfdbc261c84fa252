//! Judges measurements by checks. Proofs never do this themselves, so it can always be redone.

use std::collections::BTreeSet;

use crate::project::cell::Mode;
use crate::project::registry::{Bound, Check};
use crate::record::{CheckResult, Outcome, Reading, Record};

/// The measurement that the runner adds when a loss stops being finite. It holds that loss.
pub(crate) const DIVERGED_LOSS: &str = "diverged_loss";

#[derive(Clone, Debug)]
pub(crate) struct RunJudgement {
    pub outcome: Outcome,
    /// The runner's own check, then the registry's in order, with one result for each slice, but
    /// none on a mean. Empty after an error.
    pub checks: Vec<CheckResult>,
    /// Beside each of `checks`, its `known_miss` if that excuses a failure of it.
    pub excuses: Vec<Option<String>>,
    /// The cause, when the outcome is an error.
    pub error: Option<String>,
    /// For a miss, why one of its checks could not be judged.
    pub unjudged: Option<String>,
}

impl RunJudgement {
    /// Judges a record by `checks`, which need not be those it was recorded under.
    pub(crate) fn of(record: &Record, checks: &[Check]) -> Self {
        let judgement = Self::of_record(record, checks);
        if checks.is_empty() && record.mode == Mode::Full && judgement.outcome == Outcome::Met {
            return Self::error("the proof has no checks to judge it by".to_owned());
        }
        judgement
    }

    /// Judges a run by the runner's own check alone, which makes no evidence.
    pub(crate) fn by_finiteness(record: &Record) -> Self {
        Self::of_record(record, &[])
    }

    fn of_record(record: &Record, checks: &[Check]) -> Self {
        match (&record.unfinished, record.cause_and_stderr()) {
            // A miss stands whatever follows it. Nothing else of such a run can be relied on.
            (Some(_), _)
                if non_finite(record, checks) > 0 || fails_ordinary_check(record, checks) =>
            {
                Self::with_absent_as_nan(record, checks)
            }
            (Some(cause), _) => Self::error(cause.clone()),
            (None, Some((cause, _))) if !record.finished() => Self::error(cause.to_owned()),
            _ => Self::of_finished(record, checks),
        }
    }

    fn of_finished(record: &Record, checks: &[Check]) -> Self {
        // A run that diverged is a miss, however little it went on to measure. So is one whose
        // examples fail a check, whatever another check asks of them in vain.
        let misses = || {
            non_finite(record, checks) > 0
                || record.examples.is_some() && fails_ordinary_check(record, checks)
        };
        match checks.iter().find_map(|check| record.cannot_judge(check)) {
            Some(why) if !misses() => Self::error(format!("a check cannot be judged: {why}")),
            _ => Self::with_absent_as_nan(record, checks),
        }
    }

    /// For a full run that is an error only for lack of a measurement: the miss that it comes to,
    /// if it fails an ordinary check on one that it has.
    pub(crate) fn partial_miss(record: &Record, checks: &[Check]) -> Option<Self> {
        (record.finished() && fails_ordinary_check(record, checks))
            .then(|| Self::with_absent_as_nan(record, checks))
    }

    /// For a full run that is an error because it went wrong: the miss that its intervals come to,
    /// if `rerun`, which has no more examples, shows that it had reported all of its own.
    pub(super) fn miss_of_whole_table(
        record: &Record,
        rerun: &Record,
        checks: &[Check],
    ) -> Option<Self> {
        let tables = record.examples.as_ref().zip(rerun.examples.as_ref());
        let is_whole = tables.is_some_and(|(own, whole)| own.rows >= whole.rows);
        (is_whole && record.unfinished.is_some() && fails(record, checks, Reading::held))
            .then(|| Self::with_absent_as_nan(record, checks))
    }

    fn with_absent_as_nan(record: &Record, checks: &[Check]) -> Self {
        let mut results = vec![CheckResult::new(
            "All measurements are finite",
            None,
            Bound::Equals(0.0),
            non_finite(record, checks) as f64,
        )];
        let (mut excuses, mut unjudged) = (vec![None], None);
        for check in checks.iter().filter(|check| check.over.is_seed()) {
            let mut own = Vec::from_iter(record.readings(check).iter().map(|it| it.result(check)));
            if own.is_empty() {
                let measurement = Some(&*check.measurement);
                own.push(CheckResult::new(&check.name, measurement, check.bound, f64::NAN));
            }
            for result in own {
                let is_excusable = !result.met && result.value.0.is_finite();
                excuses.push(check.known_miss.clone().filter(|_| is_excusable));
                results.push(result);
            }
            unjudged = unjudged.or_else(|| record.cannot_judge(check));
        }
        let outcome =
            if results.iter().all(|check| check.met) { Outcome::Met } else { Outcome::NotMet };
        Self { outcome, checks: results, excuses, error: None, unjudged }
    }

    fn error(cause: String) -> Self {
        Self {
            outcome: Outcome::Error,
            checks: Vec::new(),
            excuses: Vec::new(),
            error: Some(cause),
            unjudged: None,
        }
    }

    /// What the run counts as. A smoke or ladder run has only to execute and stay finite.
    pub(crate) fn counts_as(&self, mode: Mode) -> Outcome {
        if mode != Mode::Full && self.is_finite() { Outcome::Met } else { self.outcome }
    }

    pub(super) fn is_finite(&self) -> bool {
        self.checks.first().is_some_and(|check| check.met)
    }

    /// Each check, with its excuse.
    pub(crate) fn checks_and_excuses(&self) -> impl Iterator<Item = (&CheckResult, Option<&str>)> {
        self.checks.iter().zip(self.excuses.iter().map(Option::as_deref))
    }

    /// Whether it is a miss of nothing but checks that have a `known_miss`.
    pub(crate) fn is_excused(&self) -> bool {
        self.outcome == Outcome::NotMet
            && self.checks_and_excuses().all(|(check, excuse)| check.met || excuse.is_some())
    }

    pub(super) fn meets_ordinary_checks(&self) -> bool {
        self.outcome == Outcome::Met || self.is_excused()
    }

    pub(crate) fn checks_met(&self) -> usize {
        self.checks.iter().filter(|check| check.met).count()
    }
}

/// How many measurements are not finite, and how many checked columns have a null where they are checked.
pub(super) fn non_finite(record: &Record, checks: &[Check]) -> usize {
    let has_null = |check: &&Check| {
        record.readings(check).iter().any(|it| it.part.is_some() && !it.value.is_finite())
    };
    let columns = BTreeSet::from_iter(checks.iter().filter(has_null).map(|it| &it.measurement));
    columns.len() + record.measurements.values().filter(|value| !value.0.is_finite()).count()
}

/// A run that went wrong may have reported only its first examples. Too few examples are no finding,
/// so `confidence` is not held against it.
fn fails_ordinary_check(record: &Record, checks: &[Check]) -> bool {
    match record.unfinished {
        Some(_) => fails(record, checks, |reading, _| reading.value),
        None => fails(record, checks, Reading::held),
    }
}

/// Only a full run is held to the registry's checks.
fn fails<'r>(record: &'r Record, checks: &[Check], held: fn(&Reading<'r>, &Check) -> f64) -> bool {
    let fails = |check: &Check| {
        record.readings(check).iter().any(|reading| !check.bound.admits(held(reading, check)))
    };
    record.mode == Mode::Full && checks.iter().filter(|check| check.is_ordinary()).any(fails)
}
