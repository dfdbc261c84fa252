//! The record that a run leaves: one immutable JSON file, described by `docs/record.schema.json`.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::attachments;
use super::environment::Environment;
use super::examples::Examples;
use super::fingerprint::Fingerprint;
use super::git::Git;
use super::keys::unique_keys;
use crate::project::cell::{Budget, Cell, Mode};
use crate::project::curve::Curve;
use crate::project::examples::Slice;
use crate::project::links::Links;
use crate::project::name::ProofId;
use crate::project::node::Model;
use crate::project::number::{Number, Values, seed};
use crate::project::registry::{Bound, Params};

pub(crate) const SCHEMA: u32 = 2;
/// Parts the cause of an error from the end of standard error.
const STDERR_HEADING: &str = "\n--- standard error ---\n";

/// Unknown keys are ignored, so that a later version can add some without a new schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub schema: u32,
    pub proof: ProofId,
    pub variant: String,
    /// What the file says, where the record now counts for a `variant` of another name.
    #[serde(skip)]
    pub recorded_variant: Option<String>,
    #[serde(deserialize_with = "unique_keys")]
    pub params: Params,
    #[serde(with = "seed")]
    pub seed: u64,
    pub mode: Mode,
    pub steps_override: Option<u64>,
    pub started_at: DateTime<Utc>,
    pub duration_seconds: f64,
    /// By the checks of its day. A `RunJudgement` gives it by today's.
    pub outcome: Outcome,
    pub error: Option<String>,
    pub error_kind: Option<ErrorKind>,
    /// What went wrong in a run whose measurements can still make it a miss, and never a pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
    #[serde(deserialize_with = "unique_keys")]
    pub measurements: Values,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub examples: Option<Examples>,
    pub checks: Vec<CheckResult>,
    pub fingerprint: Fingerprint,
    pub environment: Environment,
    pub git: Option<Git>,
    pub peak_memory_bytes: Option<u64>,
    pub models: Vec<Model>,
    /// Kept for a miss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Printed>,
    /// The bytes of each file that was kept with the record.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "unique_keys")]
    pub artifacts: BTreeMap<String, u64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "unique_keys")]
    pub links: Links,
    /// Of the rest, however it is laid out. Saving adds it, and older records lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    pub curves: Vec<Curve>,
}

/// The end of what a run printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Printed {
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Met,
    NotMet,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ErrorKind {
    Timeout,
    /// A panic, a signal or a non-zero exit.
    Crash,
    /// The proof ran to its end, but lacks a checked measurement. Other checks may yet judge it.
    MissingMeasurement,
    /// The proof returned an error, or broke a rule of the protocol.
    #[serde(other)]
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckResult {
    pub name: String,
    /// `None` for the runner's own check, whose value counts the non-finite measurements.
    pub measurement: Option<String>,
    #[serde(flatten)]
    pub bound: Bound,
    pub value: Number,
    pub met: bool,
    /// Under `confidence`, that of the interval's worse end.
    pub margin: Number,
    #[serde(flatten)]
    pub column: Option<OnColumn>,
}

/// What a result adds when its value is the mean of a column of examples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OnColumn {
    /// `None` for the whole table.
    pub slice: Option<Slice>,
    pub examples: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    /// Two-sided, at 95%.
    pub interval: [Number; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The check is met, but its bound lies inside the interval.
    pub straddles: bool,
    /// For such a pass, or a miss by the interval alone: about how many examples in all would do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub examples_to_settle: Option<u64>,
}

impl Record {
    /// The kind and the digest of each attachment that it needs, once its manifest has been read.
    pub(super) fn attachments(&self) -> impl Iterator<Item = (attachments::Kind, &str)> {
        let parts = self.fingerprint.manifest.parts().filter(|_| self.schema > 1);
        let manifests = parts.map(|(_, part)| (attachments::Kind::Manifest, part.id()));
        let tables =
            self.examples.iter().map(|it| (attachments::Kind::Examples, it.digest.as_str()));
        manifests.chain(tables)
    }

    pub(crate) fn from_json(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            schema: u32,
        }
        let text = str::from_utf8(bytes)?.trim_start_matches('\u{feff}');
        let parsed = serde_json::from_str::<Self>(text);
        let schema = match &parsed {
            Ok(record) => record.schema,
            Err(_) => serde_json::from_str(text).map_or(SCHEMA, |Version { schema }| schema),
        };
        ensure!(
            (1..=SCHEMA).contains(&schema),
            "it has schema {schema}, and this version reads up to schema {SCHEMA}; upgrade proof-runner"
        );
        if parsed.is_err() && text.lines().any(|line| line.starts_with("<<<<<<<")) {
            bail!("it holds a merge conflict");
        }
        let record = parsed?;
        let capped = record.steps_override.is_some();
        ensure!(
            capped == (record.mode != Mode::Full),
            "its `mode` and `steps_override` contradict each other"
        );
        let failed = record.outcome == Outcome::Error;
        ensure!(
            failed == record.error.is_some(),
            "its `outcome` and `error` contradict each other"
        );
        Ok(record)
    }

    /// Indented, but with each curve on one line and not on four lines a point.
    pub(crate) fn to_json(&self) -> serde_json::Result<String> {
        let json = serde_json::to_string_pretty(&Self { curves: Vec::new(), ..self.clone() })?;
        let curves: Vec<String> =
            self.curves.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        let head = json.strip_suffix("]\n}").expect("`curves` is the last key");
        Ok(match curves.is_empty() {
            true => format!("{json}\n"),
            false => format!("{head}\n    {}\n  ]\n}}\n", curves.join(",\n    ")),
        })
    }

    /// As `--json` shows it, with the inputs that its manifest holds.
    pub(crate) fn spelled_out(self) -> Self {
        Self { fingerprint: self.fingerprint.spelled_out(), ..self }
    }

    pub(crate) fn budget(&self) -> Budget {
        match (self.mode, self.steps_override) {
            (Mode::Full, None) => Budget::Full,
            (Mode::Ladder, Some(steps)) => Budget::Ladder(steps),
            (_, steps) => Budget::Smoke(steps.unwrap_or(0)),
        }
    }

    pub(crate) fn cell(&self) -> Cell {
        Cell {
            proof: self.proof.clone(),
            variant: self.variant.clone(),
            target: self.environment.target(),
            budget: self.budget(),
            seed: self.seed,
        }
    }

    /// Whether it came to a result: a miss, or measurements that checks can judge.
    pub(crate) fn has_result(&self) -> bool {
        self.outcome != Outcome::Error || self.error_kind == Some(ErrorKind::MissingMeasurement)
    }

    /// Whether the proof ran to its end, or diverged, after which nothing else matters.
    pub(crate) fn finished(&self) -> bool {
        self.has_result() && (self.unfinished.is_none() || self.diverged())
    }

    /// Whether a measurement is not finite.
    pub(crate) fn diverged(&self) -> bool {
        self.measurements.values().any(|value| !value.0.is_finite())
    }

    /// A measurement, or else the mean of the column of that name over all the examples.
    pub(crate) fn value(&self, measurement: &str) -> Option<f64> {
        let mean = || self.examples.as_ref()?.means.get(measurement);
        self.measurements.get(measurement).or_else(mean).map(|number| number.0)
    }

    /// All that [`Self::value`] can give.
    pub(crate) fn values(&self) -> Values {
        let means = self.examples.iter().flat_map(|examples| examples.means.clone());
        means.chain(self.measurements.clone()).collect()
    }

    pub(crate) fn fail(&mut self, kind: ErrorKind, cause: &str, stderr: &str) {
        self.outcome = Outcome::Error;
        self.error_kind = Some(kind);
        self.error = Some(match stderr.trim_end() {
            "" => cause.to_owned(),
            stderr => format!("{cause}{STDERR_HEADING}{stderr}"),
        });
    }

    /// The cause of an error, and the end of standard error, which may be empty.
    pub(crate) fn cause_and_stderr(&self) -> Option<(&str, &str)> {
        self.error.as_deref().map(Self::split_error)
    }

    /// What is kept of standard output and of standard error.
    pub(crate) fn printed(&self) -> [&str; 2] {
        match &self.output {
            Some(Printed { stdout, stderr }) => [stdout, stderr],
            None => ["", self.cause_and_stderr().map_or("", |(_, stderr)| stderr)],
        }
    }

    pub(crate) fn split_error(error: &str) -> (&str, &str) {
        error.split_once(STDERR_HEADING).unwrap_or((error, ""))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Met => "met",
            Self::NotMet => "not met",
            Self::Error => "error",
        })
    }
}

impl CheckResult {
    pub(crate) fn new(name: &str, measurement: Option<&str>, bound: Bound, value: f64) -> Self {
        Self {
            name: name.to_owned(),
            measurement: measurement.map(str::to_owned),
            bound,
            value: Number(value),
            met: bound.admits(value),
            margin: Number(bound.margin(value)),
            column: None,
        }
    }

    /// The measurement with its slice, such as `correct [template=negation]`.
    pub(crate) fn subject(&self) -> Option<String> {
        let slice = self.column.as_ref().and_then(|column| column.slice.as_ref());
        let measurement = self.measurement.as_ref()?;
        Some(slice.map_or_else(|| measurement.clone(), |slice| slice.qualify(measurement)))
    }

    /// The name, unless it only states the measurement and the bound again.
    pub(crate) fn given_name(&self) -> Option<&str> {
        let slices = self.name.strip_prefix(self.measurement.as_ref()?);
        let slices = slices.and_then(|rest| rest.strip_suffix(&format!(" {}", self.demand())));
        let is_stated = |it: &str| it.is_empty() || it.starts_with(" [") || it.starts_with(" by ");
        Some(&*self.name).filter(|_| !slices.is_some_and(is_stated))
    }

    /// The bound, with the confidence that it must be met with.
    pub(crate) fn demand(&self) -> String {
        self.bound.with_confidence(self.column.as_ref().and_then(|column| column.confidence))
    }
}
