//! One record in full: its checks, measurements, fingerprints and machine.

use minijinja::Value;
use serde::Serialize;

use super::failure::Failure;
use super::outputs::Outputs;
use super::parts::{self, Status};
use super::{file_name, url_safe};
use crate::evidence::{Evidence, JudgedRecord, RunJudgement};
use crate::present::doubts;
use crate::present::plot::{loss, seeds};
use crate::project::node::Node;
use crate::project::text::{count, number, signed, some_of};
use crate::project::trace::Trace;
use crate::record::results::{ResultsFolder, Stored};
use crate::record::{CheckResult, Git, Record};

/// A run of many stages shows the first few. The rest are in its record.
const MOST_CURVES: usize = 12;

#[derive(Serialize)]
pub(super) struct Run<'a> {
    status: Status,
    /// The inputs that have changed since, if it is stale.
    changed: Option<String>,
    seed: String,
    target: String,
    verified: bool,
    date: String,
    duration: String,
    memory: Option<String>,
    git: Option<&'a Git>,
    /// The recorded outcome, when today's checks give another.
    overturned: Option<String>,
    error: Option<Failure>,
    outputs: Outputs<'a>,
    checks: Vec<Check>,
    /// Here each slice counts as a check.
    checks_met: usize,
    checks_judged: usize,
    measurements: Vec<(&'a str, String)>,
    fingerprints: [(&'static str, &'a str); 4],
    facts: Vec<(String, String)>,
    models: Vec<(&'a str, Vec<Part<'a>>)>,
    curves: Vec<Value>,
    more_curves: usize,
    /// For each stage that has them, the digests of the weights by step.
    traces: Vec<(&'a str, &'a Trace)>,
    record: String,
}

#[derive(Serialize)]
pub(super) struct Check {
    /// `None` where the measurement and the bound say it all.
    name: Option<String>,
    measurement: Option<String>,
    bound: String,
    value: String,
    margin: String,
    met: bool,
    /// For the mean of a column, how many examples it has and its interval.
    column: Option<[String; 2]>,
    straddles: bool,
    /// How many slices the check has. The rest is of the worst.
    slices: usize,
    /// The `known_miss` that excuses it.
    excuse: Option<String>,
}

/// A node of a model tree in a flat list, because templates cannot recurse as deep as trees go.
#[derive(Serialize)]
struct Part<'a> {
    name: &'a str,
    kind: &'a str,
    detail: &'a str,
    leaf: bool,
    /// How many branches end with this part.
    closes: usize,
}

/// Where the site keeps its copy of a record.
pub(super) fn record_path(stored: &Stored) -> String {
    let name = file_name(&stored.path);
    format!("records/{}/{}", stored.record.proof, url_safe(&name))
}

pub(super) fn date(record: &Record) -> String {
    record.started_at.format("%Y-%m-%d %H:%M UTC").to_string()
}

impl<'a> Run<'a> {
    pub(super) fn of(
        results: &ResultsFolder,
        evidence: &Evidence,
        judged: &JudgedRecord<'a>,
    ) -> Self {
        let (record, judgement) = (&judged.stored.record, &judged.judgement);
        let current = evidence.is_current(record);
        let fingerprint = &record.fingerprint;
        let curves = record.curves.iter().filter_map(loss::svg);
        let curves: Vec<Value> = curves.take(MOST_CURVES).map(Value::from_safe_string).collect();
        let measurements = record.measurements.iter();
        let models = record.models.iter();
        let traced = record.curves.iter().filter(|curve| !curve.trace.is_empty());
        Self {
            status: if current { judgement.outcome.into() } else { Status::Stale },
            changed: (!current).then(|| some_of(&evidence.changed(record))),
            seed: record.seed.to_string(),
            target: record.environment.target().to_string(),
            verified: record.environment.accelerator_verified,
            date: date(record),
            duration: duration(record.duration_seconds),
            memory: record.peak_memory_bytes.map(|bytes| indicatif::HumanBytes(bytes).to_string()),
            git: record.git.as_ref(),
            overturned: judged.overturned().map(|outcome| outcome.to_string()),
            error: Failure::of(judged),
            outputs: Outputs::of(results, record),
            checks: Check::all(judgement),
            checks_judged: judgement.checks.len(),
            checks_met: judgement.checks_met(),
            measurements: measurements
                .map(|(name, value)| (name.as_str(), value.to_string()))
                .collect(),
            fingerprints: [
                ("code", &fingerprint.code),
                ("params", &fingerprint.params),
                ("contract", &fingerprint.contract),
                ("environment", &fingerprint.environment),
            ],
            facts: record.environment.facts().into_iter().collect(),
            models: models.map(|model| (model.name.as_str(), Part::all(&model.tree))).collect(),
            more_curves: record.curves.len().saturating_sub(MOST_CURVES),
            curves,
            traces: traced.take(MOST_CURVES).map(|curve| (&*curve.stage, &curve.trace)).collect(),
            record: record_path(judged.stored),
        }
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.2} s"),
        ..600.0 => format!("{seconds:.0} s"),
        _ => count((seconds / 60.0).round() as usize, "minute"),
    }
}

impl Check {
    fn all(judgement: &RunJudgement) -> Vec<Self> {
        let results = Vec::from_iter(judgement.checks_and_excuses());
        let are_slices = |(a, _): &(&CheckResult, _), (b, _): &(&CheckResult, _)| {
            (&a.name, &a.measurement) == (&b.name, &b.measurement) && a.subject() != b.subject()
        };
        let worst = |slices: &[(&CheckResult, Option<&str>)]| {
            let (check, excuse) = slices.iter().min_by(|a, b| parts::by_margin(a.0, b.0))?;
            Some(Self::of(check, *excuse, slices.len()))
        };
        results.chunk_by(are_slices).filter_map(worst).collect()
    }

    fn of(check: &CheckResult, excuse: Option<&str>, slices: usize) -> Self {
        let (subject, column) = (check.subject(), check.column.as_ref());
        Self {
            name: check
                .given_name()
                .or(subject.is_none().then_some(&check.name))
                .map(str::to_owned),
            measurement: subject,
            bound: seeds::demand(check.bound, column.and_then(|column| column.confidence)),
            column: column.map(|column| [doubts::size(column), doubts::interval(column)]),
            straddles: column.is_some_and(|column| column.straddles),
            slices,
            value: number(check.value.0),
            margin: signed(check.margin.0),
            met: check.met,
            excuse: excuse.map(str::to_owned),
        }
    }
}

impl<'a> Part<'a> {
    fn all(node: &'a Node) -> Vec<Self> {
        let leaf = node.children.is_empty();
        let mut parts = vec![Self {
            name: &node.name,
            kind: &node.kind,
            detail: &node.detail,
            leaf,
            closes: 0,
        }];
        parts.extend(node.children.iter().flat_map(Self::all));
        if let [_, .., last] = &mut parts[..] {
            last.closes += 1;
        }
        parts
    }
}
