//! How a run ended, which alone decides whether it can pass and whether its miss stands.

use serde::{Deserialize, Serialize};

use crate::evidence::RunJudgement;
use crate::project::registry::Proof;
use crate::record::{ErrorKind, Outcome, Record};

#[derive(Default, Serialize, Deserialize)]
pub(super) enum End {
    /// It is judged by its measurements.
    #[default]
    Complete,
    /// It is no pass. A miss stands, since a rerun would supersede an error.
    Flawed(Failure),
    /// It is not known to be of its cell and its inputs, and so is not even a miss.
    Invalid(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub cause: String,
}

impl End {
    /// A fault that was found after the run.
    pub(super) fn of_fault(cause: String, miss_stands: bool) -> Self {
        if miss_stands {
            Failure { kind: ErrorKind::Failed, cause }.into()
        } else {
            Self::Invalid(cause)
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        matches!(self, Self::Complete)
    }

    /// Takes the worse of the two. Of equals the first is kept, as the cause of what came after it.
    pub(super) fn worsen(&mut self, other: Self) {
        match (&self, &other) {
            (Self::Complete, _) | (Self::Flawed(_), Self::Invalid(_)) => *self = other,
            _ => {}
        }
    }

    pub(super) fn map_cause(self, change: impl FnOnce(&str) -> String) -> Self {
        match self {
            Self::Complete => self,
            Self::Flawed(Failure { kind, cause }) => Failure { kind, cause: change(&cause) }.into(),
            Self::Invalid(cause) => Self::Invalid(change(&cause)),
        }
    }

    /// Gives a record its outcome, in place of any that it had.
    pub(super) fn conclude(self, record: &mut Record, proof: &Proof, stderr: &str) {
        (record.outcome, record.error, record.error_kind) = (Outcome::Met, None, None);
        let failure = match self {
            Self::Complete => None,
            Self::Flawed(failure) => Some(failure),
            Self::Invalid(cause) => {
                (record.unfinished, record.checks, record.output) = (None, Vec::new(), None);
                return record.fail(ErrorKind::Failed, &cause, stderr);
            }
        };
        record.unfinished = failure.as_ref().map(|failure| failure.cause.clone());
        let RunJudgement { outcome, checks, error, .. } = RunJudgement::of(record, &proof.checks);
        (record.outcome, record.checks) = (outcome, checks);
        if let Some(cause) = error {
            let kind = failure.map_or(ErrorKind::MissingMeasurement, |failure| failure.kind);
            record.fail(kind, &cause, stderr);
        }
    }
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        Self::Flawed(failure)
    }
}

impl From<Option<Failure>> for End {
    fn from(failure: Option<Failure>) -> Self {
        failure.map_or(Self::Complete, Self::Flawed)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { kind: ErrorKind::Failed, cause: format!("{error:#}") }
    }
}
