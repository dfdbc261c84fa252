//! The pieces that several pages show: badges, links, counts of seeds and of matrices, and margins.

use std::cmp::Ordering;

use serde::Serialize;
use statrs::statistics::{Data, Median};

use super::anchor;
use super::failure::Failure;
use crate::analysis::spread::Spread;
use crate::evidence::{
    CellGrade, CellStatus, GateVerdict, GroupStatus, MatrixStatus, ProofStanding, ProofStatus,
    Retracted, SeedState,
};
use crate::present::findings;
use crate::project::cell::{Cell, Target};
use crate::project::registry::{Check, Proof};
use crate::project::text::rounded;
use crate::record::{CheckResult, Outcome};

/// More seeds than this are counted, and not drawn one by one.
const MOST_PIPS: usize = 20;

/// The word and colour of a badge, in the order that the index lists them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Met,
    NotMet,
    KnownMiss,
    Error,
    Stale,
    Missing,
}

/// A proof, as a link to its page.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Link<'a> {
    id: &'a str,
    title: &'a str,
    pub status: Status,
}

/// The seeds of a group, counted.
#[derive(Serialize)]
pub(super) struct Seeds {
    target: String,
    /// They ran on another device than the one that the site is about.
    elsewhere: bool,
    /// They count as met where they miss as they must.
    must_miss: bool,
    met: usize,
    current: usize,
    stale: usize,
    crashed: usize,
    /// Those that have a retracted record, even if they were run again.
    retracted: usize,
    pips: Vec<Seed>,
}

#[derive(Serialize)]
pub(super) struct Seed {
    seed: String,
    state: SeedState,
    status: Status,
    /// That of the run that speaks for it, or else of its last retracted one.
    anchor: Option<String>,
    /// How it crashed.
    cause: Option<String>,
    /// Some record of it was withdrawn.
    retracted: bool,
}

#[derive(Serialize)]
pub(super) struct Matrix<'a> {
    pub name: &'a str,
    verdict: GateVerdict,
    pub result: MatrixResult,
    /// It passes only because a miss is known.
    excused: bool,
    /// It can no longer pass, even if it is incomplete.
    lost: bool,
    /// Its cells that are met, and its means, in words.
    count: String,
    has_ablations: bool,
    missed: usize,
    crashed: usize,
    /// Those with no current run.
    missing: usize,
}

/// A matrix's verdict, with the passes that show less than it asks for set apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum MatrixResult {
    Pass,
    NoAblation,
    KnownMiss,
    Miss,
    Incomplete,
}

impl<'a> Link<'a> {
    pub(super) fn of(judged: &ProofStatus<'a>) -> Self {
        Self::new(judged.evidence.proof, judged.standing.into())
    }

    pub(super) fn new(proof: &'a Proof, status: Status) -> Self {
        Self { id: &proof.id, title: &proof.title, status }
    }
}

impl Seeds {
    /// `device` is the one that the site is about.
    pub(super) fn of(group: &GroupStatus, device: &Target) -> Self {
        Self {
            target: group.target.to_string(),
            elsewhere: group.target != device,
            must_miss: group.must_miss(),
            met: group.grades().filter(|grade| grade.outcome == Some(Outcome::Met)).count(),
            current: group.tally.current(),
            stale: group.tally.missing,
            crashed: group.tally.errors,
            retracted: group.cells.iter().filter(|(_, seed)| !seed.retracted.is_empty()).count(),
            pips: if group.cells.len() <= MOST_PIPS { Seed::all(group) } else { Vec::new() },
        }
    }
}

impl Seed {
    pub(super) fn all(group: &GroupStatus) -> Vec<Self> {
        group.cells.iter().zip(group.grades()).map(Self::of).collect()
    }

    fn of(((cell, status), grade): (&(&Cell, CellStatus), CellGrade)) -> Self {
        let state = status.seed_state();
        let crash = status.judged.as_ref().filter(|_| state == SeedState::Crashed);
        Self {
            seed: cell.seed.to_string(),
            state,
            status: match grade.ablation {
                Some(_) => grade.outcome.map_or(Status::Missing, Status::from),
                None if grade.excused => Status::KnownMiss,
                None => state.into(),
            },
            anchor: (status.judged.as_ref().map(|run| run.stored))
                .or(status.retracted.last().copied())
                .map(anchor),
            cause: crash.and_then(Failure::of).map(|failure| failure.summary),
            retracted: !status.retracted.is_empty(),
        }
    }
}

impl<'a> Matrix<'a> {
    pub(super) fn all(judged: &ProofStatus<'a>) -> Vec<Self> {
        let counted = |matrix: &MatrixStatus<'a>| Self {
            name: matrix.name,
            verdict: matrix.verdict,
            result: match matrix.verdict {
                GateVerdict::Miss => MatrixResult::Miss,
                GateVerdict::Incomplete => MatrixResult::Incomplete,
                _ if matrix.excused => MatrixResult::KnownMiss,
                _ if matrix.no_ablation.is_some() => MatrixResult::NoAblation,
                _ => MatrixResult::Pass,
            },
            excused: matrix.excused,
            lost: matrix.is_lost(),
            count: findings::matrix_count(matrix),
            has_ablations: matrix.has_ablations,
            missed: matrix.tally.not_met,
            crashed: matrix.tally.errors,
            missing: matrix.tally.missing,
        };
        judged.matrices.iter().map(counted).collect()
    }
}

/// A proof's groups as pages list them: the base variant first, and the site's device first.
pub(super) fn groups<'s, 'a>(
    judged: &'s ProofStatus<'a>,
) -> impl Iterator<Item = &'s GroupStatus<'a>> {
    let mut groups = Vec::from_iter(&judged.groups);
    groups.sort_by_key(|group| (!group.is_base(), group.target != judged.target()));
    groups.into_iter()
}

/// What follows the seeds of a group, as in " of blind on gpu". The base variant and the site's own
/// device are not named.
pub(super) fn place(judged: &ProofStatus, group: &GroupStatus) -> String {
    let variant = (!group.is_base()).then(|| format!(" of {}", group.variant));
    let device = (group.target != judged.target()).then(|| format!(" on {}", group.target));
    [variant, device].into_iter().flatten().collect()
}

/// `None` without a current run to be provisional about.
pub(super) fn maturity(judged: &ProofStatus) -> Option<&'static str> {
    let provisional = (judged.seeds().current() > 0).then_some("provisional");
    judged.promotion().map(|_| "promoted").or(provisional)
}

/// The files that cannot be read, and stand in no verdict's way only because they were retracted.
pub(super) fn set_aside<'a>(judged: &ProofStatus<'a>) -> impl Iterator<Item = Retracted<'a>> {
    judged.evidence.retracted().filter(|file| file.record.is_none())
}

/// What qualifies the standing, in a word or two each.
pub(super) fn tags(judged: &ProofStatus) -> Vec<&'static str> {
    let (proof, standing) = (judged.evidence.proof, judged.standing);
    let expected_to_miss = proof.known_miss.is_some();
    let mut counted = judged.base_cells().filter_map(CellStatus::counted);
    let tags = [
        (proof.limitation, "limitation"),
        (expected_to_miss && standing == ProofStanding::Met, "unexpected pass"),
        (
            expected_to_miss && ![ProofStanding::Met, ProofStanding::KnownMiss].contains(&standing),
            "known miss",
        ),
        (!judged.evidence.damaged.is_empty(), "unreadable file"),
        (judged.devices.get(judged.target()) != Some(&standing), "on another device"),
        (judged.base_cells().any(|seed| seed.unstable), "unstable"),
        (judged.base_cells().any(|seed| seed.newer_error.is_some()), "newer error"),
        (judged.overturned() > 0, "checks changed"),
        (standing == ProofStanding::Met && judged.seeds().missing > 0, "stale seeds"),
        (judged.retracted_misses() > 0, "retracted miss"),
        (judged.retracted_survivals() > 0, "retracted ablation"),
        (set_aside(judged).next().is_some(), "retracted file"),
        (counted.any(|run| run.stored.record.environment.is_unverified_gpu()), "unverified device"),
    ];
    tags.into_iter().filter_map(|(holds, tag)| holds.then_some(tag)).collect()
}

/// A check's name, unless it only states the check again.
pub(super) fn given_name(check: &Check) -> Option<&str> {
    Some(&*check.name).filter(|name| *name != check.statement())
}

/// Orders results from the worst, which is a miss with no value.
pub(super) fn by_margin(a: &CheckResult, b: &CheckResult) -> Ordering {
    let rank = |result: &CheckResult| (result.met, !result.margin.0.is_nan());
    rank(a).cmp(&rank(b)).then(a.margin.0.total_cmp(&b.margin.0))
}

/// The median of a measurement over the seeds that count. NaN if any seed's value is.
pub(super) fn median(group: &GroupStatus, measurement: &str) -> Option<f64> {
    median_of(group.samples(measurement).into_iter().map(|(_, value)| value).collect())
}

/// Whether one seed's value fails a check, which it cannot do to one on a mean unless it is not finite.
pub(super) fn misses(check: &Check, value: f64) -> bool {
    !value.is_finite() || (check.over.is_seed() && !check.bound.admits(value))
}

fn median_of(values: Vec<f64>) -> Option<f64> {
    match values.iter().find(|value| value.is_nan()) {
        Some(nan) => Some(*nan),
        None => (!values.is_empty()).then(|| Data::new(values).median()),
    }
}

impl From<ProofStanding> for Status {
    fn from(standing: ProofStanding) -> Self {
        match standing {
            ProofStanding::Error => Self::Error,
            ProofStanding::NotMet => Self::NotMet,
            ProofStanding::KnownMiss => Self::KnownMiss,
            ProofStanding::Met => Self::Met,
            ProofStanding::Stale => Self::Stale,
            ProofStanding::Missing => Self::Missing,
        }
    }
}

impl From<SeedState> for Status {
    fn from(state: SeedState) -> Self {
        match state {
            SeedState::Met => Self::Met,
            SeedState::Missed | SeedState::Unstable => Self::NotMet,
            SeedState::Crashed => Self::Error,
            SeedState::Stale => Self::Stale,
            SeedState::Retracted | SeedState::Missing => Self::Missing,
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
    pub fragile: bool,
    /// Every seed has the very value of the bound.
    on_bound: bool,
    /// What the index sorts by, as JavaScript reads a number: misses, and then the fewest deviations.
    order: String,
}

impl Margin {
    pub(super) fn of(spread: &Spread) -> Self {
        let sign = if spread.margin.0 > 0.0 { "+" } else { "" };
        let ends = [spread.min.0, spread.max.0];
        let missed = !ends.into_iter().all(|end| spread.check.bound.admits(end));
        let order = match spread.safety() {
            f64::INFINITY => "Infinity".to_owned(),
            f64::NEG_INFINITY => "-Infinity".to_owned(),
            ratio => rounded(ratio, 6),
        };
        Self {
            order,
            measurement: spread.subject(),
            value: format!("{sign}{}", rounded(spread.margin.0, 3)),
            deviations: spread.spell_deviations(|ratio| rounded(ratio, 2)),
            seed: spread.worst_seed.to_string(),
            missed,
            fragile: spread.fragile,
            on_bound: spread.on_bound,
        }
    }
}
