//! `status`: whether each proof's evidence is current, and what it comes to under today's checks.

use anyhow::Result;
use serde::Serialize;

use super::App;
use super::flags::{self, ProofFlags};
use crate::evidence::{Evidence, State, Tally, Verdict};
use crate::execute::load;
use crate::present::terminal::{self, Table, coloured};
use crate::project::cell::{Budget, Cell, Mode, Target};
use crate::project::device::Accelerator;
use crate::project::exit::Exit;
use crate::project::name::ProofId;
use crate::project::number::Seed;
use crate::project::registry::Proof;
use crate::project::text::{self, plain, some_of};
use crate::record::project::Project;
use crate::record::store::{Damaged, ProofFiles};
use crate::record::{Outcome, fingerprint};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    proofs: ProofFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

/// Which device's evidence to describe. Nothing is probed.
#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub(super) struct DeviceFlags {
    /// Describe the evidence from this kind of device
    #[arg(long, value_name = "KIND", default_value = "cpu", value_parser = flags::accelerator())]
    accelerator: Accelerator,
    /// Describe the evidence from this backend [default: the accelerator's own]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
}

/// A proof's default seed and base variant, with its other cells.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    proof: &'a ProofId,
    #[serde(flatten)]
    pub own: CellStatus,
    verdict: Verdict,
    /// The matrices that it passes, the largest last. With none, its evidence is provisional.
    promoted_by: Vec<String>,
    known_miss: Option<&'a str>,
    limitation: bool,
    control: Option<Control<'a>>,
    retracted: usize,
    emulated: usize,
    pub damaged: Vec<Damaged>,
    /// The other full cells that have a record.
    cells: Vec<CellStatus>,
}

#[derive(Serialize)]
pub(super) struct CellStatus {
    pub state: State,
    /// `None` unless the cell is current.
    outcome: Option<Outcome>,
    changed: Vec<String>,
    seed: Seed,
    variant: String,
    #[serde(flatten)]
    target: Target,
    unstable: bool,
    unverified: bool,
    recorded_outcome: Option<Outcome>,
    checks_changed: bool,
    environment_changed: Vec<String>,
    error: Option<String>,
    newer_error: Option<String>,
    record: Option<String>,
}

#[derive(Serialize)]
struct Control<'a> {
    proof: &'a ProofId,
    outcome: Option<Outcome>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = self.proofs.select(&project)?;
        project.outdated().inspect(|outdated| warn!("{outdated}"));
        let (mut rows, mut exit) = (Vec::new(), Exit::Pass);
        for proof in proofs {
            match self.row(&project, proof) {
                Ok(row) => rows.push(row),
                Err(error) => {
                    terminal::error(&format!("{error:#}"));
                    exit = Exit::Usage;
                }
            }
        }
        rows.iter().flat_map(|row| &row.damaged).for_each(|damaged| warn!("{damaged}"));
        if app.global.json {
            terminal::json(&rows)?;
        } else if !rows.is_empty() {
            print(&rows);
        }
        Ok(exit)
    }

    fn row<'a>(&self, project: &'a Project, proof: &'a Proof) -> Result<Row<'a>> {
        let cell = self.device.cell(project, proof)?;
        let files = project.store.load(&proof.id);
        // With nothing to compare it to, a module need not be in this binary.
        if proof.module().is_some() && files.records.is_empty() {
            return Ok(Row::missing(proof, &cell, files));
        }
        Ok(Row::new(project, &load::evidence_from(project, proof, files)?, &cell))
    }
}

impl DeviceFlags {
    /// The default seed and base variant on this device.
    pub(super) fn cell(&self, project: &Project, proof: &Proof) -> Result<Cell> {
        let target = project.target(proof, self.accelerator, self.backend.as_deref())?;
        Ok(Cell { target, ..project.default_cell(proof)? })
    }
}

impl<'a> Row<'a> {
    fn missing(proof: &'a Proof, cell: &Cell, files: ProofFiles) -> Self {
        Self {
            proof: &proof.id,
            own: CellStatus::missing(cell),
            verdict: Verdict::Incomplete,
            promoted_by: Vec::new(),
            known_miss: proof.known_miss.as_deref(),
            limitation: proof.limitation,
            control: proof.builds_on.as_ref().map(|proof| Control { proof, outcome: None }),
            retracted: files.set_aside.len(),
            emulated: 0,
            damaged: files.damaged,
            cells: Vec::new(),
        }
    }

    pub(super) fn new(project: &Project, evidence: &Evidence<'a>, cell: &Cell) -> Self {
        let proof = evidence.proof;
        let contract = fingerprint::of_checks(&proof.checks);
        let status = |cell| CellStatus::new(evidence, cell, &contract);
        let others =
            evidence.cells().filter(|other| other.budget == Budget::Full && *other != cell);
        let control = |id| Control {
            proof: id,
            outcome: control_outcome(project, id, &cell.target).ok().flatten(),
        };
        Self {
            own: status(cell),
            verdict: evidence.tally([cell]).verdict(proof, Mode::Full, 1.0),
            promoted_by: evidence
                .promoted_by(project, &cell.target)
                .into_iter()
                .map(String::from)
                .collect(),
            control: proof.builds_on.as_ref().map(control),
            retracted: evidence.retracted().count(),
            emulated: evidence.emulated.len(),
            damaged: evidence.damaged.clone(),
            cells: others.map(status).collect(),
            ..Self::missing(proof, cell, ProofFiles::default())
        }
    }

    /// The current seeds of the row's own variant and device.
    pub(super) fn seeds(&self) -> Tally {
        let own = &self.own;
        let alike = self
            .cells
            .iter()
            .filter(|cell| cell.variant == own.variant && cell.target == own.target);
        let mut tally = Tally::default();
        alike
            .chain([own])
            .filter(|cell| cell.state == State::Current)
            .for_each(|cell| tally.add(cell.outcome));
        tally
    }

    /// Everything that qualifies the state and the outcome.
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = self.own.notes();
        match self.promoted_by.last() {
            Some(matrix) => notes.push(format!("promoted by {matrix}")),
            None if self.own.outcome == Some(Outcome::Met) => notes.push("provisional".to_owned()),
            None => {}
        }
        match (self.own.outcome, self.known_miss) {
            (Some(Outcome::NotMet), Some(why)) => notes.push(format!("known miss: {why}")),
            (Some(Outcome::Met), Some(why)) => {
                notes.push(format!("unexpected pass of a known miss: {why}"))
            }
            _ => {}
        }
        if let (Some(Outcome::NotMet), Some(Control { proof, outcome })) =
            (self.own.outcome, &self.control)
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
        let elsewhere = self
            .cells
            .iter()
            .filter(|cell| cell.seed == self.own.seed && cell.variant == self.own.variant);
        notes.extend(
            elsewhere.filter_map(|cell| Some(format!("{} on {}", cell.outcome?, cell.target))),
        );
        if self.retracted > 0 {
            notes.push(text::count(self.retracted, "retracted record"));
        }
        if self.emulated > 0 {
            notes.push(format!("{} not counted", text::count(self.emulated, "emulated record")));
        }
        if !self.damaged.is_empty() {
            notes.push(format!(
                "no verdict: {}",
                text::count(self.damaged.len(), "unreadable file")
            ));
        }
        notes.iter().map(|note| plain(note)).collect()
    }
}

/// What the default seed of a control comes to on the same device.
fn control_outcome(project: &Project, id: &ProofId, target: &Target) -> Result<Option<Outcome>> {
    let proof = project.registry.proof(id)?;
    let backend = Some(target.backend.as_str())
        .filter(|backend| project.suite.backends.names().contains(backend));
    let cell = Cell {
        target: project.target(proof, target.accelerator, backend)?,
        ..project.default_cell(proof)?
    };
    let evidence = load::evidence(project, proof)?;
    Ok(evidence.standing(&cell).outcome.filter(|_| evidence.damaged.is_empty()))
}

impl CellStatus {
    fn missing(cell: &Cell) -> Self {
        Self {
            state: State::Missing,
            outcome: None,
            changed: Vec::new(),
            seed: Seed(cell.seed),
            variant: cell.variant.clone(),
            target: cell.target.clone(),
            unstable: false,
            unverified: false,
            recorded_outcome: None,
            checks_changed: false,
            environment_changed: Vec::new(),
            error: None,
            newer_error: None,
            record: None,
        }
    }

    fn new(evidence: &Evidence, cell: &Cell, contract: &str) -> Self {
        let standing = evidence.standing(cell);
        let Some(judged) = standing.judged else {
            return Self::missing(cell);
        };
        let record = &judged.stored.record;
        let newer_error =
            standing.newer_error.and_then(|stored| evidence.judge(stored).judgement.error);
        Self {
            state: standing.state,
            outcome: standing.outcome,
            changed: evidence.changed(record),
            unstable: standing.unstable,
            unverified: record.environment.is_unverified_gpu(),
            recorded_outcome: Some(record.outcome),
            checks_changed: record.fingerprint.contract != contract,
            environment_changed: record.environment.changed_here(),
            error: judged.judgement.error,
            newer_error,
            record: Some(text::path(&judged.stored.path)),
            ..Self::missing(cell)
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

fn print(rows: &[Row]) {
    let mut table = Table::new(["Proof", "State", "Outcome", "Seeds met", "Notes"]);
    for row in rows {
        let outcome = row.own.outcome.map_or("-".to_owned(), |outcome| {
            let colour = if row.damaged.is_empty() { outcome } else { Outcome::Error };
            coloured(outcome, colour).to_string()
        });
        let seeds = row.seeds();
        let seeds = if seeds.cells() == 0 {
            "-".to_owned()
        } else {
            format!("{} of {}", seeds.met, seeds.cells())
        };
        table.row([
            row.proof.to_string(),
            row.own.state.to_string(),
            outcome,
            seeds,
            row.notes().join("; "),
        ]);
    }
    table.print();
    let count = |state| rows.iter().filter(|row| row.own.state == state).count();
    let met = rows
        .iter()
        .filter(|row| row.own.outcome == Some(Outcome::Met) && row.damaged.is_empty())
        .count();
    let (current, stale, missing) =
        (count(State::Current), count(State::Stale), count(State::Missing));
    say!(
        "\n{current} current ({met} met), {stale} stale, {missing} missing, on {}",
        rows[0].own.target.accelerator
    );
}
