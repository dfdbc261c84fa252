//! Every record of a proof, parted wherever the code, the checks or the environment changed.

use std::collections::HashMap;

use serde::Serialize;

use super::failure::Failure;
use super::leavings::Leavings;
use super::parts::Status;
use super::run;
use crate::evidence::{Ablation, Evidence, Grade};
use crate::project::cell::Mode;
use crate::project::text::{number, some_of};
use crate::record::difference::{Difference, Factor};
use crate::record::store::{Store, Stored};
use crate::record::{Record, fingerprint};

#[derive(Serialize)]
pub(super) struct History<'a> {
    /// The measurement that the rows show.
    pub measurement: &'a str,
    /// What has changed since the newest run.
    since: Vec<Change>,
    /// The newest first.
    periods: Vec<Period<'a>>,
}

#[derive(Serialize)]
struct Change {
    what: Factor,
    how: String,
}

/// Consecutive runs with no change between them.
#[derive(Serialize)]
struct Period<'a> {
    /// What sets it apart from the runs before.
    changes: Vec<Change>,
    stale: bool,
    /// The newest first.
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    date: String,
    seed: String,
    variant: &'a str,
    target: String,
    /// Why the run is no evidence: it is retracted, stale, or cut short.
    aside: Option<String>,
    /// By today's checks.
    status: Status,
    /// What to call the status of a run that must miss.
    label: Option<&'static str>,
    overturned: Option<String>,
    retraction: Option<&'a str>,
    error: Option<Failure>,
    leavings: Leavings<'a>,
    value: Option<String>,
    record: String,
}

impl<'a> History<'a> {
    pub(super) fn of(store: &Store, evidence: &'a Evidence) -> Self {
        let measurement = evidence.proof.leading_measurement().unwrap_or_default();
        let mut periods: Vec<Period> = Vec::new();
        let mut previous = Previous::default();
        for stored in &evidence.records {
            let changes = previous.changes(&stored.record);
            let row = Row::of(store, evidence, stored, measurement);
            let stale = !evidence.is_current(&stored.record);
            match periods.last_mut().filter(|_| changes.is_empty()) {
                Some(period) => {
                    period.stale &= stale;
                    period.rows.push(row);
                }
                None => periods.push(Period { changes, stale, rows: vec![row] }),
            }
        }
        periods.reverse();
        periods.iter_mut().for_each(|period| period.rows.reverse());
        let newest = evidence.records.last();
        Self {
            measurement,
            since: newest.map_or(Vec::new(), |newest| since(evidence, &newest.record)),
            periods,
        }
    }
}

fn since(evidence: &Evidence, newest: &Record) -> Vec<Change> {
    let code = evidence.changed_code(newest);
    let checks = newest.fingerprint.contract != fingerprint::of_checks(&evidence.proof.checks);
    let change = |what, how| Change { what, how };
    let code = (!code.is_empty()).then(|| change(Factor::Code, some_of(&code)));
    let params = code.is_none() && !evidence.is_current(newest);
    let params = params.then(|| change(Factor::Params, newest.variant.clone()));
    let checks = checks.then(|| change(Factor::Checks, String::new()));
    [code, params, checks].into_iter().flatten().collect()
}

/// The last record that each factor can be compared with, by variant or device where it has one:
/// a sweep that takes turns among those changes nothing.
#[derive(Default)]
struct Previous<'a>(HashMap<(usize, String), &'a Record>);

impl<'a> Previous<'a> {
    fn changes(&mut self, record: &'a Record) -> Vec<Change> {
        let digests = |record: &'a Record| {
            let all = &record.fingerprint;
            [&all.code, &all.params, &all.contract, &all.environment]
        };
        // A crash can come before the checks are applied and the versions are known.
        let finished = record.finished();
        let factors = [
            (Factor::Code, Some(record.environment.backend.clone())),
            (Factor::Params, Some(record.variant.clone())),
            (Factor::Checks, finished.then(String::new)),
            (Factor::Environment, finished.then(|| record.environment.target().to_string())),
        ];
        let change = |(index, (what, within)): (usize, (Factor, Option<String>))| {
            let before = self.0.insert((index, within?), record)?;
            (digests(before)[index] != digests(record)[index]).then(|| {
                let how = Difference::between(before, record).differs.remove(&what);
                Change { what, how: some_of(&how.unwrap_or_default()) }
            })
        };
        factors.into_iter().enumerate().filter_map(change).collect()
    }
}

impl<'a> Row<'a> {
    fn of(store: &Store, evidence: &Evidence, stored: &'a Stored, measurement: &str) -> Self {
        let (record, judged) = (&stored.record, evidence.judge(stored));
        let aside = match (record.mode, record.steps_override) {
            _ if stored.retraction.is_some() => Some("retracted".to_owned()),
            _ if !evidence.is_current(record) => Some("stale".to_owned()),
            (Mode::Full, _) => None,
            (mode, steps) => Some(format!("{mode}, {} steps", steps.unwrap_or(0))),
        };
        let grade = aside.is_none().then(|| Grade::of_run(evidence.proof, &judged));
        let (status, label) = match grade.and_then(|grade| grade.ablation) {
            Some(Ablation::Survived) => (Status::NotMet, Some("did not miss")),
            Some(_) if evidence.ablation(&record.cell()) == Some(Ablation::Broken) => {
                (Status::Met, Some("missed, as it must"))
            }
            _ if judged.judgement.is_excused() => (Status::KnownMiss, None),
            _ => (judged.judgement.outcome.into(), None),
        };
        Self {
            date: run::date(record),
            seed: record.seed.to_string(),
            variant: &record.variant,
            target: record.environment.target().to_string(),
            aside,
            status,
            label,
            overturned: judged.overturned().map(|outcome| outcome.to_string()),
            retraction: stored.retraction.as_ref().map(|retraction| retraction.reason.as_str()),
            error: Failure::of(&judged),
            leavings: Leavings::of(store, record),
            value: record.value(measurement).map(number),
            record: run::record_path(stored),
        }
    }
}
