//! Records as a tidy table: one row for each measurement of each run, and for each checked slice.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use chrono::SecondsFormat;
use serde::Serialize;
use serde_json::Value;

use crate::evidence::{Evidence, ProofStanding, ProofStatus, must_miss};
use crate::project::cell::Mode;
use crate::project::device::Accelerator;
use crate::project::number::{Number, Seed};
use crate::project::registry::{Params, is_untrained};
use crate::project::text;
use crate::record::results::Stored;
use crate::record::{CheckResult, Outcome};

/// The fields of [`Row`], for a table that has none.
const COLUMNS: [&str; 34] = [
    "proof",
    "family",
    "variant",
    "seed",
    "accelerator",
    "backend",
    "mode",
    "steps",
    "state",
    "evidence",
    "outcome",
    "recorded_outcome",
    "measurement",
    "value",
    "check",
    "check_met",
    "margin",
    "started_at",
    "duration_seconds",
    "device",
    "code",
    "contract",
    "environment",
    "revision",
    "error",
    "record",
    "standing",
    "dirty",
    "accelerator_verified",
    "must_miss",
    "slice",
    "examples",
    "interval_low",
    "interval_high",
];

#[derive(Clone, Serialize)]
pub(crate) struct Row<'a> {
    proof: &'a str,
    family: Option<Cow<'a, str>>,
    variant: Cow<'a, str>,
    seed: Seed,
    accelerator: Accelerator,
    backend: Cow<'a, str>,
    mode: Mode,
    steps: Option<u64>,
    state: &'static str,
    /// The run is the one that its cell is counted by: full, current and not retracted.
    pub evidence: bool,
    /// By today's checks.
    outcome: Outcome,
    recorded_outcome: Outcome,
    /// `None` in the one row of a run that measured nothing.
    measurement: Option<Cow<'a, str>>,
    value: Option<Number>,
    check: Option<Cow<'a, str>>,
    check_met: Option<bool>,
    margin: Option<Number>,
    started_at: String,
    duration_seconds: f64,
    device: Option<Cow<'a, str>>,
    code: Cow<'a, str>,
    contract: Cow<'a, str>,
    environment: Cow<'a, str>,
    revision: Option<Cow<'a, str>>,
    error: Option<Cow<'a, str>>,
    record: Cow<'a, str>,
    /// The proof's, as `status` gives it for the run's device.
    standing: ProofStanding,
    /// The project differed from `revision`. `None` outside a repository.
    dirty: Option<bool>,
    accelerator_verified: bool,
    /// For such a run, an `outcome` of `met` is a failure.
    must_miss: bool,
    /// For the mean of a column: which examples it is of, if not all of them, and how many.
    slice: Option<Cow<'a, str>>,
    examples: Option<usize>,
    /// At 95%, for such a mean that is checked.
    interval_low: Option<Number>,
    interval_high: Option<Number>,
    /// They get a column each, after the others. `None` for an untrained run, which is given none.
    #[serde(skip)]
    params: Option<&'a Params>,
}

/// The rows of a proof's full and ladder runs, oldest first.
pub(crate) fn rows<'a>(evidence: &'a Evidence) -> impl Iterator<Item = Row<'a>> {
    let counted: HashSet<&Path> = evidence.counted_records().map(|stored| &*stored.path).collect();
    let mut standings = BTreeMap::new();
    evidence.records.iter().flat_map(move |stored| {
        let standing = standings
            .entry(stored.record.cell().target)
            .or_insert_with_key(|target| ProofStatus::of(evidence, target).standing);
        Row::all(evidence, stored, counted.contains(&*stored.path), *standing)
    })
}

pub(crate) fn write_csv(rows: Vec<Row>, out: impl Write) -> Result<()> {
    let params = param_columns(&rows);
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let headings = params.values().map(|heading| defused(heading));
    writer.write_record(COLUMNS.into_iter().map(str::to_owned).chain(headings))?;
    for mut row in rows {
        let field = |name: &&str| match row.param(name) {
            Value::Null => String::new(),
            Value::String(text) => defused(text),
            Value::Number(number) => number.to_string(),
            other => defused(&other.to_string()),
        };
        let fields = Vec::from_iter(params.keys().map(field));
        row.texts().for_each(defuse);
        writer.serialize((row, fields))?;
    }
    Ok(writer.flush()?)
}

/// The rows with the same keys as the CSV has columns.
pub(crate) fn as_json<'a>(rows: Vec<Row<'a>>) -> impl Serialize {
    #[derive(Serialize)]
    struct WithParams<'a> {
        #[serde(flatten)]
        row: Row<'a>,
        #[serde(flatten)]
        params: BTreeMap<String, &'a Value>,
    }
    let columns = param_columns(&rows);
    let with_params = |row: Row<'a>| WithParams {
        params: columns.iter().map(|(name, heading)| (heading.clone(), row.param(name))).collect(),
        row,
    };
    Vec::from_iter(rows.into_iter().map(with_params))
}

/// Each parameter that any of the rows has, with the heading of its column.
fn param_columns<'a>(rows: &[Row<'a>]) -> BTreeMap<&'a str, String> {
    let mut columns = BTreeMap::new();
    for name in rows.iter().flat_map(|row| row.params).flat_map(Params::keys) {
        columns.entry(name.as_str()).or_insert_with(|| format!("param.{name}"));
    }
    columns
}

fn defused(text: &str) -> String {
    let mut text = Cow::from(text);
    defuse(&mut text);
    text.into_owned()
}

/// Keeps a spreadsheet from reading text as a formula, and a terminal from obeying it.
/// Where the locale parts fields at semicolons, a cell can also begin after one.
fn defuse(text: &mut Cow<str>) {
    let is_formula = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    if text.contains(char::is_control) {
        *text = text::plain(text).into();
    }
    if text.split(';').any(is_formula) {
        let quoted = |part| format!("{}{part}", if is_formula(part) { "'" } else { "" });
        *text = Vec::from_iter(text.split(';').map(quoted)).join(";").into();
    }
}

impl<'a> Row<'a> {
    fn all(
        evidence: &'a Evidence,
        stored: &'a Stored,
        counted: bool,
        standing: ProofStanding,
    ) -> Vec<Self> {
        let (record, judgement) = (&stored.record, evidence.judge(stored).judgement);
        let name = stored.path.file_name().unwrap_or_default().to_string_lossy();
        let run = Self {
            proof: &record.proof,
            family: evidence.proof.family.as_deref().map(Cow::from),
            variant: (&record.variant).into(),
            seed: Seed(record.seed),
            accelerator: record.environment.accelerator,
            backend: (&record.environment.backend).into(),
            mode: record.mode,
            steps: record.steps_override,
            state: match (&stored.retraction, evidence.is_current(record)) {
                (Some(_), _) => "retracted",
                (None, true) => "current",
                (None, false) => "stale",
            },
            evidence: counted,
            outcome: judgement.outcome,
            recorded_outcome: record.outcome,
            measurement: None,
            value: None,
            check: None,
            check_met: None,
            margin: None,
            started_at: record.started_at.to_rfc3339_opts(SecondsFormat::Millis, true),
            duration_seconds: record.duration_seconds,
            device: record.environment.device.as_deref().map(Cow::from),
            code: (&record.fingerprint.code).into(),
            contract: (&record.fingerprint.contract).into(),
            environment: (&record.fingerprint.environment).into(),
            revision: record.git.as_ref().map(|git| (&git.revision).into()),
            error: judgement.error.map(Cow::from),
            record: name,
            standing,
            dirty: record.git.as_ref().map(|git| git.dirty),
            accelerator_verified: record.environment.accelerator_verified,
            must_miss: must_miss(evidence.proof, &record.cell()),
            slice: None,
            examples: None,
            interval_low: None,
            interval_high: None,
            params: Some(&record.params).filter(|params| !is_untrained(params)),
        };
        // Each measurement and each column has a row, and so has each slice that a check is on.
        let values = record.values();
        let mut rows = BTreeMap::<_, (Number, Vec<&CheckResult>)>::new();
        rows.extend(values.iter().map(|(name, value)| ((name, None), (*value, Vec::new()))));
        for check in &judgement.checks {
            let Some(name) = check.measurement.as_ref().filter(|it| values.contains_key(*it))
            else {
                continue;
            };
            let slice = check.column.as_ref().and_then(|it| Some(it.slice.as_ref()?.to_string()));
            rows.entry((name, slice)).or_insert((check.value, Vec::new())).1.push(check);
        }
        if rows.is_empty() {
            return vec![run];
        }
        let row = |((name, slice), (value, checks)): (
            (&String, Option<String>),
            (_, Vec<&CheckResult>),
        )| {
            let bounds = Vec::from_iter(checks.iter().map(|it| format!("{name} {}", it.demand())));
            let (checked, column) =
                (!checks.is_empty(), checks.iter().find_map(|it| it.column.as_ref()));
            let whole =
                record.examples.as_ref().filter(|_| !record.measurements.contains_key(name));
            Self {
                // A run has one row of each name, so that a table can be pivoted on it.
                measurement: Some(
                    slice
                        .as_ref()
                        .map_or_else(|| name.clone(), |it| format!("{name} [{it}]"))
                        .into(),
                ),
                value: Some(value),
                check: checked.then(|| bounds.join(" and ").into()),
                check_met: checked.then(|| checks.iter().all(|check| check.met)),
                margin: checks.iter().map(|check| check.margin.0).reduce(f64::min).map(Number),
                slice: slice.map(Cow::from),
                examples: column.map(|it| it.examples).or(whole.map(|examples| examples.rows)),
                interval_low: column.map(|column| column.interval[0]),
                interval_high: column.map(|column| column.interval[1]),
                ..run.clone()
            }
        };
        rows.into_iter().map(row).collect()
    }

    fn param(&self, name: &str) -> &'a Value {
        self.params.and_then(|params| params.get(name)).unwrap_or(&Value::Null)
    }

    /// Every field that holds text from a file. An ID starts with a letter or a digit.
    fn texts(&mut self) -> impl Iterator<Item = &mut Cow<'a, str>> {
        let always = [
            &mut self.variant,
            &mut self.backend,
            &mut self.code,
            &mut self.contract,
            &mut self.environment,
            &mut self.record,
        ];
        let optional = [
            &mut self.family,
            &mut self.measurement,
            &mut self.check,
            &mut self.device,
            &mut self.revision,
            &mut self.error,
            &mut self.slice,
        ];
        always.into_iter().chain(optional.into_iter().flatten())
    }
}
