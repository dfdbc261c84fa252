//! Every record of a proof, parted wherever the code, the checks or the environment changed.

use std::collections::{BTreeSet, HashMap};

use serde::{Serialize, Serializer};

use super::failure::Failure;
use super::misses::Failed;
use super::outputs::Outputs;
use super::parts::Status;
use super::{anchor, run, versions};
use crate::evidence::{Ablation, CellGrade, Evidence};
use crate::project::cell::{Cell, Mode};
use crate::project::text::{number, some_of};
use crate::record::difference::{Difference, Factor};
use crate::record::results::{ResultsFolder, Stored};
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
    #[serde(serialize_with = "some_particulars")]
    how: BTreeSet<String>,
}

fn some_particulars<S: Serializer>(how: &BTreeSet<String>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&some_of(&Vec::from_iter(how.iter().cloned())))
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
    anchor: String,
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
    outputs: Outputs<'a>,
    value: Option<String>,
    /// The checks that it fails, unless it is stale or was cut short.
    failed: Vec<Failed>,
    record: String,
}

impl<'a> History<'a> {
    pub(super) fn of(results: &ResultsFolder, evidence: &'a Evidence) -> Self {
        let measurement = evidence.proof.leading_measurement().unwrap_or_default();
        let mut periods: Vec<Period> = Vec::new();
        let (mut previous, mut codes) = (Previous::default(), HashMap::<_, CodeLog>::new());
        for stored in &evidence.records {
            let log = codes.entry(&stored.record.environment.backend).or_default();
            let code = log.change(evidence, &stored.record, &mut periods);
            let changes = Vec::from_iter(code.into_iter().chain(previous.changes(&stored.record)));
            if !changes.is_empty() || periods.is_empty() {
                periods.push(Period { changes, stale: true, rows: Vec::new() });
            }
            log.add(&stored.record, periods.len() - 1);
            let row = Row::of(results, evidence, stored, measurement);
            if let Some(period) = periods.last_mut() {
                period.stale &= !evidence.is_current(&stored.record);
                period.rows.push(row);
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
    let change = |what, how| Change { what, how: BTreeSet::from_iter(how) };
    let code = (!code.is_empty()).then(|| change(Factor::Code, code));
    let params = code.is_none() && !evidence.is_current(newest);
    let params = params.then(|| change(Factor::Params, vec![newest.variant.clone()]));
    let checks = checks.then(|| change(Factor::Checks, Vec::new()));
    [code, params, checks].into_iter().flatten().collect()
}

/// Follows the code of one backend from run to run. Each cell may read files of its own, so a run
/// is compared with the last run of its cell, as well as with the one before it.
#[derive(Default)]
struct CodeLog<'a> {
    last: Option<&'a Record>,
    /// Each cell's last run, and the period of that run.
    cells: HashMap<Cell, (&'a Record, usize)>,
    /// The last period that began with an edit to each input.
    edited: HashMap<String, usize>,
}

impl<'a> CodeLog<'a> {
    /// The change that makes `record` begin a period. An edit that only now comes to light, as a
    /// sweep reaches the cell that reads the file, is added to the period that the sweep began.
    fn change(
        &mut self,
        evidence: &Evidence,
        record: &Record,
        periods: &mut [Period],
    ) -> Option<Change> {
        let last = self.last?;
        let mut how = BTreeSet::from_iter(versions::edits(evidence, last, record));
        let agrees = last.fingerprint.agrees_with(&record.fingerprint);
        let mut begins_here = !agrees;
        if let Some(&(before, then)) = self.cells.get(&record.cell()) {
            let is_news = |name: &String| self.edited.get(name).is_none_or(|told| *told <= then);
            how.extend(versions::edits(evidence, before, record).into_iter().filter(is_news));
            begins_here |= then + 1 == periods.len();
        }
        if agrees && how.is_empty() {
            return None;
        }
        let next = periods.len();
        let changes = periods.last_mut().filter(|_| !begins_here).map(|it| &mut it.changes);
        let open = changes.and_then(|all| all.iter_mut().find(|it| it.what == Factor::Code));
        let period = next - usize::from(open.is_some());
        self.edited.extend(how.iter().map(|name| (name.clone(), period)));
        let Some(open) = open else { return Some(Change { what: Factor::Code, how }) };
        open.how.extend(how);
        None
    }

    fn add(&mut self, record: &'a Record, period: usize) {
        self.last = Some(record);
        self.cells.insert(record.cell(), (record, period));
    }
}

/// The last record that each other factor can be compared with, by variant or device where it has one:
/// a sweep that takes turns among those changes nothing.
#[derive(Default)]
struct Previous<'a>(HashMap<(usize, String), &'a Record>);

impl<'a> Previous<'a> {
    fn changes(&mut self, record: &'a Record) -> Vec<Change> {
        let digests = |record: &'a Record| {
            let all = &record.fingerprint;
            [&all.params, &all.contract, &all.environment]
        };
        // A crash can come before the checks are applied and the versions are known.
        let finished = record.finished();
        let factors = [
            (Factor::Params, Some(record.variant.clone())),
            (Factor::Checks, finished.then(String::new)),
            (Factor::Environment, finished.then(|| record.environment.target().to_string())),
        ];
        let change = |(index, (what, within)): (usize, (Factor, Option<String>))| {
            let before = self.0.insert((index, within?), record)?;
            (digests(before)[index] != digests(record)[index]).then(|| {
                let how = Difference::between(before, record).differs.remove(&what);
                Change { what, how: how.into_iter().flatten().collect() }
            })
        };
        factors.into_iter().enumerate().filter_map(change).collect()
    }
}

impl<'a> Row<'a> {
    fn of(
        results: &ResultsFolder,
        evidence: &Evidence,
        stored: &'a Stored,
        measurement: &str,
    ) -> Self {
        let (record, judged) = (&stored.record, evidence.judge(stored));
        let aside = match (record.mode, record.steps_override) {
            _ if stored.retraction.is_some() => Some("retracted".to_owned()),
            _ if !evidence.is_current(record) => Some("stale".to_owned()),
            (Mode::Full, _) => None,
            (mode, steps) => Some(format!("{mode}, {} steps", steps.unwrap_or(0))),
        };
        let grade = aside.is_none().then(|| CellGrade::of_run(evidence.proof, &judged));
        let (status, label) = match grade.and_then(|grade| grade.ablation) {
            Some(Ablation::Survived) => (Status::NotMet, Some("did not miss")),
            Some(Ablation::WrongReason) => (Status::NotMet, Some("missed for the wrong reason")),
            Some(_) if evidence.ablation(&record.cell()) == Some(Ablation::Broken) => {
                (Status::Met, Some("missed, as it must"))
            }
            _ if judged.judgement.is_excused() => (Status::KnownMiss, None),
            _ => (judged.judgement.outcome.into(), None),
        };
        Self {
            anchor: anchor(stored),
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
            outputs: Outputs::of(results, record),
            value: record.value(measurement).map(number),
            failed: match evidence.is_current(record) && record.mode == Mode::Full {
                true => Failed::all(&judged),
                false => Vec::new(),
            },
            record: run::record_path(stored),
        }
    }
}
