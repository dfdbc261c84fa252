//! Runs cells on this machine, several at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::events::Reporter;
use super::{jobs, worker};
use crate::evidence::{Attempts, CellGrade, Ending, Evidence, EvidenceByProof, GateVerdict, Tally};
use crate::project::cell::{COMMAND_BACKEND, Cell, Mode};
use crate::project::plan::{Group, Plan};
use crate::record::Outcome;
use crate::record::project::Project;

/// Whether a sweep has to run a cell, or can reuse its record. With no checks, a full run would
/// leave no evidence.
pub(crate) fn must_run(cell: &Cell, evidence: &Evidence, force: bool) -> bool {
    if evidence.proof.checks.is_empty() && cell.budget.mode() == Mode::Full {
        return false;
    }
    let status = evidence.status(cell);
    // A miss before a crash is complete, but does not do for a cell that must miss.
    let done =
        status.is_complete() && evidence.grade(cell, &status).outcome != Some(Outcome::Error);
    force
        || cell.budget.mode() == Mode::Smoke
        || !done
        || !evidence.unchecked(cell).roots.is_empty()
}

/// The cells to run, longest first, so that no long one is left to run alone at the end.
pub(crate) fn queue(plan: &Plan, by_proof: &EvidenceByProof, force: bool) -> Vec<Cell> {
    let mut groups: Vec<_> =
        plan.groups.iter().map(|group| (group, &by_proof[&group.proof.id])).collect();
    groups.sort_by_cached_key(|(group, evidence)| {
        // A proof that has never run may be the longest of all.
        Reverse((past_duration(group, evidence).unwrap_or(Duration::MAX), group.first().budget))
    });
    let pending = groups.iter().flat_map(|(group, evidence)| {
        group.cells.iter().filter(|cell| must_run(cell, evidence, force))
    });
    pending.cloned().collect()
}

/// That of the newest run which is most like the group's. Stale records serve as well as any.
pub(super) fn past_duration(group: &Group, evidence: &Evidence) -> Option<Duration> {
    let cell = group.first();
    let finished =
        evidence.records.iter().map(|stored| &stored.record).filter(|record| record.finished());
    let closest = finished.max_by_key(|record| {
        (
            record.budget() == cell.budget,
            record.environment.accelerator == cell.target.accelerator,
            record.variant == cell.variant,
        )
    });
    Duration::try_from_secs_f64(closest?.duration_seconds).ok()
}

pub(crate) fn check_writable(project: &Project, cells: &[Cell]) -> Result<()> {
    let folders: BTreeMap<_, _> =
        cells.iter().map(|cell| (&cell.proof, cell.budget.mode())).collect();
    folders.into_iter().try_for_each(|(proof, mode)| project.results.check_writable(proof, mode))
}

pub(crate) fn check_devices(project: &Project, cells: &[Cell]) -> Result<()> {
    let targets: BTreeSet<_> = cells.iter().map(|cell| &cell.target).collect();
    let mut compiled = targets.into_iter().filter(|target| target.backend != COMMAND_BACKEND);
    compiled.try_for_each(|target| project.suite.open(target).map(drop))
}

pub(crate) struct Scheduler<'a> {
    pub project: &'a Project<'a>,
    pub options: worker::Options,
    /// How many cells run at once. The default fits the machine.
    pub jobs: Option<usize>,
    pub cancel: &'a AtomicBool,
    pub reporter: &'a dyn Reporter,
    pub fail_fast: Option<FailFast<'a>>,
}

impl Scheduler<'_> {
    pub(crate) fn run(&self, queue: &[Cell]) -> Attempts {
        let cannot_save = AtomicBool::new(false);
        let attempt = |cell: &Cell, options: &_| {
            let ending = match cannot_save.load(Ordering::Relaxed) {
                true => Ending::Interrupted,
                false => self.attempt(cell, options),
            };
            if matches!(ending, Ending::Unsaved(..)) && !cannot_save.swap(true, Ordering::Relaxed) {
                warn!("starting no more cells, as their records could not be kept");
            }
            (cell.clone(), ending)
        };
        let accelerator = |cell: &Cell| cell.target.accelerator;
        jobs::run(queue, accelerator, self.jobs, &self.options, attempt).into_iter().collect()
    }

    fn attempt(&self, cell: &Cell, options: &worker::Options) -> Ending {
        if self.cancel.load(Ordering::Relaxed)
            || self.fail_fast.as_ref().is_some_and(FailFast::has_failed)
        {
            return Ending::Interrupted;
        }
        let ending = worker::run(self.project, cell, options, self.cancel, self.reporter);
        if let Some(fail_fast) = &self.fail_fast {
            fail_fast.observe(cell, &ending);
        }
        ending
    }
}

/// Tells when a sweep can no longer pass: after an error, or more misses than a group may have.
pub(crate) struct FailFast<'a> {
    plan: &'a Plan<'a>,
    by_proof: &'a EvidenceByProof<'a>,
    /// For each group, the tally that it would have if all its other cells were met.
    best_cases: Mutex<Vec<Tally>>,
    failed: AtomicBool,
}

impl<'a> FailFast<'a> {
    pub(crate) fn new(plan: &'a Plan, by_proof: &'a EvidenceByProof, force: bool) -> Self {
        let all_met = |group: &Group| Tally { met: group.cells.len(), ..Tally::default() };
        let best_cases = Mutex::new(plan.groups.iter().map(all_met).collect());
        let this = Self { plan, by_proof, best_cases, failed: AtomicBool::new(false) };
        for cell in plan.cells() {
            let evidence = &by_proof[&cell.proof];
            let grade = evidence.grade(cell, &evidence.status(cell));
            if !must_run(cell, evidence, force) && grade.is_unexcused_miss() {
                this.count_miss(cell, grade);
            }
        }
        this
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    fn observe(&self, cell: &Cell, ending: &Ending) {
        let evidence = &self.by_proof[&cell.proof];
        let grade = match ending {
            Ending::Recorded(stored) => CellGrade::of_run(evidence.proof, &evidence.judge(stored)),
            Ending::Unrecorded(_) | Ending::Unsaved(..) => Some(Outcome::Error).into(),
            Ending::Interrupted => return,
        };
        if grade.outcome == Some(Outcome::Error) {
            self.failed.store(true, Ordering::Relaxed);
        } else if grade.is_unexcused_miss() {
            self.count_miss(cell, grade);
        }
    }

    fn count_miss(&self, cell: &Cell, grade: CellGrade) {
        let index = self.plan.groups.partition_point(|group| group.first() <= cell) - 1;
        let group = &self.plan.groups[index];
        let best = &mut self.best_cases.lock().unwrap_or_else(PoisonError::into_inner)[index];
        best.met -= 1;
        best.add(grade);
        // A shard has only some of a group's seeds, and so cannot tell.
        if self.plan.shard.is_none()
            && best.verdict(group.proof, group.first(), self.plan.min_pass) == GateVerdict::Miss
        {
            self.failed.store(true, Ordering::Relaxed);
        }
    }
}
