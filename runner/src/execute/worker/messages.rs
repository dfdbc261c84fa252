//! Joins what a worker said with how its process ended.

use std::time::SystemTime;

use anyhow::{Result, bail};

use super::end::Failure;
use super::process::{self, Ended, Stop};
use super::protocol::{Message, Report};
use crate::project::context::Progress;
use crate::project::curve::Curve;
use crate::record::ErrorKind;

#[derive(Default)]
pub(super) struct Messages {
    refusal: Option<String>,
    report: Option<Report>,
    /// The first loss that was not finite, for when no report follows it.
    diverged: Option<Curve>,
}

impl Messages {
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
            Message::Progress(_) | Message::Idle | Message::Resumed => {}
            Message::Refused(reason) => self.refusal = Some(reason),
            // A second report comes from a panic on another thread. The failure stands, whichever is first.
            Message::Finished(_)
                if self.report.as_ref().is_some_and(|first| !first.end.is_complete()) => {}
            Message::Finished(report) => self.report = Some(*report),
        }
    }

    /// Fails if nothing may be recorded.
    pub(super) fn settle(self, ended: &Ended, started: SystemTime) -> Result<Report> {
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
            report.end = Failure { kind: ErrorKind::Timeout, cause }.into();
            // A command that had to be killed paid no heed to the signal. One that did may have been
            // quicker to act on it than its worker was to note the time.
            let due = started + timeout;
            report.signalled_at =
                reported.then(|| report.signalled_at.map_or(due, |it| it.min(due)));
        } else if ended.stopped == Some(Stop::Cancelled) {
            let cause = "the run was interrupted".to_owned();
            report.end = Failure { kind: ErrorKind::Crash, cause }.into();
            // A scheduler signals the command too, perhaps long before the runner.
            report.signalled_at = report.signalled_at.or(reported.then_some(started));
        } else if report.end.is_complete() && report.signalled_at.is_some() {
            let cause =
                "the command exited with code 0 after SIGTERM, and so may have stopped early";
            report.end = Failure { kind: ErrorKind::Crash, cause: cause.to_owned() }.into();
        } else if report.end.is_complete() && !(reported && ended.status.success()) {
            let when = if reported { "after" } else { "before" };
            let cause =
                format!("the worker {} {when} the proof returned", process::describe(ended.status));
            report.end = Failure { kind: ErrorKind::Crash, cause }.into();
        }
        Ok(report)
    }
}
