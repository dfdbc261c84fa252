//! The rows of `status`, for the terminal and as JSON.

use std::collections::{BTreeMap, BTreeSet};

use console::{StyledObject, style};
use serde::Serialize;

use super::findings::{self, NEVER_BROKEN};
use super::terminal::{Table, coloured};
use crate::evidence::{
    Ablation, CellStatus, Evidence, GateVerdict, MatrixStatus, Mean, MixedVersions, ProofStanding,
    ProofStatus, SeedState, State, Tally,
};
use crate::project::cell::{Cell, Target};
use crate::project::name::ProofId;
use crate::project::number::Seed;
use crate::project::shell;
use crate::project::text::{self, count, plain, some_of};
use crate::record::results::Damaged;
use crate::record::{Outcome, fingerprint};

/// A proof's standing, with its default seed and its other cells. It outlives the proof's records.
#[derive(Serialize)]
pub(crate) struct Row {
    proof: ProofId,
    standing: ProofStanding,
    matrices: BTreeMap<String, GateVerdict>,
    /// Those of the base variant, by matrix.
    means: BTreeMap<String, Vec<Mean>>,
    #[serde(flatten)]
    default_seed: CellRow,
    /// Of the default seed.
    verdict: GateVerdict,
    promoted_by: Vec<String>,
    known_miss: Option<String>,
    must_miss: Vec<String>,
    must_break: BTreeMap<String, Vec<String>>,
    broken_by: Vec<String>,
    never_broken: bool,
    mixed_versions: MixedVersions,
    limitation: bool,
    #[serde(rename = "control")]
    builds_on: Option<Primitive>,
    retracted: usize,
    emulated: usize,
    pub damaged: Vec<Damaged>,
    /// The other full cells that have a record.
    cells: Vec<CellRow>,
    #[serde(skip)]
    state: State,
    #[serde(skip)]
    seeds: Tally,
    /// Everything that qualifies the standing.
    #[serde(skip)]
    pub notes: Vec<String>,
}

#[derive(Serialize)]
struct CellRow {
    state: State,
    /// `None` unless the cell is current.
    outcome: Option<Outcome>,
    changed: Vec<String>,
    seed: Seed,
    variant: String,
    #[serde(flatten)]
    target: Target,
    excused: bool,
    /// For a complete cell that must miss.
    ablation: Option<Ablation>,
    unstable: bool,
    unverified: bool,
    recorded_outcome: Option<Outcome>,
    checks_changed: bool,
    environment_changed: Vec<String>,
    error: Option<String>,
    newer_error: Option<String>,
    record: Option<String>,
    differing: Option<Differing>,
}

/// Two current records of one cell whose numbers differ.
#[derive(Serialize)]
struct Differing {
    records: [String; 2],
    /// It shows where.
    command: String,
    #[serde(skip)]
    cell: String,
}

/// The proof that another builds on.
#[derive(Serialize)]
struct Primitive {
    proof: ProofId,
    outcome: Option<Outcome>,
}

impl Row {
    /// `primitive` is the outcome of the proof that this one builds on.
    pub(crate) fn of(judged: &ProofStatus, primitive: Option<Outcome>) -> Self {
        let ProofStatus { evidence, default_cell, .. } = judged;
        let proof = evidence.proof;
        let contract = fingerprint::of_checks(&proof.checks);
        let row = |cell, standing| CellRow::of(evidence, cell, standing, &contract);
        let cells = judged.groups.iter().flat_map(|group| &group.cells);
        let others =
            cells.filter(|(cell, status)| *cell != default_cell && status.state != State::Missing);
        let mut row = Self {
            proof: proof.id.clone(),
            standing: judged.standing,
            matrices: judged
                .matrices
                .iter()
                .map(|matrix| (matrix.name.to_owned(), matrix.verdict))
                .collect(),
            means: judged
                .matrices
                .iter()
                .filter(|matrix| !matrix.means.is_empty())
                .map(|matrix| (matrix.name.to_owned(), matrix.means.clone()))
                .collect(),
            default_seed: row(default_cell, &judged.default_seed),
            verdict: judged.default_verdict(),
            promoted_by: judged.promoted_by().into_iter().map(String::from).collect(),
            known_miss: proof.known_miss.clone(),
            must_miss: proof.must_miss.variants().cloned().collect(),
            must_break: proof.must_miss.table(),
            broken_by: judged.broken_by().into_iter().map(String::from).collect(),
            never_broken: judged.is_never_broken(),
            mixed_versions: judged.mixed_versions(),
            limitation: proof.limitation,
            builds_on: proof.builds_on.clone().map(|proof| Primitive { proof, outcome: primitive }),
            retracted: evidence.retracted().count(),
            emulated: evidence.emulated.len(),
            damaged: evidence.damaged.clone(),
            cells: others.map(|(cell, status)| row(cell, status)).collect(),
            state: judged.state(),
            seeds: judged.seeds(),
            notes: Vec::new(),
        };
        row.notes = row.qualify(judged).iter().map(|note| plain(note)).collect();
        row
    }

    fn qualify(&self, judged: &ProofStatus) -> Vec<String> {
        let mut notes = self.default_seed.notes();
        if self.standing.is_failure() {
            notes.extend(failing_seeds(judged));
            notes.extend(not_excused(judged));
        }
        let lost = judged
            .matrices
            .iter()
            .filter(|matrix| matrix.verdict == GateVerdict::Miss || matrix.is_lost());
        notes.extend(lost.map(|matrix| format!("matrix {}", matrix_line(matrix))));
        match judged.promotion() {
            Some(matrix) => notes.push(format!("promoted by {matrix}")),
            None if self.standing == ProofStanding::Met => notes.push("provisional".to_owned()),
            None => {}
        }
        match (self.standing, &self.known_miss) {
            (ProofStanding::KnownMiss, Some(why)) => notes.push(format!("known miss: {why}")),
            (ProofStanding::Met, Some(why)) => {
                notes.push(format!("unexpected pass of a known miss: {why}"))
            }
            _ => {}
        }
        notes.extend(findings::of(judged).into_iter().map(|finding| finding.text));
        if self.never_broken {
            notes.push(NEVER_BROKEN.to_owned());
        } else if !self.broken_by.is_empty() {
            notes.push(format!("broken by {}", some_of(&self.broken_by)));
        }
        if let (
            ProofStanding::NotMet | ProofStanding::KnownMiss,
            Some(Primitive { proof, outcome }),
        ) = (self.standing, &self.builds_on)
        {
            notes.push(match outcome {
                Some(Outcome::Met) => {
                    format!("its control {proof} is met, so the fault lies in what is built on it")
                }
                Some(Outcome::NotMet) => {
                    format!("its control {proof} misses too, so the fault may lie in the primitive")
                }
                _ => format!("run its control {proof} to tell where the fault lies"),
            });
        }
        let elsewhere = judged.devices.iter().filter(|(target, standing)| {
            *target != judged.target() && **standing <= ProofStanding::Met
        });
        notes.extend(elsewhere.map(|(target, standing)| format!("{standing} on {target}")));
        if self.retracted > 0 {
            notes.push(count(self.retracted, "retracted record"));
        }
        if self.emulated > 0 {
            notes.push(format!("{} not counted", count(self.emulated, "emulated record")));
        }
        if !self.damaged.is_empty() {
            notes.push(format!("no verdict: {}", count(self.damaged.len(), "unreadable file")));
        }
        notes
    }
}

/// Names the seeds that are not met, unless the default is the only one.
fn failing_seeds(judged: &ProofStatus) -> impl Iterator<Item = String> {
    let states = [
        (SeedState::Crashed, "error"),
        (SeedState::Unstable, "unstable"),
        (SeedState::Missed, "missed"),
    ];
    states.into_iter().filter_map(|(state, word)| {
        let cells = judged.base()?.cells.iter();
        let mut alike =
            cells.filter(|(_, status)| status.seed_state() == state && !status.is_excused());
        let seeds = Vec::from_iter(alike.clone().map(|(cell, _)| cell.seed.to_string()));
        let noun = if seeds.len() == 1 { "seed" } else { "seeds" };
        let any_other = alike.any(|(cell, _)| **cell != judged.default_cell);
        any_other.then(|| format!("{word} at {noun} {}", some_of(&seeds)))
    })
}

/// Names the checks that fail beside a known miss, which would otherwise be taken for the cause.
fn not_excused(judged: &ProofStatus) -> Option<String> {
    judged.known_misses().next()?;
    let runs = judged.base_cells().filter_map(CellStatus::counted);
    let checks = runs.flat_map(|run| run.judgement.checks_and_excuses());
    let failed = checks.filter(|(check, excuse)| !check.met && excuse.is_none());
    let names = Vec::from_iter(BTreeSet::from_iter(failed.map(|(check, _)| check.name.clone())));
    (!names.is_empty()).then(|| format!("not excused: {}", some_of(&names)))
}

/// Such as `promotion: miss, 3 of 10 met`.
pub(super) fn matrix_line(matrix: &MatrixStatus) -> String {
    let verdict = if matrix.excused { GateVerdict::KnownMiss } else { matrix.verdict };
    format!("{}: {verdict}, {}", matrix.name, findings::matrix_count(matrix))
}

pub(super) fn in_colour(standing: ProofStanding) -> StyledObject<ProofStanding> {
    match standing {
        ProofStanding::Error => coloured(standing, Outcome::Error),
        ProofStanding::NotMet => coloured(standing, Outcome::NotMet),
        ProofStanding::Met => coloured(standing, Outcome::Met),
        ProofStanding::KnownMiss => style(standing).yellow(),
        ProofStanding::Stale | ProofStanding::Missing => style(standing),
    }
}

impl CellRow {
    fn of(evidence: &Evidence, cell: &Cell, status: &CellStatus, contract: &str) -> Self {
        let judged = status.judged.as_ref();
        let record = judged.map(|judged| &judged.stored.record);
        let grade = evidence.grade(cell, status);
        Self {
            state: status.state,
            outcome: status.outcome,
            changed: record.map_or(Vec::new(), |record| evidence.changed(record)),
            seed: Seed(cell.seed),
            variant: cell.variant.clone(),
            target: cell.target.clone(),
            excused: grade.excused,
            ablation: grade.ablation,
            unstable: status.unstable,
            unverified: record.is_some_and(|record| record.environment.is_unverified_gpu()),
            recorded_outcome: record.map(|record| record.outcome),
            checks_changed: record.is_some_and(|record| record.fingerprint.contract != contract),
            environment_changed: record
                .map_or(Vec::new(), |record| record.environment.changed_here()),
            error: judged.and_then(|judged| judged.judgement.error.clone()),
            newer_error: status
                .newer_error
                .and_then(|stored| evidence.judge(stored).judgement.error),
            record: judged.map(|judged| text::path(&judged.stored.path)),
            differing: evidence.differing(cell).map(|pair| {
                let records = pair.map(|stored| text::path(&stored.path));
                let command = format!("{} diff{}", text::program(), shell::words(&records));
                Differing { records, command, cell: cell.to_string() }
            }),
        }
    }

    fn notes(&self) -> Vec<String> {
        let first_line =
            |cause: &String| format!("{:.120}", cause.lines().next().unwrap_or_default());
        if self.state == State::Stale {
            return vec![format!("changed: {}", some_of(&self.changed))];
        }
        let overturned = self
            .recorded_outcome
            .filter(|recorded| self.checks_changed && Some(*recorded) != self.outcome);
        let checks = match overturned {
            Some(recorded) => Some(format!("the checks changed: it was recorded as {recorded}")),
            None => {
                self.checks_changed.then(|| "the checks changed, to the same outcome".to_owned())
            }
        };
        let environment = Some(&self.environment_changed).filter(|changed| !changed.is_empty());
        let notes = [
            self.error.as_ref().map(first_line),
            self.unstable.then(|| "unstable: its current records disagree".to_owned()),
            checks,
            self.unverified
                .then(|| "unverified: the command did not report its accelerator".to_owned()),
            self.newer_error
                .as_ref()
                .map(|cause| format!("a later run failed: {}", first_line(cause))),
            environment.map(|changed| format!("recorded with another {}", some_of(changed))),
        ];
        notes.into_iter().flatten().collect()
    }
}

pub(crate) fn print(rows: &[Row]) {
    let Some(first) = rows.first() else { return };
    let mut table = Table::new(["Proof", "Standing", "Seeds met", "Notes"]);
    for row in rows {
        let seeds = match row.seeds.current() {
            0 => "-".to_owned(),
            current => format!("{} of {current}", row.seeds.met),
        };
        table.row([
            row.proof.to_string(),
            in_colour(row.standing).to_string(),
            seeds,
            row.notes.join("; "),
        ]);
    }
    table.print();
    let [current, stale, missing] = [State::Current, State::Stale, State::Missing]
        .map(|state| rows.iter().filter(|row| row.state == state).count());
    let met = rows.iter().filter(|row| row.standing == ProofStanding::Met).count();
    say!(
        "\n{current} current ({met} met), {stale} stale, {missing} missing, on {}",
        first.default_seed.target.accelerator
    );
    rows.iter().for_each(print_differing);
}

/// A proof that does not repeat differs in most of its cells, so only the first is spelled out.
fn print_differing(row: &Row) {
    let cells = [&row.default_seed].into_iter().chain(&row.cells);
    let mut differing = cells.filter_map(|status| status.differing.as_ref());
    let Some(Differing { command, cell, .. }) = differing.next() else { return };
    let others = match differing.count() {
        0 => String::new(),
        others => format!(", as do those of {}", count(others, "other cell")),
    };
    say!("\nTwo current records of {} differ in their numbers{others}. To see where:", plain(cell));
    say!("  {}", plain(command));
}
