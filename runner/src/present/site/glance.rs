//! What a proof's evidence comes to, for every page that mentions it.

use serde::Serialize;
use statrs::statistics::{Data, Median};

use crate::analysis::spread::Spread;
use crate::evidence::{CellStanding, Evidence, JudgedRecord, Retracted, State, Tally};
use crate::project::cell::{Budget, Cell, Target};
use crate::project::registry::{BASE_VARIANT, Check};
use crate::project::text::rounded;
use crate::record::Outcome;
use crate::record::project::Project;
use crate::record::store::Stored;

/// More seeds than this are counted, and not drawn one by one.
const MOST_PIPS: usize = 20;

pub(super) struct Glance<'a> {
    pub evidence: &'a Evidence<'a>,
    /// The default seed of the base variant, on the device that the site is about.
    pub cell: Cell,
    pub standing: CellStanding<'a>,
    /// The base variant first.
    pub groups: Vec<Group<'a>>,
    pub promoted_by: Vec<&'a str>,
}

/// The full runs of one variant on one device, which alone may be counted together.
pub(super) struct Group<'a> {
    pub variant: &'a str,
    pub target: &'a Target,
    pub seeds: Vec<(u64, CellStanding<'a>)>,
    pub tally: Tally,
    elsewhere: bool,
}

/// In the order that the index lists them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Met,
    NotMet,
    KnownMiss,
    Error,
    Unreadable,
    Stale,
    Missing,
}

/// A proof, as a link to its page.
#[derive(Serialize)]
pub(super) struct Link<'a> {
    id: &'a str,
    title: &'a str,
    status: Status,
}

/// The seeds of a group, counted.
#[derive(Serialize)]
pub(super) struct Seeds {
    target: String,
    /// They ran on another device than the one that the site is about.
    elsewhere: bool,
    met: usize,
    current: usize,
    stale: usize,
    pips: Vec<(String, Status)>,
}

impl<'a> Glance<'a> {
    pub(super) fn of(project: &'a Project, evidence: &'a Evidence<'a>, cell: Cell) -> Self {
        let full = evidence.cells().filter(|cell| cell.budget == Budget::Full);
        let full: Vec<&Cell> = full.collect();
        let mut groups: Vec<Group> = full
            .chunk_by(|a, b| (&a.variant, &a.target) == (&b.variant, &b.target))
            .map(|cells| Group::of(evidence, cells, &cell.target))
            .collect();

        groups.sort_by_key(|group| (!group.is_base(), group.elsewhere));
        Self {
            evidence,
            standing: evidence.standing(&cell),
            promoted_by: evidence.promoted_by(project, &cell.target),
            cell,
            groups,
        }
    }

    pub(super) fn status(&self) -> Status {
        match Status::of(&self.standing) {
            // A file that cannot be read might hold a miss.
            _ if !self.evidence.damaged.is_empty() => Status::Unreadable,
            Status::NotMet if self.evidence.proof.known_miss.is_some() => Status::KnownMiss,
            status => status,
        }
    }

    pub(super) fn link(&self) -> Link<'a> {
        Link {
            id: &self.evidence.proof.id,
            title: &self.evidence.proof.title,
            status: self.status(),
        }
    }

    /// The base variant, on each device.
    pub(super) fn base(&self) -> impl Iterator<Item = &Group<'a>> {
        self.groups.iter().filter(|group| group.is_base())
    }

    /// The base variant on the site's device, which alone enters the totals.
    pub(super) fn own(&self) -> Option<&Group<'a>> {
        self.base().find(|group| !group.elsewhere)
    }

    /// `None` without a current run to be provisional about.
    pub(super) fn maturity(&self) -> Option<&'static str> {
        if self.promoted_by.is_empty() {
            self.own().filter(|own| own.has_run()).map(|_| "provisional")
        } else {
            Some("promoted")
        }
    }

    /// Whether some seed is current and not met.
    pub(super) fn misses(&self) -> bool {
        self.own().is_some_and(|own| own.tally.met < own.current())
    }

    /// How many seeds count as something other than what was recorded.
    pub(super) fn overturned(&self) -> usize {
        let seeds = self.own().into_iter().flat_map(|own| &own.seeds);
        let counted = seeds.filter_map(|(_, standing)| standing.counted());
        counted.filter_map(JudgedRecord::overturned).count()
    }

    /// How many runs would count as misses here, had they not been retracted.
    pub(super) fn retracted_misses(&self) -> usize {
        let would_miss = |stored: &&Stored| {
            let cell = Cell { seed: self.cell.seed, ..stored.record.cell() };
            cell == self.cell
                && self.evidence.is_current(&stored.record)
                && self.evidence.judge(stored).counts_as() == Outcome::NotMet
        };
        let records = self.evidence.records.iter();
        let retracted = records.filter(|stored| stored.retraction.is_some());
        retracted.filter(would_miss).count()
    }

    /// The files that cannot be read, and stand in no verdict's way only because they were retracted.
    pub(super) fn set_aside(&self) -> impl Iterator<Item = Retracted<'a>> {
        self.evidence.retracted().filter(|file| file.record.is_none())
    }

    /// What qualifies the status, in a word or two each.
    pub(super) fn tags(&self) -> Vec<&'static str> {
        let proof = self.evidence.proof;
        let expected_to_miss = proof.known_miss.is_some();
        let seeds = || self.own().into_iter().flat_map(|group| &group.seeds);
        let tags = [
            (proof.limitation, "limitation"),
            (expected_to_miss && self.status() == Status::Met, "unexpected pass"),
            (
                expected_to_miss && ![Status::Met, Status::KnownMiss].contains(&self.status()),
                "known miss",
            ),
            (seeds().any(|(_, seed)| seed.unstable), "unstable"),
            (seeds().any(|(_, seed)| seed.newer_error.is_some()), "newer error"),
            (self.overturned() > 0, "checks changed"),
            (self.retracted_misses() > 0, "retracted miss"),
            (self.set_aside().next().is_some(), "retracted file"),
            (
                seeds()
                    .filter_map(|(_, seed)| seed.counted())
                    .any(|run| run.stored.record.environment.is_unverified_gpu()),
                "unverified device",
            ),
        ];
        let tags = tags.into_iter();
        tags.filter_map(|(holds, tag)| holds.then_some(tag)).collect()
    }
}

impl<'a> Group<'a> {
    fn of(evidence: &'a Evidence, cells: &[&'a Cell], own: &Target) -> Self {
        let standings = cells.iter().map(|cell| (cell.seed, evidence.standing(cell)));
        Self {
            variant: &cells[0].variant,
            target: &cells[0].target,
            elsewhere: cells[0].target != *own,
            seeds: standings.collect(),
            tally: evidence.tally(cells.iter().copied()),
        }
    }

    pub(super) fn is_base(&self) -> bool {
        self.variant == BASE_VARIANT
    }

    /// Whether any seed has a current record.
    pub(super) fn has_run(&self) -> bool {
        self.current() > 0
    }

    /// The seeds with a current record, errors included.
    pub(super) fn current(&self) -> usize {
        self.tally.cells() - self.tally.missing
    }

    /// The value of a measurement at each seed that counts. A run that diverged may lack it.
    pub(super) fn samples(&self, measurement: &str) -> Vec<(u64, f64)> {
        let sample = |(seed, standing): &(u64, CellStanding)| {
            let value = standing.counted()?.stored.record.value(measurement);
            Some((*seed, value.unwrap_or(f64::NAN)))
        };
        self.seeds.iter().filter_map(sample).collect()
    }

    /// NaN if any seed's value is.
    pub(super) fn median(&self, measurement: &str) -> Option<f64> {
        let values: Vec<f64> =
            self.samples(measurement).into_iter().map(|(_, value)| value).collect();
        match values.iter().find(|value| value.is_nan()) {
            Some(nan) => Some(*nan),
            None => (!values.is_empty()).then(|| Data::new(values).median()),
        }
    }

    pub(super) fn spreads<'c>(&self, checks: &'c [Check]) -> Vec<Spread<'c>> {
        let spread = |check: &'c Check| Spread::of(check, &self.samples(&check.measurement));
        checks.iter().filter_map(spread).collect()
    }

    pub(super) fn count(&self) -> Seeds {
        let drawn = self.seeds.iter().filter(|_| self.seeds.len() <= MOST_PIPS);
        Seeds {
            target: self.target.to_string(),
            elsewhere: self.elsewhere,
            met: self.tally.met,
            current: self.current(),
            stale: self.tally.missing,
            pips: drawn.map(|(seed, standing)| (seed.to_string(), Status::of(standing))).collect(),
        }
    }
}

impl Status {
    pub(super) fn of(standing: &CellStanding) -> Self {
        match (standing.outcome, standing.state) {
            (Some(outcome), _) => outcome.into(),
            (None, State::Stale) => Self::Stale,
            (None, _) => Self::Missing,
        }
    }
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Met => Self::Met,
            Outcome::NotMet => Self::NotMet,
            Outcome::Error => Self::Error,
        }
    }
}

/// How near the worst seed comes to missing a check.
#[derive(Serialize)]
pub(super) struct Margin {
    measurement: String,
    value: String,
    deviations: Option<String>,
    seed: String,
    missed: bool,
    fragile: bool,
}

impl Margin {
    pub(super) fn of(spread: &Spread) -> Self {
        let sign = if spread.margin.0 > 0.0 { "+" } else { "" };
        let ends = [spread.min.0, spread.max.0];
        Self {
            measurement: spread.check.measurement.clone(),
            value: format!("{sign}{}", rounded(spread.margin.0, 3)),
            deviations: spread.deviations().map(|ratio| rounded(ratio, 2)),
            seed: spread.worst_seed.to_string(),
            missed: !ends.into_iter().all(|end| spread.check.bound.admits(end)),
            fragile: spread.fragile,
        }
    }
}
