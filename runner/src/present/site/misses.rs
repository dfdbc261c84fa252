//! Which seed missed which check, and with what value.

use serde::Serialize;

use super::leavings::Leavings;
use super::{parts, run};
use crate::evidence::{GroupStanding, JudgedRecord, ProofStanding};
use crate::project::registry::rule;
use crate::project::text::number;
use crate::record::store::Store;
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
    leavings: Leavings<'a>,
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
    pub(super) fn all(store: &Store, judged: &'a ProofStanding) -> Vec<Self> {
        let mut misses = Vec::new();
        for group in parts::groups(judged).filter(|group| group.is_base()) {
            for (cell, standing) in &group.cells {
                let missed = standing.outcome == Some(Outcome::NotMet);
                misses.extend(standing.counted().filter(|_| missed).map(|run| Self {
                    subject: format!("Seed {}{}", cell.seed, parts::place(judged, group)),
                    anchor: run::anchor(run.stored),
                    checks: Failed::all(run),
                    excused: standing.is_excused(),
                    unstable: standing.unstable,
                    leavings: Leavings::of(store, &run.stored.record),
                }));
            }
        }
        misses.sort_by_key(|miss| miss.excused);
        misses
    }
}

impl Failed {
    /// The registry's checks that nothing excuses come first, as they say most.
    pub(super) fn all(run: &JudgedRecord) -> Vec<Self> {
        let checks = run.judgement.checks_and_excuses();
        let mut failed = Vec::from_iter(checks.filter(|(check, _)| !check.met));
        failed.sort_by_key(|(check, excuse)| (excuse.is_some(), check.measurement.is_none()));
        failed.into_iter().map(|(check, _)| Self::of(check)).collect()
    }

    fn of(check: &CheckResult) -> Self {
        match &check.measurement {
            Some(measurement) => Self {
                rule: format!("{measurement} {}", rule(check.bound)),
                value: Some(number(check.value.0)),
            },
            None => Self { rule: check.name.to_lowercase(), value: None },
        }
    }
}

impl Broken {
    /// Those that the most seeds fail come first.
    pub(super) fn all(group: &GroupStanding) -> Vec<Self> {
        let mut broken = Vec::<Self>::new();
        let runs = group.cells.iter().filter_map(|(_, standing)| standing.counted());
        for check in runs.flat_map(Failed::all) {
            match broken.iter_mut().find(|known| known.check.rule == check.rule) {
                Some(known) => known.seeds += 1,
                None => broken.push(Self { check, seeds: 1 }),
            }
        }
        broken.sort_by_key(|broken| std::cmp::Reverse(broken.seeds));
        broken
    }
}
