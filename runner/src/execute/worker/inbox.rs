//! Joins what a worker said with how its process ended.

use anyhow::{Result, bail};

use super::process::{self, Ended, Stop};
use super::protocol::{Failure, Message, Report};
use crate::evidence::DIVERGED_LOSS;
use crate::project::context::Progress;
use crate::project::curve::Curve;
use crate::record::ErrorKind;

#[derive(Default)]
pub(super) struct Inbox {
    refusal: Option<String>,
    report: Option<Report>,
    /// The first loss that was not finite, for when no report follows it.
    diverged: Option<Curve>,
}

impl Inbox {
    pub(super) fn take(&mut self, message: Message) {
        match message {
            Message::Progress(Progress { stage, step, steps, loss: Some(loss) })
                if !loss.0.is_finite() =>
            {
                self.diverged.get_or_insert(Curve {
                    stage,
                    steps,
                    loss: vec![(step, loss)],
                    ..Curve::default()
                });
            }
            Message::Progress(_) => {}
            Message::Refused(reason) => self.refusal = Some(reason),
            // A second report comes from a panic on another thread. The failure stands, whichever is first.
            Message::Finished(_)
                if self.report.as_ref().is_some_and(|first| first.failure.is_some()) => {}
            Message::Finished(report) => self.report = Some(*report),
        }
    }

    /// Fails if nothing may be recorded.
    pub(super) fn settle(self, ended: &Ended) -> Result<Report> {
        if let Some(reason) = self.refusal {
            bail!(reason);
        }
        let reported = self.report.is_some();
        let mut report = self.report.unwrap_or_else(|| Report {
            curves: Vec::from_iter(self.diverged),
            ..Report::default()
        });
        if let Some(Stop::Timeout(timeout)) = ended.stopped {
            let cause = format!("timed out after {}", humantime::format_duration(timeout));
            report.failure = Some(Failure { kind: ErrorKind::Timeout, cause });
        } else if report.failure.is_none() && !(reported && ended.status.success()) {
            let when = if reported { "after" } else { "before" };
            let cause =
                format!("the worker {} {when} the proof returned", process::describe(ended.status));
            report.failure = Some(Failure { kind: ErrorKind::Crash, cause });
        }
        // Divergence is a miss whatever went wrong after it, because a rerun would supersede an error.
        if let Some((_, loss)) = report.curves.iter().find_map(Curve::divergence) {
            report.measurements.insert(DIVERGED_LOSS.to_owned(), loss);
            report.failure = None;
        }
        Ok(report)
    }
}
