//! A proof's checked measurements, commit by commit.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use minijinja::Value;
use serde::Serialize;

use super::parts;
use crate::evidence::{self, ProofStanding};
use crate::present::plot::trend::{self, Column};
use crate::project::cell::Mode;
use crate::project::registry::{BASE_VARIANT, Check, Over};
use crate::project::text::number;
use crate::record::{Record, ancestry};

/// More would run together on a phone.
const MOST_COMMITS: usize = 24;

/// The place of each commit in the project's history.
pub(super) struct Places<'a>(HashMap<&'a str, usize>);

#[derive(Serialize)]
pub(super) struct Trend {
    plots: Vec<Plot>,
    /// How many older commits are left out.
    earlier: usize,
    dirty: bool,
    /// Some runs have no commit, and go by their code's fingerprint.
    outside_git: bool,
}

#[derive(Serialize)]
struct Plot {
    figure: Value,
    /// What the line passes through.
    centre: &'static str,
    /// The newest first.
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    label: String,
    date: String,
    current: bool,
    centre: Option<String>,
    /// Each seed, its value, and whether that misses the check.
    seeds: Vec<(String, Option<String>, bool)>,
}

/// The runs of one state of the code.
struct Commit<'a> {
    label: String,
    first: &'a Record,
    last: &'a Record,
    current: bool,
    seeds: BTreeMap<u64, Vec<&'a Record>>,
}

impl<'a> Places<'a> {
    pub(super) fn of(root: &Path, standings: &[ProofStanding<'a>]) -> Self {
        let records = standings.iter().flat_map(|judged| &judged.evidence.records);
        let revisions = records.filter_map(|stored| Some(&*stored.record.git.as_ref()?.revision));
        Self(ancestry::places(root, &revisions.collect()))
    }

    /// Commits that git does not know stay where the time of their first run put them.
    fn sort(&self, commits: &mut [&Commit]) {
        let place = |commit: &Commit| self.0.get(&*commit.first.git.as_ref()?.revision).copied();
        let mut known = Vec::from_iter(commits.iter().copied().filter(|it| place(it).is_some()));
        known.sort_by_key(|commit| place(commit));
        let slots = commits.iter_mut().filter(|commit| place(commit).is_some());
        slots.zip(known).for_each(|(slot, commit)| *slot = commit);
    }
}

impl Trend {
    /// Of the base variant on the site's device. `None` until it has run at two commits.
    pub(super) fn of(judged: &ProofStanding, places: &Places) -> Option<Self> {
        let (commits, checks) = (Commit::all(judged), &judged.evidence.proof.checks);
        let mut commits = Vec::from_iter(&commits);
        places.sort(&mut commits);
        let earlier = commits.len().saturating_sub(MOST_COMMITS);
        let shown = &commits[earlier..];
        let gits = || shown.iter().map(|commit| &commit.first.git);
        (shown.len() > 1 && !checks.is_empty()).then(|| Self {
            plots: checks.iter().map(|check| Plot::of(check, shown)).collect(),
            earlier,
            dirty: gits().flatten().any(|git| git.dirty),
            outside_git: gits().any(Option::is_none),
        })
    }
}

impl<'a> Commit<'a> {
    /// In the order of their first runs. Stale runs are the point, but retracted ones are left out.
    fn all(judged: &ProofStanding<'a>) -> Vec<Self> {
        let mut commits = Vec::<Self>::new();
        let kept = judged.evidence.records.iter().filter(|stored| stored.retraction.is_none());
        for record in kept.map(|stored| &stored.record) {
            let here = record.environment.target() == *judged.target();
            if !(here && record.mode == Mode::Full && record.variant == BASE_VARIANT) {
                continue;
            }
            let current = judged.evidence.is_current(record);
            let index = commits.iter().rposition(|commit| commit.takes(record, current));
            let index = index.unwrap_or_else(|| {
                commits.push(Self::starting_with(record, current));
                commits.len() - 1
            });
            commits[index].last = record;
            commits[index].seeds.entry(record.seed).or_default().push(record);
        }
        commits
    }

    fn starting_with(first: &'a Record, current: bool) -> Self {
        let label = match &first.git {
            Some(git) => format!("{:.7}{}", git.revision, if git.dirty { "*" } else { "" }),
            None => format!("#{:.6}", first.fingerprint.code),
        };
        Self { label, first, last: first, current, seeds: BTreeMap::new() }
    }

    /// A commit does not say all that ran: there are uncommitted changes, and files that git ignores.
    fn takes(&self, record: &Record, current: bool) -> bool {
        let same_code = |own: &Record| own.fingerprint.agrees_with(&record.fingerprint);
        (&self.first.git, self.current) == (&record.git, current)
            && same_code(self.first)
            && same_code(self.last)
    }

    /// A run that did not finish can show a miss, and never a pass.
    fn values(&self, check: &Check) -> impl Iterator<Item = (u64, Option<f64>)> {
        let counts = |run: &&Record| {
            run.finished() || run.deciding_value(check).is_some_and(|it| !check.bound.admits(it))
        };
        let worst = move |runs: &[&Record]| {
            evidence::worst_value(check, runs.iter().copied().filter(counts))
        };
        self.seeds.iter().map(move |(seed, runs)| (*seed, worst(runs)))
    }

    fn column(&self, check: &Check) -> Column<'_> {
        let measured = |(seed, value): (u64, Option<f64>)| Some((seed, value?));
        let samples = Vec::from_iter(self.values(check).filter_map(measured));
        let values = Vec::from_iter(samples.iter().map(|(_, value)| *value));
        Column {
            label: &self.label,
            lacks_a_seed: values.iter().filter(|value| value.is_finite()).count()
                < self.seeds.len(),
            centre: match check.over {
                Over::Mean => evidence::mean(&values),
                Over::Seed => parts::median_of(values).unwrap_or(f64::NAN),
            },
            samples,
        }
    }
}

impl Plot {
    fn of(check: &Check, commits: &[&Commit]) -> Self {
        let columns = Vec::from_iter(commits.iter().map(|commit| commit.column(check)));
        let seed = |(seed, value): (u64, Option<f64>)| {
            (seed.to_string(), value.map(number), value.is_some_and(|it| parts::misses(check, it)))
        };
        let row = |(commit, column): (&&Commit, &Column)| Row {
            label: commit.label.clone(),
            date: commit.first.started_at.date_naive().to_string(),
            current: commit.current,
            centre: (!column.samples.is_empty()).then(|| number(column.centre)),
            seeds: commit.values(check).map(seed).collect(),
        };
        Self {
            figure: Value::from_safe_string(trend::svg(check, &columns)),
            centre: if check.over == Over::Mean { "mean" } else { "median" },
            rows: commits.iter().zip(&columns).rev().map(row).collect(),
        }
    }
}
