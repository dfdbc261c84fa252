//! A plan set against the records: what each cell and each group comes to, and the verdict.

use serde::Serialize;

use crate::analysis::spread::{self, Spread};
use crate::evidence::{
    self, Attempts, Ending, Evidence, EvidenceByProof, JudgedRecord, Retracted, State, Tally,
    Verdict,
};
use crate::project::cell::{Budget, Cell, Mode, Target};
use crate::project::exit::Exit;
use crate::project::name::ProofId;
use crate::project::number::seed;
use crate::project::plan::{Group, Plan, Shard};
use crate::project::registry::Check;
use crate::project::text;
use crate::record::Outcome;
use crate::record::store::Damaged;

#[derive(Serialize)]
pub(crate) struct Summary<'a> {
    /// `None` for a whole shard, which leaves it to `gate`.
    pub verdict: Option<Verdict>,
    pub shard: Option<Shard>,
    pub min_pass: f64,
    /// Cells that ran to an end just now.
    pub ran: usize,
    /// Cells whose complete record was there before.
    pub reused: usize,
    #[serde(rename = "groups")]
    pub rows: Vec<Row<'a>>,
    pub damaged: Vec<&'a Damaged>,
    /// The files that might have counted, had they not been withdrawn.
    pub retracted: Vec<Retracted<'a>>,
}

/// What one group of the plan comes to.
#[derive(Serialize)]
pub(crate) struct Row<'a> {
    pub proof: &'a ProofId,
    pub variant: &'a str,
    #[serde(flatten)]
    pub target: &'a Target,
    pub budget: Budget,
    pub verdict: Option<Verdict>,
    pub known_miss: Option<&'a str>,
    #[serde(flatten)]
    pub tally: Tally,
    /// The exact 95% interval for the chance that a seed is met. Only evidence has one.
    pub interval: Option<[f64; 2]>,
    pub checks: Vec<Spread<'a>>,
    pub cells: Vec<Entry<'a>>,
}

/// What one cell comes to.
#[derive(Serialize)]
pub(crate) struct Entry<'a> {
    #[serde(skip)]
    pub cell: &'a Cell,
    #[serde(with = "seed")]
    pub seed: u64,
    pub state: State,
    /// `None` for a cell with no current record.
    pub outcome: Option<Outcome>,
    pub unstable: bool,
    /// A command did not confirm the GPU that it was asked for.
    pub unverified: bool,
    /// Why it is not met, or anything else that a reader should know.
    pub remarks: Vec<String>,
    pub record: Option<String>,
    #[serde(skip)]
    pub judged: Option<JudgedRecord<'a>>,
}

impl<'a> Summary<'a> {
    /// `by_proof` must have been read after the `attempts`.
    pub(crate) fn new(
        plan: &'a Plan,
        by_proof: &'a EvidenceByProof,
        attempts: &'a Attempts,
    ) -> Self {
        let row = |group: &'a Group| Row::new(plan, group, &by_proof[&group.proof.id], attempts);
        let rows: Vec<Row> = plan.groups.iter().map(row).collect();
        let worst = rows.iter().filter_map(|row| row.verdict).map(Verdict::exit).max();
        let entries = rows.iter().flat_map(|row| &row.cells);
        let retracted = |evidence: &'a Evidence| {
            evidence.retracted().filter(move |retracted| {
                retracted.record.is_none_or(|record| {
                    evidence.is_current(record) && plan.contains(&record.cell())
                })
            })
        };
        Self {
            retracted: by_proof.values().flat_map(retracted).collect(),
            verdict: match worst {
                Some(Exit::Incomplete) => Some(Verdict::Incomplete),
                _ if plan.shard.is_some() => None,
                Some(Exit::Miss) => Some(Verdict::Miss),
                _ => Some(Verdict::Pass),
            },
            shard: plan.shard,
            min_pass: plan.min_pass,
            ran: attempts.values().filter(|ending| !matches!(ending, Ending::Interrupted)).count(),
            reused: entries
                .filter(|entry| entry.is_complete() && !attempts.contains_key(entry.cell))
                .count(),
            damaged: by_proof.values().flat_map(|evidence| &evidence.damaged).collect(),
            rows,
        }
    }

    /// For a sweep that stopped because it could no longer pass: the cells it skipped are no fault.
    pub(crate) fn excuse_skipped_cells(&mut self) {
        let tally = self.tally();
        if tally.errors + self.damaged.len() == 0 && tally.not_met > 0 && self.shard.is_none() {
            self.verdict = Some(Verdict::Miss);
        }
    }

    pub(crate) fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.rows.iter().flat_map(|row| &row.cells).for_each(|entry| tally.add(entry.outcome));
        tally
    }

    pub(crate) fn exit(&self) -> Exit {
        self.verdict.map_or(Exit::Pass, Verdict::exit)
    }
}

impl<'a> Row<'a> {
    fn new(plan: &Plan, group: &'a Group, evidence: &'a Evidence, attempts: &'a Attempts) -> Self {
        let (proof, full) = (group.proof, group.mode() == Mode::Full);
        let cells: Vec<Entry> =
            group.cells.iter().map(|cell| Entry::new(cell, evidence, attempts.get(cell))).collect();
        let mut tally = Tally { damaged: evidence.damaged.len(), ..Tally::default() };
        cells.iter().for_each(|entry| tally.add(entry.outcome));
        let verdict = match tally.verdict(proof, group.mode(), plan.min_pass) {
            verdict if plan.shard.is_none() || verdict == Verdict::Incomplete => Some(verdict),
            // No gate will ever see a capped run, so its shard must not pass in silence.
            Verdict::Miss if !full => Some(Verdict::Incomplete),
            _ => None,
        };
        let spread = |check: &'a Check| {
            let sample = |entry: &Entry| {
                let record = &entry.judged.as_ref().filter(|_| entry.is_complete())?.stored.record;
                // A run that diverged may have measured nothing.
                Some((entry.seed, record.value(&check.measurement).unwrap_or(f64::NAN)))
            };
            Spread::of(check, &cells.iter().filter_map(sample).collect::<Vec<_>>())
        };
        let first = group.first();
        Self {
            proof: &first.proof,
            variant: &first.variant,
            target: &first.target,
            budget: first.budget,
            verdict,
            known_miss: proof.known_miss.as_deref().filter(|_| full),
            tally,
            interval: (full && tally.missing < tally.cells())
                .then(|| spread::exact_interval(tally.met, tally.cells())),
            checks: proof.checks.iter().filter_map(spread).collect(),
            cells,
        }
    }
}

impl<'a> Entry<'a> {
    fn new(cell: &'a Cell, evidence: &'a Evidence, attempt: Option<&'a Ending>) -> Self {
        let standing = evidence.standing(cell);
        let (mut outcome, mut judged, mut remarks) =
            (standing.outcome, standing.judged, Vec::new());
        let mut state = standing.state;
        // A forced run that fails must not be covered by the record that it was meant to confirm.
        match attempt {
            Some(Ending::Unrecorded(reason)) => {
                (outcome, judged) = (Some(Outcome::Error), None);
                remarks.push(format!("left no record: {reason}"));
            }
            Some(Ending::Interrupted) => (outcome, judged) = (None, None),
            Some(Ending::Recorded(stored))
                if evidence.judge(stored).counts_as() == Outcome::Error =>
            {
                (outcome, judged) = (Some(Outcome::Error), Some(evidence.judge(stored)));
            }
            Some(Ending::Recorded(stored)) if evidence::is_emulated(&stored.record) => {
                (outcome, judged) = (None, None);
            }
            // Nor must one that ran other code, because the sources were edited during the sweep.
            Some(Ending::Recorded(stored)) if !evidence.is_current(&stored.record) => {
                (state, outcome, judged) = (State::Stale, None, Some(evidence.judge(stored)));
            }
            _ => {}
        }
        if let Some(judged) = &judged {
            if outcome.is_none() {
                let changed = text::some_of(&evidence.changed(&judged.stored.record));
                remarks.push(format!("{changed} changed"));
            } else {
                remarks.extend(faults(judged));
                remarks.extend(
                    judged
                        .overturned()
                        .map(|then| format!("recorded as {then}, under other checks")),
                );
                remarks.extend(
                    standing.unstable.then(|| "unstable: another current record is met".to_owned()),
                );
                let newer = standing.newer_error.filter(|_| outcome != Some(Outcome::Error));
                let cause = newer.and_then(|stored| evidence.judge(stored).judgement.error);
                remarks.extend(cause.map(|cause| format!("a newer run failed: {cause}")));
            }
        }
        if outcome.is_none() && evidence.has_emulated(cell) {
            remarks.push("a run on an emulated device is not evidence".to_owned());
        }
        Self {
            cell,
            seed: cell.seed,
            state: if judged.is_some() { state } else { State::Missing },
            outcome,
            unstable: standing.unstable,
            unverified: judged
                .as_ref()
                .is_some_and(|judged| judged.stored.record.environment.is_unverified_gpu()),
            remarks,
            record: judged.as_ref().map(|judged| text::path(&judged.stored.path)),
            judged,
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Met | Outcome::NotMet))
    }

    /// The end of standard error, for a cell that is an error.
    pub(crate) fn stderr(&self) -> &str {
        let error = self.judged.as_ref().and_then(|judged| judged.stored.record.cause_and_stderr());
        error.map_or("", |(_, stderr)| stderr)
    }
}

/// Why a run does not count as met: its error, or each check that it fails.
pub(crate) fn faults(JudgedRecord { stored, judgement }: &JudgedRecord) -> Vec<String> {
    let counting = judgement
        .checks
        .iter()
        .filter(|check| stored.record.mode == Mode::Full || check.measurement.is_none());
    let failed = counting.filter(|check| !check.met).map(|check| match &check.measurement {
        Some(name) => format!("{name} is {}, not {}", text::number(check.value.0), check.bound),
        None => "a measurement is not finite".to_owned(),
    });
    judgement.error.iter().cloned().chain(failed).collect()
}
