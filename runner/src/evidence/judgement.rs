//! Judges measurements by checks. Proofs never do this themselves, so it can always be redone.

use crate::project::cell::Mode;
use crate::project::name;
use crate::project::number::Values;
use crate::project::registry::{Bound, Check};
use crate::record::{CheckResult, Outcome, Record};

/// The measurement that the runner adds when a loss stops being finite. It holds that loss.
pub(crate) const DIVERGED_LOSS: &str = "diverged_loss";

#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub outcome: Outcome,
    /// The runner's own check, then the registry's in order, but none on a mean. Empty after an error.
    pub checks: Vec<CheckResult>,
    /// Beside each of `checks`, its `known_miss` if that excuses a failure of it.
    pub excuses: Vec<Option<String>>,
    /// The cause, when the outcome is an error.
    pub error: Option<String>,
}

impl Judgement {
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
            (Some(_), _) if record.diverged() || fails_ordinary_check(record, checks) => {
                Self::with_absent_as_nan(&record.measurements, checks)
            }
            (Some(cause), _) => Self::error(cause.clone()),
            (None, Some((cause, _))) if !record.finished() => Self::error(cause.to_owned()),
            _ => Self::of_finished(record, checks),
        }
    }

    fn of_finished(record: &Record, checks: &[Check]) -> Self {
        // A run that diverged is a miss, however little it went on to measure.
        let (values, diverged) = (&record.measurements, record.diverged());
        let absent = checks.iter().find(|check| !values.contains_key(&check.measurement));
        match absent {
            Some(Check { measurement, .. }) if !diverged => {
                let known = values.keys().map(String::as_str);
                let unknown = name::unknown("measurement", measurement, known);
                Self::error(format!("a check cannot be judged: the proof returned {unknown}"))
            }
            _ => Self::with_absent_as_nan(values, checks),
        }
    }

    /// For a full run that is an error only for lack of a measurement: the miss that it comes to,
    /// if it fails an ordinary check on one that it has.
    pub(crate) fn partial_miss(record: &Record, checks: &[Check]) -> Option<Self> {
        (record.finished() && fails_ordinary_check(record, checks))
            .then(|| Self::with_absent_as_nan(&record.measurements, checks))
    }

    fn with_absent_as_nan(values: &Values, checks: &[Check]) -> Self {
        let non_finite = values.values().filter(|value| !value.0.is_finite()).count();
        let mut results = vec![CheckResult::new(
            "All measurements are finite",
            None,
            Bound::Equals(0.0),
            non_finite as f64,
        )];
        let mut excuses = vec![None];
        for check in checks.iter().filter(|check| check.over.is_seed()) {
            let value = values.get(&check.measurement).map_or(f64::NAN, |value| value.0);
            let result =
                CheckResult::new(&check.name, Some(&check.measurement), check.bound, value);
            excuses.push(check.known_miss.clone().filter(|_| !result.met && value.is_finite()));
            results.push(result);
        }
        let outcome =
            if results.iter().all(|check| check.met) { Outcome::Met } else { Outcome::NotMet };
        Self { outcome, checks: results, excuses, error: None }
    }

    fn error(cause: String) -> Self {
        Self {
            outcome: Outcome::Error,
            checks: Vec::new(),
            excuses: Vec::new(),
            error: Some(cause),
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

/// Only a full run is held to the registry's checks.
fn fails_ordinary_check(record: &Record, checks: &[Check]) -> bool {
    let fails = |check: &Check| {
        let value = record.value(&check.measurement).filter(|_| check.is_ordinary());
        value.is_some_and(|value| !check.bound.admits(value))
    };
    record.mode == Mode::Full && checks.iter().any(fails)
}
