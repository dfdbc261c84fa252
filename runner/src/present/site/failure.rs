//! Why a run ended in an error, as the pages say it.

use serde::Serialize;

use crate::evidence::JudgedRecord;
use crate::project::text::plain_lines;
use crate::record::ErrorKind;

/// A row of the index has room for no more of a cause.
const SUMMARY_COLUMNS: usize = 200;

#[derive(Serialize)]
pub(super) struct Failure {
    /// What the run did, as in "crashed".
    verb: &'static str,
    /// What the run did, its cause, and the last line of standard error, where a traceback names
    /// its exception.
    pub summary: String,
    /// The summary leaves something out.
    has_more: bool,
    cause: String,
    stderr: String,
}

impl Failure {
    pub(super) fn of(judged: &JudgedRecord) -> Option<Self> {
        let record = &judged.stored.record;
        let cause = plain_lines(judged.judgement.error.as_ref()?);
        let stderr = plain_lines(record.cause_and_stderr().map_or("", |(_, stderr)| stderr));
        let ends = [cause.lines().next(), stderr.lines().next_back()];
        let summary = Vec::from_iter(ends.into_iter().flatten().map(str::trim)).join(": ");
        let verb = match record.error_kind {
            Some(ErrorKind::Crash | ErrorKind::Failed) => "crashed",
            Some(ErrorKind::Timeout) => "timed out",
            Some(ErrorKind::MissingMeasurement) | None => "ended in an error",
        };
        let summary = console::truncate_str(&summary, SUMMARY_COLUMNS, "…");
        Some(Self {
            verb,
            has_more: summary != cause,
            summary: match summary.starts_with(verb) {
                true => summary.into_owned(),
                false => format!("{verb}: {summary}"),
            },
            cause,
            stderr,
        })
    }
}
