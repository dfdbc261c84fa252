//! The summary as JUnit XML: a suite for each group, and a case for each cell and each mean.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::document::{Entry, Row, Summary};
use super::{Rerun, outline};
use crate::evidence::{Ablation, GateVerdict, Mean};
use crate::present::findings;
use crate::project::registry::NoAblation;
use crate::project::text::{self, plain_lines};
use crate::record::Outcome;

pub(super) fn render(summary: &Summary, rerun: &Rerun) -> Result<String> {
    let mut report = Report::new(text(&text::program()));
    for row in &summary.rows {
        let mut suite = TestSuite::new(text(&outline::name(row)));
        if let Some(standing) = row.standing {
            suite.add_property(("standing".to_owned(), standing.to_string().replace(' ', "_")));
        }
        // Strict schemas allow a time stamp here, and not on a case.
        let runs =
            row.cells.iter().filter(|entry| entry.outcome.is_some()).flat_map(|it| it.judged);
        suite.timestamp = runs.map(|judged| judged.stored.record.started_at.into()).min();
        suite.add_test_cases(row.cells.iter().map(|entry| case(row, entry, rerun)));
        suite.add_test_cases(row.means.iter().map(|mean| mean_case(row, mean)));
        // A shard leaves this to the gate, as it does a mean.
        let no_ablation = row.no_ablation.filter(|_| summary.shard.is_none());
        suite.add_test_cases(no_ablation.map(|why| no_ablation_case(row, why)));
        report.add_test_suite(suite);
    }
    if !summary.damaged.is_empty() {
        let mut suite = TestSuite::new("unreadable records");
        for damaged in summary.damaged {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            explain(&mut status, "unreadable", &damaged.problem, None);
            suite.add_test_case(TestCase::new(text(&text::path(&damaged.path)), status));
        }
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

fn case(row: &Row, entry: &Entry, rerun: &Rerun) -> TestCase {
    let mut remarks = entry.remarks.clone();
    let (mut status, kind) = match (entry.counts_as, row.known_miss) {
        (None, _) if entry.ablation == Some(Ablation::Unpaired) => match row.verdict {
            // The base variant may be in another shard.
            None => (TestCaseStatus::skipped(), "unpaired"),
            Some(_) => (TestCaseStatus::non_success(NonSuccessKind::Error), "unpaired"),
        },
        (Some(Outcome::Met), _) => (TestCaseStatus::success(), "met"),
        (Some(Outcome::NotMet), Some(why)) => {
            remarks.insert(0, format!("known miss: {why}"));
            (TestCaseStatus::skipped(), "known_miss")
        }
        (Some(Outcome::NotMet), None) if entry.excused => (TestCaseStatus::skipped(), "known_miss"),
        (Some(Outcome::NotMet), None) if row.must_miss => {
            (TestCaseStatus::non_success(NonSuccessKind::Failure), "must_miss")
        }
        (Some(Outcome::NotMet), None) => {
            (TestCaseStatus::non_success(NonSuccessKind::Failure), "not_met")
        }
        (Some(Outcome::Error), _) => (TestCaseStatus::non_success(NonSuccessKind::Error), "error"),
        (None, _) => {
            remarks.insert(0, "no current record".to_owned());
            (TestCaseStatus::non_success(NonSuccessKind::Error), "missing")
        }
    };
    explain(&mut status, kind, &remarks.join("; "), Some(&rerun.command(entry.cell)));
    let mut case = TestCase::new(text(&entry.cell.to_string()), status);
    case.set_classname(&**row.proof);
    if entry.unverified {
        case.add_property(("accelerator", "unverified"));
        case.set_system_out("unverified: the command did not report its accelerator");
    }
    if let Some(judged) = entry.judged.as_ref().filter(|_| entry.outcome.is_some()) {
        let record = &judged.stored.record;
        case.time = Duration::try_from_secs_f64(record.duration_seconds).ok();
        let kept = |stream: &str| (!stream.is_empty()).then(|| text(stream).into());
        [case.system_out, case.system_err] = record.printed().map(kept);
        for doubt in &entry.doubts {
            case.add_property(("doubt".to_owned(), text(&text::plain(doubt))));
        }
    }
    case
}

fn mean_case(row: &Row, mean: &Mean) -> TestCase {
    let (mut status, kind) = match mean.verdict {
        GateVerdict::Pass | GateVerdict::UnexpectedPass => (TestCaseStatus::success(), "met"),
        GateVerdict::KnownMiss => (TestCaseStatus::skipped(), "known_miss"),
        GateVerdict::Miss => (TestCaseStatus::non_success(NonSuccessKind::Failure), "not_met"),
        GateVerdict::Incomplete => (TestCaseStatus::non_success(NonSuccessKind::Error), "unjudged"),
    };
    explain(&mut status, kind, &outline::mean(mean), None);
    let name = format!("{}: mean {}", outline::name(row), mean.check.name);
    let mut case = TestCase::new(text(&name), status);
    case.set_classname(&**row.proof);
    case
}

fn no_ablation_case(row: &Row, why: NoAblation) -> TestCase {
    let mut status = match why {
        NoAblation::Undeclared => TestCaseStatus::non_success(NonSuccessKind::Error),
        NoAblation::Waived => TestCaseStatus::skipped(),
    };
    explain(&mut status, "no_ablation", findings::no_ablation(why), None);
    let mut case = TestCase::new(text(&format!("{}: ablation", outline::name(row))), status);
    case.set_classname(&**row.proof);
    case
}

/// GitLab shows only the element's text, and others only its `message`, so the reason is in both.
fn explain(status: &mut TestCaseStatus, kind: &str, reason: &str, command: Option<&str>) {
    let reason = text::plain(reason);
    let lines = Vec::from_iter([&*reason].into_iter().chain(command));
    status.set_type(kind).set_message(text(&reason)).set_description(text(&lines.join("\n")));
}

/// Beside control characters, XML forbids two that `quick_junit` lets through.
fn text(text: &str) -> String {
    plain_lines(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
