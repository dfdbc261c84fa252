//! A proof's checked measurements, from one version of its code to the next.

use minijinja::Value;
use serde::Serialize;

use super::parts;
use super::versions::{Origin, Repository, Version};
use crate::evidence::{self, ProofStatus};
use crate::present::plot::trend::{self, Column};
use crate::project::registry::{Check, Over};
use crate::project::text::{number, some_of};
use crate::record::Record;

/// More would leave no room for a label under each.
const MOST_VERSIONS: usize = 20;

#[derive(Serialize)]
pub(super) struct Trend {
    plots: Vec<Plot>,
    /// The newest first.
    versions: Vec<Described>,
    /// How many older versions are left out.
    earlier: usize,
}

#[derive(Serialize)]
struct Described {
    label: String,
    /// What the label's mark means, if it has one.
    caveat: Option<&'static str>,
    subject: Option<String>,
    edits: String,
    date: String,
    current: bool,
}

#[derive(Serialize)]
struct Plot {
    figure: Value,
    /// In the order of [`Trend::versions`].
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    label: String,
    /// For a check on a mean.
    mean: Option<String>,
    /// Each seed, its value, and whether that misses the check.
    seeds: Vec<(String, Option<String>, bool)>,
}

impl Trend {
    /// Of the base variant on the site's device. `None` until two versions of its code have run.
    pub(super) fn of<'a>(judged: &ProofStatus<'a>, repository: &'a Repository) -> Option<Self> {
        let checks = &judged.evidence.proof.checks;
        let (versions, earlier) = Version::newest(judged, repository, MOST_VERSIONS);
        let described = versions.iter().rev().map(|version| Described::of(version, repository));
        (!versions.is_empty() && !checks.is_empty()).then(|| Self {
            plots: checks.iter().map(|check| Plot::of(check, &versions)).collect(),
            versions: described.collect(),
            earlier,
        })
    }
}

fn label(version: &Version) -> String {
    match version.origin {
        Origin::Commit(hash) => format!("{hash:.7}"),
        Origin::Before(hash) => format!("{hash:.7}?"),
        Origin::After(hash) => format!("{hash:.7}*"),
        Origin::OutsideGit => format!("#{:.6}", version.first.fingerprint.code),
    }
}

impl Described {
    fn of(version: &Version, repository: &Repository) -> Self {
        let subject = version.origin.hash().and_then(|hash| repository.subject(hash));
        Self {
            label: label(version),
            caveat: match version.origin {
                Origin::Commit(_) => None,
                Origin::Before(_) => Some("Run before the commit of the same files"),
                Origin::After(_) => Some("Uncommitted changes after"),
                Origin::OutsideGit => Some("A run with no commit goes by its code’s fingerprint"),
            },
            subject: subject.map(str::to_owned),
            edits: some_of(&Vec::from_iter(version.edits.iter().cloned())),
            date: version.first.started_at.date_naive().to_string(),
            current: version.current,
        }
    }
}

/// Each seed's worst value. A run that did not finish can show a miss, and never a pass.
fn values(version: &Version, check: &Check) -> Vec<(u64, Option<f64>)> {
    let counts = |run: &&Record| {
        run.finished() || run.deciding_value(check).is_some_and(|it| !check.bound.admits(it))
    };
    let worst =
        |runs: &[&Record]| evidence::worst_value(check, runs.iter().copied().filter(counts));
    version.seeds.iter().map(|(seed, runs)| (*seed, worst(runs))).collect()
}

impl Plot {
    fn of(check: &Check, versions: &[Version]) -> Self {
        let column = |version: &Version| {
            let seeds = values(version, check);
            let measured = Vec::from_iter(seeds.iter().filter_map(|(_, value)| *value));
            let has_mean = check.over == Over::Mean && !measured.is_empty();
            Column {
                label: label(version),
                mean: has_mean.then(|| evidence::mean(&measured)),
                seeds,
            }
        };
        let columns = Vec::from_iter(versions.iter().map(column));
        let seed = |&(seed, value): &(u64, Option<f64>)| {
            (seed.to_string(), value.map(number), value.is_some_and(|it| parts::misses(check, it)))
        };
        let row = |column: &Column| Row {
            label: column.label.clone(),
            mean: column.mean.map(number),
            seeds: column.seeds.iter().map(seed).collect(),
        };
        Self {
            figure: Value::from_safe_string(trend::svg(check, &columns)),
            rows: columns.iter().rev().map(row).collect(),
        }
    }
}
