//! A gate's findings with the remarks and statistics that go with them. It is also the JSON.

use serde::Serialize;

use crate::analysis::spread::{self, Spread};
use crate::evidence::{
    Ablation, Attempts, CellGrade, CellStatus, Ending, Evidence, Gate, GateVerdict, GatedGroup,
    JudgedRecord, Mean, MixedVersions, ProofStanding, Retracted, State, Tally, Unchecked,
    must_miss,
};
use crate::present::doubts;
use crate::present::findings::NO_CHECKS;
use crate::present::inputs;
use crate::project::cell::{Budget, Cell, Mode, Target};
use crate::project::name::ProofId;
use crate::project::number::seed;
use crate::project::plan::Shard;
use crate::project::registry::{Check, NoAblation};
use crate::project::text;
use crate::record::results::Damaged;
use crate::record::{CheckResult, Outcome, Record};

/// How many failing slices of one check a remark names. The JSON's `checks` has them all.
const SLICES_NAMED: usize = 10;

#[derive(Serialize)]
pub(crate) struct Summary<'a> {
    /// `None` for a whole shard, which leaves it to `gate`.
    pub verdict: Option<GateVerdict>,
    pub shard: Option<Shard>,
    pub min_pass: f64,
    /// Cells that ran to an end just now.
    pub ran: usize,
    /// Cells whose complete record was there before.
    pub reused: usize,
    #[serde(rename = "groups")]
    pub rows: Vec<Row<'a>>,
    pub damaged: &'a [&'a Damaged],
    /// The files that might have counted, had they not been withdrawn.
    pub retracted: &'a [Retracted<'a>],
    #[serde(skip)]
    pub tally: Tally,
}

/// What one group of the plan comes to.
#[derive(Serialize)]
pub(crate) struct Row<'a> {
    pub proof: &'a ProofId,
    pub variant: &'a str,
    #[serde(flatten)]
    pub target: &'a Target,
    pub budget: Budget,
    pub verdict: Option<GateVerdict>,
    pub standing: Option<ProofStanding>,
    #[serde(skip)]
    pub hidden_failure: Option<ProofStanding>,
    pub known_miss: Option<&'a str>,
    /// Its cells count as met where they miss as they must.
    pub must_miss: bool,
    pub no_ablation: Option<NoAblation>,
    #[serde(flatten)]
    pub tally: Tally,
    /// The exact 95% interval for the chance that a seed is met. Only evidence has one.
    pub interval: Option<[f64; 2]>,
    /// Every seed gave the very same values, so they count as one, and there is no interval.
    pub seeds_repeat: bool,
    /// Those that each seed is held to, with an entry for each slice.
    pub checks: Vec<Spread<'a>>,
    pub means: &'a [Mean],
    pub mixed_versions: &'a MixedVersions,
    pub unchecked: &'a Unchecked<'a>,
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
    /// As `outcome`, but a `must_miss` cell is met by missing.
    #[serde(skip)]
    pub counts_as: Option<Outcome>,
    pub excused: bool,
    pub ablation: Option<Ablation>,
    pub unstable: bool,
    /// A command did not confirm the GPU that it was asked for.
    pub unverified: bool,
    /// Why it is not met, or anything else that a reader should know.
    pub remarks: Vec<String>,
    /// What its examples show that its checks pass over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
    pub record: Option<String>,
    #[serde(skip)]
    pub judged: Option<&'a JudgedRecord<'a>>,
}

impl<'a> Summary<'a> {
    pub(crate) fn of(gate: &'a Gate) -> Self {
        let attempts = gate.attempts;
        let cells = gate.groups.iter().flat_map(|group| &group.cells);
        Self {
            verdict: gate.verdict,
            shard: gate.plan.shard,
            min_pass: gate.plan.min_pass,
            ran: attempts.values().filter(|ending| !matches!(ending, Ending::Interrupted)).count(),
            reused: cells
                .filter(|(cell, status)| status.is_complete() && !attempts.contains_key(cell))
                .count(),
            rows: gate.groups.iter().map(|group| Row::of(group, attempts)).collect(),
            damaged: &gate.damaged,
            retracted: &gate.retracted,
            tally: gate.tally(),
        }
    }
}

impl<'a> Row<'a> {
    fn of(group: &'a GatedGroup, attempts: &Attempts) -> Self {
        let GatedGroup { planned, evidence, tally, .. } = group;
        let (proof, first, full) = (planned.proof, planned.first(), planned.mode() == Mode::Full);
        let counted = group.cells.iter().filter_map(|(_, status)| status.counted());
        let runs = Vec::from_iter(counted.map(|run| &run.stored.record));
        let spreads = |check: &'a Check| Spread::by_slice(check, &runs);
        let entry = |((cell, status), grade): (&'a (&Cell, CellStatus), &CellGrade)| {
            Entry::of(cell, status, *grade, evidence, attempts.get(cell))
        };
        let (must_miss, by_seed) = (must_miss(proof, first), |check: &&Check| check.over.is_seed());
        let complete = group.cells.iter().filter(|(_, status)| status.is_complete());
        let seeds_repeat = full && evidence.seeds_repeat(complete.map(|(cell, _)| *cell));
        Self {
            proof: &first.proof,
            variant: &first.variant,
            target: &first.target,
            budget: first.budget,
            verdict: group.verdict,
            standing: group.standing,
            hidden_failure: group.hidden_failure(),
            known_miss: proof.known_miss.as_deref().filter(|_| full && !must_miss),
            must_miss,
            no_ablation: planned.no_ablation,
            tally: *tally,
            seeds_repeat,
            interval: (full && tally.current() > 0 && !seeds_repeat)
                .then(|| spread::exact_interval(tally.met, tally.cells())),
            checks: proof.checks.iter().filter(by_seed).flat_map(spreads).collect(),
            means: &group.means,
            mixed_versions: &group.mixed_versions,
            unchecked: &group.unchecked,
            cells: group.cells.iter().zip(&group.grades).map(entry).collect(),
        }
    }
}

impl<'a> Entry<'a> {
    fn of(
        cell: &'a Cell,
        status: &'a CellStatus,
        grade: CellGrade,
        evidence: &Evidence,
        attempt: Option<&Ending>,
    ) -> Self {
        let (outcome, judged, mut remarks) = (status.outcome, status.judged.as_ref(), Vec::new());
        if let Some(Ending::Unrecorded(reason) | Ending::Unsaved(_, reason)) = attempt {
            remarks.push(format!("left no record: {reason}"));
        }
        if let Some(Ending::Unsaved(record, _)) = attempt {
            remarks.push(measured(record));
        }
        if evidence.proof.checks.is_empty() && outcome.is_none() {
            remarks.push(NO_CHECKS.to_owned());
        }
        if let Some(judged) = judged {
            if outcome.is_none() {
                let changed = text::some_of(&evidence.changed(&judged.stored.record));
                remarks.push(format!("{changed} changed"));
            } else {
                if grade.ablation != Some(Ablation::Broken) {
                    remarks.extend(grade.ablation.map(|it| evidence.explain(cell, it)));
                    remarks.extend(faults(judged));
                }
                remarks.extend(
                    judged
                        .overturned()
                        .map(|then| format!("recorded as {then}, under other checks")),
                );
                remarks.extend(
                    status.unstable.then(|| "unstable: another current record is met".to_owned()),
                );
                remarks.extend(inputs::outlasted(evidence, &judged.stored.record));
                let newer = status.newer_error.filter(|_| outcome != Some(Outcome::Error));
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
            state: status.state,
            outcome,
            counts_as: grade.outcome,
            excused: grade.excused,
            ablation: grade.ablation,
            unstable: status.unstable,
            unverified: judged
                .is_some_and(|judged| judged.stored.record.environment.is_unverified_gpu()),
            remarks,
            doubts: status.counted().map_or(Vec::new(), |run| doubts::of(evidence.proof, run)),
            record: judged.map(|judged| text::path(&judged.stored.path)),
            judged,
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Met | Outcome::NotMet))
    }

    /// Whether its remarks say more than that checks with a known miss have missed.
    pub(crate) fn is_remarkable(&self) -> bool {
        let expected = self.judged.filter(|_| self.excused).map(faults);
        self.remarks != expected.unwrap_or_default()
    }
}

/// Every number of a run, in full, for when no record holds them.
pub(crate) fn measured(record: &Record) -> String {
    let each = record.values().into_iter().map(|(name, value)| format!(", {name} = {value}"));
    format!("it was {}{}", record.outcome, String::from_iter(each))
}

/// Why a run does not count as met: its error, or each check that it fails.
pub(crate) fn faults(JudgedRecord { stored, judgement }: &JudgedRecord) -> Vec<String> {
    let counting = judgement
        .checks_and_excuses()
        .filter(|(check, _)| stored.record.mode == Mode::Full || check.measurement.is_none());
    let describe = |(check, excuse): &(&CheckResult, Option<&str>)| {
        let excuse = excuse.map(|why| format!(" (known miss: {why})")).unwrap_or_default();
        doubts::shortfall(check) + &excuse
    };
    let failed = Vec::from_iter(counting.filter(|(check, _)| !check.met));
    let failed = failed.chunk_by(|a, b| a.0.name == b.0.name).flat_map(|slices| {
        let more = slices.len().saturating_sub(SLICES_NAMED);
        let more = (more > 0).then(|| format!("and so in {}", text::count(more, "more slice")));
        slices.iter().take(SLICES_NAMED).map(describe).chain(more)
    });
    let unjudged = judgement.unjudged.iter().filter(|_| stored.record.examples.is_some());
    let failed = failed.chain(unjudged.map(|why| format!("a check cannot be judged: {why}")));
    let unfinished = stored.record.unfinished.iter().filter(|_| judgement.error.is_none());
    let then = unfinished.map(|cause| format!("and then: {cause}"));
    judgement.error.iter().cloned().chain(failed).chain(then).collect()
}
