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
    /// The runner's own check, then the registry's in order. Empty after an error.
    pub checks: Vec<CheckResult>,
    /// The cause, when the outcome is an error.
    pub error: Option<String>,
}

impl Judgement {
    /// Judges a record by `checks`, which need not be those it was recorded under.
    pub(crate) fn of(record: &Record, checks: &[Check]) -> Self {
        match record.cause_and_stderr() {
            Some((cause, _)) if !record.finished() => Self::error(cause.to_owned()),
            _ => Self::of_values(&record.measurements, checks),
        }
    }

    pub(crate) fn of_values(values: &Values, checks: &[Check]) -> Self {
        // A run that diverged is a miss, however little it went on to measure.
        let diverged = values.values().any(|value| !value.0.is_finite());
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
    /// if it fails a check on one that it has.
    pub(crate) fn partial_miss(record: &Record, checks: &[Check]) -> Option<Self> {
        let fails = |check: &Check| {
            record.value(&check.measurement).is_some_and(|value| !check.bound.admits(value))
        };
        (record.mode == Mode::Full && record.finished() && checks.iter().any(fails))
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
        results.extend(checks.iter().map(|check| {
            let value = values.get(&check.measurement).map_or(f64::NAN, |value| value.0);
            CheckResult::new(&check.name, Some(&check.measurement), check.bound, value)
        }));
        let outcome =
            if results.iter().all(|check| check.met) { Outcome::Met } else { Outcome::NotMet };
        Self { outcome, checks: results, error: None }
    }

    fn error(cause: String) -> Self {
        Self { outcome: Outcome::Error, checks: Vec::new(), error: Some(cause) }
    }

    /// What the run counts as. A smoke or ladder run has only to execute and stay finite.
    pub(crate) fn counts_as(&self, mode: Mode) -> Outcome {
        let finite = self.checks.first().is_some_and(|check| check.met);
        if mode != Mode::Full && finite { Outcome::Met } else { self.outcome }
    }

    pub(crate) fn checks_met(&self) -> usize {
        self.checks.iter().filter(|check| check.met).count()
    }
}
