//! Which seed missed which check, and with what value.

use std::collections::HashMap;

use serde::Serialize;

use super::examples::table_name;
use super::outputs::Outputs;
use super::{anchor, parts};
use crate::evidence::{GroupStatus, JudgedRecord, ProofStatus};
use crate::present::doubts;
use crate::present::plot::seeds;
use crate::project::text::{count, number};
use crate::record::results::ResultsFolder;
use crate::record::{CheckResult, Outcome};

/// A seed of the base variant that counts as a miss.
#[derive(Serialize)]
pub(super) struct Miss<'a> {
    /// As in "Seed 2 on gpu". The site's own device is not named.
    subject: String,
    /// That of its row in the history.
    anchor: String,
    checks: Vec<Failed>,
    /// It misses only checks that have a `known_miss`.
    excused: bool,
    /// Another current run of the seed is met.
    unstable: bool,
    /// The name of its table of examples.
    table: Option<String>,
    outputs: Outputs<'a>,
}

/// A check that a run fails.
#[derive(Serialize)]
pub(super) struct Failed {
    /// Such as `accuracy ≥ 0.9`.
    rule: String,
    /// `None` for the runner's own check, whose value is only a count.
    value: Option<String>,
}

/// A check that some seeds of a variant fail.
#[derive(Serialize)]
pub(super) struct Broken {
    /// With the value of the first such seed.
    #[serde(flatten)]
    check: Failed,
    seeds: usize,
}

impl<'a> Miss<'a> {
    /// On every device, with those that nothing excuses first.
    pub(super) fn all(results: &ResultsFolder, judged: &'a ProofStatus) -> Vec<Self> {
        let mut misses = Vec::new();
        for group in parts::groups(judged).filter(|group| group.is_base()) {
            for (cell, status) in &group.cells {
                let missed = status.outcome == Some(Outcome::NotMet);
                misses.extend(status.counted().filter(|_| missed).map(|run| Self {
                    subject: format!("Seed {}{}", cell.seed, parts::place(judged, group)),
                    anchor: anchor(run.stored),
                    checks: Failed::all(run),
                    excused: status.is_excused(),
                    unstable: status.unstable,
                    table: table_name(&run.stored.record),
                    outputs: Outputs::of(results, &run.stored.record),
                }));
            }
        }
        misses.sort_by_key(|miss| miss.excused);
        misses
    }
}

impl Failed {
    /// The registry's checks that nothing excuses come first, as they say most. The slices of
    /// one check go from the worst.
    pub(super) fn all(run: &JudgedRecord) -> Vec<Self> {
        let checks = run.judgement.checks_and_excuses();
        let mut failed = Vec::from_iter(checks.filter(|(check, _)| !check.met));
        for slices in failed.chunk_by_mut(|a, b| a.0.name == b.0.name) {
            slices.sort_by(|a, b| parts::by_margin(a.0, b.0));
        }
        failed.sort_by_key(|(check, excuse)| (excuse.is_some(), check.measurement.is_none()));
        failed.into_iter().map(|(check, _)| Self::of(check)).collect()
    }

    fn of(check: &CheckResult) -> Self {
        let Some(subject) = check.subject() else {
            return Self { rule: check.name.to_lowercase(), value: None };
        };
        let column = check.column.as_ref();
        let demand = seeds::demand(check.bound, column.and_then(|column| column.confidence));
        let only = if doubts::lacks_examples(check) { "only " } else { "" };
        let size = column.map(|column| format!(" on {only}{}", count(column.examples, "example")));
        Self {
            rule: format!("{subject} {demand}"),
            value: Some(number(check.value.0) + &size.unwrap_or_default()),
        }
    }
}

impl Broken {
    /// Those that the most seeds fail come first.
    pub(super) fn all(group: &GroupStatus) -> Vec<Self> {
        let (mut broken, mut places) = (Vec::<Self>::new(), HashMap::new());
        let runs = group.cells.iter().filter_map(|(_, status)| status.counted());
        for check in runs.flat_map(Failed::all) {
            let place = *places.entry(check.rule.clone()).or_insert(broken.len());
            match broken.get_mut(place) {
                Some(known) => known.seeds += 1,
                None => broken.push(Self { check, seeds: 1 }),
            }
        }
        broken.sort_by_key(|broken| std::cmp::Reverse(broken.seeds));
        broken
    }
}
