//! One record in full: its checks, measurements, fingerprints and machine.

use minijinja::Value;
use serde::Serialize;

use super::failure::Failure;
use super::leavings::Leavings;
use super::parts::Status;
use super::{file_name, url_safe};
use crate::evidence::{Evidence, JudgedRecord};
use crate::present::plot::loss;
use crate::project::node::Node;
use crate::project::registry::{Bound, rule};
use crate::project::text::{count, number, signed, some_of};
use crate::project::trace::Trace;
use crate::record::store::{Store, Stored};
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
    leavings: Leavings<'a>,
    checks: Vec<Check>,
    checks_met: usize,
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

/// The ID of a record's row in the history.
pub(super) fn anchor(stored: &Stored) -> String {
    format!("run-{:.10}", blake3::hash(file_name(&stored.path).as_bytes()).to_hex())
}

pub(super) fn date(record: &Record) -> String {
    record.started_at.format("%Y-%m-%d %H:%M UTC").to_string()
}

/// A check's name, unless it is the one made of its measurement and bound.
pub(super) fn given_name<'a>(name: &'a str, measurement: &str, bound: Bound) -> Option<&'a str> {
    Some(name).filter(|name| *name != format!("{measurement} {bound}"))
}

impl<'a> Run<'a> {
    pub(super) fn of(store: &Store, evidence: &Evidence, judged: &JudgedRecord<'a>) -> Self {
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
            leavings: Leavings::of(store, record),
            checks: judgement.checks_and_excuses().map(Check::of).collect(),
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
    fn of((check, excuse): (&CheckResult, Option<&str>)) -> Self {
        let measurement = check.measurement.as_deref().unwrap_or_default();
        Self {
            name: given_name(&check.name, measurement, check.bound).map(str::to_owned),
            measurement: check.measurement.clone(),
            bound: rule(check.bound),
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
