//! The counting rules, in the one place that every reader of records goes through.
//!
//! [`Evidence`] sorts a proof's records into cells, and a [`CellStatus`] is what one comes to.
//!
//! - A cell counts once, and only by its current, unretracted records.
//! - A record of an emulated device is kept from every reader.
//! - A rerun cannot erase a miss: records that disagree make the cell unstable and not met.
//! - A complete run supersedes errors. Until there is one, the cell stays in the denominator.
//! - A file that cannot be read might hold a miss, so no verdict passes beside it.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::{RunJudgement, variants};
use crate::inputs::{Comparison, Manifest};
use crate::project::cell::{Budget, Cell, Mode};
use crate::project::name::ProofId;
use crate::project::registry::{Proof, Registry};
use crate::project::suite::Suite;
use crate::project::text;
use crate::record::results::{Damaged, ProofFiles, Retraction, Stored};
use crate::record::{Outcome, Record};

/// A proof as it is today, beside each manifest that its records have.
#[derive(Default)]
pub(crate) struct InputsToday {
    /// What a run on any backend would have as inputs before it starts.
    pub declared: Arc<Manifest>,
    /// By backend, and by the identity of the manifest.
    pub comparisons: BTreeMap<String, HashMap<String, Comparison>>,
}

/// The records of one proof, beside what the proof is today.
pub(crate) struct Evidence<'a> {
    pub proof: &'a Proof,
    pub(super) registry: &'a Registry,
    /// Only names the backends that a matrix leaves open.
    pub(super) suite: &'a Suite,
    /// Oldest first, stale and retracted ones included. Count through [`Self::status`].
    pub records: Vec<Stored>,
    /// Those that [`is_emulated`] keeps out of `records`.
    pub emulated: Vec<Stored>,
    pub damaged: Vec<Damaged>,
    set_aside: Vec<(PathBuf, Retraction)>,
    pub today: InputsToday,
    /// Today's `params` fingerprint of each variant.
    params: BTreeMap<String, String>,
    /// Indices of the records of each cell.
    cells: BTreeMap<Cell, Vec<usize>>,
}

/// The evidence of every proof in a plan.
pub(crate) type EvidenceByProof<'a> = BTreeMap<&'a ProofId, Evidence<'a>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Current,
    Stale,
    Missing,
}

/// What the records of one cell come to under today's checks.
#[derive(Clone, Debug)]
pub(crate) struct CellStatus<'a> {
    pub state: State,
    /// What the cell counts as; `None` unless it is current. See [`RunJudgement::counts_as`].
    pub outcome: Option<Outcome>,
    /// Current records disagree.
    pub unstable: bool,
    /// The record that speaks for the cell: the newest current miss (one that no check's
    /// `known_miss` excuses, if there is one), or else the newest current pass, or else the newest
    /// current error, or else the newest stale record.
    pub judged: Option<JudgedRecord<'a>>,
    /// An error more recent than every complete run.
    pub newer_error: Option<&'a Stored>,
    /// The records that were withdrawn, oldest first.
    pub retracted: Vec<&'a Stored>,
}

/// A [`CellStatus`] in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SeedState {
    Met,
    Missed,
    Unstable,
    /// Every current run is an error.
    Crashed,
    Stale,
    /// Every record was withdrawn.
    Retracted,
    Missing,
}

/// A record, judged by today's checks.
#[derive(Clone, Debug)]
pub(crate) struct JudgedRecord<'a> {
    pub stored: &'a Stored,
    pub judgement: RunJudgement,
}

/// A file that was withdrawn from every count.
#[derive(Serialize)]
pub(crate) struct Retracted<'a> {
    #[serde(serialize_with = "text::serialize_path")]
    pub path: &'a Path,
    pub reason: &'a str,
    /// `None` for a file that cannot be read.
    #[serde(skip)]
    pub record: Option<&'a Record>,
}

/// Whether a record would be evidence, had its device been real. An emulator shows what a device
/// should do and not what it does. A smoke run claims neither, and so can pass on one.
pub(crate) fn is_emulated(record: &Record) -> bool {
    let device = record.environment.device.as_deref().unwrap_or_default();
    record.mode != Mode::Smoke && device.contains("(emulated)")
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(
        registry: &'a Registry,
        suite: &'a Suite,
        proof: &'a Proof,
        files: ProofFiles,
        today: InputsToday,
    ) -> Self {
        let ProofFiles { mut records, damaged, set_aside } = files;
        let params = variants::assign(&registry.variants, &mut records);
        let (emulated, records): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|stored| is_emulated(&stored.record));
        let mut cells: BTreeMap<Cell, Vec<usize>> = BTreeMap::new();
        for (index, stored) in records.iter().enumerate() {
            cells.entry(stored.record.cell()).or_default().push(index);
        }
        Self { proof, registry, suite, records, emulated, damaged, set_aside, today, params, cells }
    }

    /// Every cell that has an unretracted record, in order.
    pub(crate) fn cells(&self) -> impl Iterator<Item = &Cell> {
        let counts = |&index: &usize| self.records[index].retraction.is_none();
        self.cells
            .iter()
            .filter_map(move |(cell, indices)| indices.iter().any(counts).then_some(cell))
    }

    /// Every cell that has a record, in order, with what it comes to.
    pub(super) fn statuses(&self) -> impl Iterator<Item = (&Cell, CellStatus<'_>)> {
        self.cells.iter().map(|(cell, indices)| (cell, self.count(indices)))
    }

    fn indices(&self, cell: &Cell) -> &[usize] {
        self.cells.get(cell).map_or(&[], Vec::as_slice)
    }

    /// The one record that each current, full cell is counted by.
    pub(crate) fn counted_records(&self) -> impl Iterator<Item = &Stored> {
        let full = self.statuses().filter(|(cell, _)| cell.budget == Budget::Full);
        full.filter_map(|(_, status)| Some(status.outcome.and(status.judged)?.stored))
    }

    pub(crate) fn has_emulated(&self, cell: &Cell) -> bool {
        self.emulated.iter().any(|stored| stored.record.cell() == *cell)
    }

    pub(crate) fn retracted(&self) -> impl Iterator<Item = Retracted<'_>> {
        let records = self.records.iter().filter_map(|stored| {
            Some(Retracted {
                path: &stored.path,
                reason: &stored.retraction.as_ref()?.reason,
                record: Some(&stored.record),
            })
        });
        records.chain(self.set_aside.iter().map(|(path, retraction)| Retracted {
            path,
            reason: &retraction.reason,
            record: None,
        }))
    }

    /// The records of a cell that have not been withdrawn, oldest first.
    pub(super) fn unretracted<'s>(
        &'s self,
        cell: &Cell,
    ) -> impl Iterator<Item = &'s Record> + use<'s> {
        let records = &self.records;
        let all = self.indices(cell).iter().map(move |&index| &records[index]);
        all.filter(|stored| stored.retraction.is_none()).map(|stored| &stored.record)
    }

    pub(super) fn same_params(&self, record: &Record) -> bool {
        self.params.get(record.variant.as_str()) == Some(&record.fingerprint.params)
    }

    /// Whether a record is one of those that make its cell unstable.
    pub(crate) fn is_disputed(&self, record: &Record) -> bool {
        self.is_current(record) && self.status(&record.cell()).unstable
    }

    pub(crate) fn judge<'s>(&self, stored: &'s Stored) -> JudgedRecord<'s> {
        JudgedRecord { stored, judgement: RunJudgement::of(&stored.record, &self.proof.checks) }
    }

    pub(crate) fn status(&self, cell: &Cell) -> CellStatus<'_> {
        self.count(self.indices(cell))
    }

    /// The unretracted runs of a cell that today's code made, oldest first.
    pub(super) fn current_runs(&self, cell: &Cell) -> Vec<JudgedRecord<'_>> {
        let all = self.indices(cell).iter().map(|&index| &self.records[index]);
        let counts =
            |stored: &&Stored| stored.retraction.is_none() && self.is_current(&stored.record);
        all.filter(counts).map(|stored| self.judge(stored)).collect()
    }

    fn count(&self, indices: &[usize]) -> CellStatus<'_> {
        let all = indices.iter().map(|&index| &self.records[index]);
        let retracted = all.clone().filter(|stored| stored.retraction.is_some()).collect();
        let mut records = all.filter(|stored| stored.retraction.is_none());
        let (mut met, mut missed, mut partial, mut error) = (None, None, None, None);
        let (mut excused, mut failed) = (None, Vec::new());
        for stored in records.clone().filter(|stored| self.is_current(&stored.record)) {
            let judged = self.judge(stored);
            match judged.counts_as() {
                Outcome::Met => (met, error) = (Some(judged), None),
                Outcome::NotMet if judged.judgement.is_excused() => {
                    (excused, error) = (Some(judged), None)
                }
                Outcome::NotMet => (missed, error) = (Some(judged), None),
                Outcome::Error => {
                    let miss = RunJudgement::partial_miss(&stored.record, &self.proof.checks);
                    partial = miss.map(|judgement| JudgedRecord { stored, judgement }).or(partial);
                    failed.push(stored);
                    error = Some(judged);
                }
            }
        }
        // A pass supersedes the error of a run that left out a measurement, but not its miss.
        let missed = missed.or_else(|| {
            let pass = &met.as_ref().or(excused.as_ref())?.stored.record;
            partial.or(failed.into_iter().find_map(|stored| {
                let miss =
                    RunJudgement::miss_of_whole_table(&stored.record, pass, &self.proof.checks);
                miss.map(|judgement| JudgedRecord { stored, judgement })
            }))
        });
        let unstable = [&met, &excused, &missed].into_iter().flatten().count() > 1;
        let complete = missed.or(excused).or(met);
        let newer_error = complete.as_ref().and(error.as_ref()).map(|error| error.stored);
        let current = complete.or(error);
        let outcome = current.as_ref().map(JudgedRecord::counts_as);
        let judged = current.or_else(|| records.next_back().map(|stored| self.judge(stored)));
        let state = match (outcome, &judged) {
            (Some(_), _) => State::Current,
            (None, Some(_)) => State::Stale,
            (None, None) => State::Missing,
        };
        CellStatus { state, outcome, unstable, judged, newer_error, retracted }
    }
}

impl CellStatus<'_> {
    pub(crate) fn seed_state(&self) -> SeedState {
        match self.outcome {
            _ if self.unstable => SeedState::Unstable,
            Some(Outcome::Met) => SeedState::Met,
            Some(Outcome::NotMet) => SeedState::Missed,
            Some(Outcome::Error) => SeedState::Crashed,
            None if self.state == State::Stale => SeedState::Stale,
            None if self.retracted.is_empty() => SeedState::Missing,
            None => SeedState::Retracted,
        }
    }

    /// Whether there is a current run that is not an error, so that a sweep can skip the cell.
    pub(crate) fn is_complete(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Met | Outcome::NotMet))
    }

    /// Whether it misses nothing but checks that have a `known_miss`, in any of its runs.
    pub(crate) fn is_excused(&self) -> bool {
        let miss = self.judged.as_ref().filter(|_| self.outcome == Some(Outcome::NotMet));
        miss.is_some_and(|run| run.judgement.is_excused())
    }

    /// The record whose measurements count for the cell, if it is complete.
    pub(crate) fn counted(&self) -> Option<&JudgedRecord<'_>> {
        self.judged.as_ref().filter(|_| self.is_complete())
    }
}

impl JudgedRecord<'_> {
    pub(crate) fn counts_as(&self) -> Outcome {
        self.judgement.counts_as(self.stored.record.mode)
    }

    /// Whether it was judged a miss without some checked measurement, as a run that gave up is.
    pub(crate) fn is_partial(&self) -> bool {
        self.judgement.unjudged.is_some()
    }

    /// The recorded outcome, when today's checks give another.
    pub(crate) fn overturned(&self) -> Option<Outcome> {
        let record = &self.stored.record;
        let still_lacking = record.outcome == Outcome::Error && self.is_partial();
        (record.mode == Mode::Full && record.outcome != self.judgement.outcome && !still_lacking)
            .then_some(record.outcome)
    }
}

impl fmt::Display for Retracted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let path = text::path(self.path);
        write!(formatter, "Retracted: {path} ({})", self.reason)?;
        match self.record {
            Some(record) => write!(formatter, ", recorded as {}", record.outcome),
            None => write!(formatter, ", unreadable"),
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Current => "current",
            Self::Stale => "stale",
            Self::Missing => "missing",
        })
    }
}
