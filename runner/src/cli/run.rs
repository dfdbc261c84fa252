//! `run`: one cell of each selected proof, one after another.

use std::sync::atomic::Ordering;

use anyhow::Result;
use clap::ArgGroup;
use serde::Serialize;

use super::flags::{self, DeviceChoice, ParamFlags, ProofFlags, WorkerFlags};
use super::store_flags::{self, StoreFlags};
use super::{App, draft, selection};
use crate::evidence::{self, CellGrade, Ending, GateVerdict, JudgedRecord, RunJudgement, Tally};
use crate::execute::events::{Event, Reporter};
use crate::execute::pushing::Pushing;
use crate::execute::{load, worker};
use crate::present::terminal::progress::Bars;
use crate::present::{doubts, terminal};
use crate::project::cell::{Budget, Cell, Mode};
use crate::project::device::Accelerator;
use crate::project::exit::Exit;
use crate::project::registry::{BASE_VARIANT, Proof, any_compiled};
use crate::project::text::{self, plain};
use crate::record::project::Project;
use crate::record::results::Stored;
use crate::record::{Outcome, Record};

#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("which").args(["ids", "family", "all"]).required(true)),
    mut_arg("ids", |arg| arg.help("The proofs to run")),
    mut_arg("family", |arg| arg.help("Run every proof of a family"))
)]
pub(super) struct Args {
    #[command(flatten)]
    proofs: ProofFlags,
    /// Run every proof
    #[arg(long)]
    all: bool,
    /// The seed [default: the proof's own]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Cap training at N steps: a smoke run, which is never evidence
    #[arg(long, value_name = "N", value_parser = flags::steps, allow_negative_numbers = true)]
    steps: Option<u64>,
    /// The variant whose parameters the proof gets
    #[arg(long, value_name = "NAME", default_value = BASE_VARIANT)]
    variant: String,
    #[command(flatten)]
    params: ParamFlags,
    /// Build the fixtures anew, though they are current
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    device: DeviceChoice,
    #[command(flatten)]
    workers: WorkerFlags,
    #[command(flatten)]
    store: StoreFlags,
}

/// An entry of `--json`.
#[derive(Serialize)]
#[serde(untagged)]
enum Shown {
    Record(Box<Record>),
    Draft(serde_json::Value),
}

impl Shown {
    fn of(record: Record, app: &App) -> Self {
        Self::Record(Box::new(if app.global.json { record.spelled_out() } else { record }))
    }
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = self.proofs.select(&project)?;
        let cells = self.cells(&project, &proofs)?;
        for cell in &cells {
            project.results.check_writable(&cell.proof, cell.budget.mode())?;
        }

        // A smoke run leaves nothing that a store would take, and must not wait for one.
        let store = if self.steps.is_none() { self.store.open(&project)? } else { None };
        let pushing = store.as_ref().map(Pushing::to);
        pushing.iter().for_each(|pushing| pushing.catch_up(None));

        let cancel = worker::cancel_on_signals()?;
        let options = worker::Options { rebuilds_fixtures: self.force, ..self.workers.options() };
        let bars = Bars::default();
        let reporter = |event: Event<'_>| {
            match event {
                Event::CellStarted { cell } if bars.is_hidden() || options.no_capture => {
                    note!("Running {cell}")
                }
                _ => {}
            }
            // A bar would be torn by what the proof prints.
            if !options.no_capture {
                bars.report(event);
            }
            pushing.iter().for_each(|pushing| pushing.report(event));
        };
        let (mut exit, mut tally, mut records) = (Exit::Pass, Tally::default(), Vec::new());
        for (proof, cell) in proofs.iter().zip(&cells) {
            let unrecorded = |reason: &str| {
                terminal::error(&format!("{cell} left no record: {reason}"));
                CellGrade::from(Some(Outcome::Error))
            };
            let grade = if proof.checks.is_empty() {
                match draft::run(&project, cell, &options, &cancel, &reporter) {
                    Ok(Some(record)) => {
                        let (document, fault) = draft::present(app, proof, &record);
                        records.push(Shown::Draft(document));
                        if fault.is_none() {
                            continue;
                        }
                        Some(fault.into())
                    }
                    Ok(None) => None,
                    Err(error) => Some(unrecorded(&format!("{error:#}"))),
                }
            } else {
                match worker::run(&project, cell, &options, &cancel, &reporter) {
                    Ending::Recorded(stored) => {
                        let grade = present(app, &project, proof, &stored, proofs.len() > 1);
                        records.push(Shown::of(stored.record, app));
                        Some(grade)
                    }
                    Ending::Unrecorded(reason) => Some(unrecorded(&reason)),
                    Ending::Unsaved(record, reason) => {
                        if !app.global.json {
                            terminal::run::heading(proof);
                            terminal::run::print(
                                &record,
                                &RunJudgement::of(&record, &proof.checks),
                            );
                        }
                        records.push(Shown::of(*record, app));
                        tally.add(unrecorded(&reason));
                        exit = exit.max(Exit::Incomplete);
                        break;
                    }
                    Ending::Interrupted => None,
                }
            };
            let Some(grade) = grade else {
                note!("Interrupted: {cell} left no record");
                exit = Exit::Interrupted;
                break;
            };
            tally.add(grade);
            exit = exit.max(GateVerdict::of_run(grade, proof, cell).exit());
            // A run that had missed before it was interrupted is recorded.
            if cancel.load(Ordering::Relaxed) {
                exit = Exit::Interrupted;
                break;
            }
        }

        if app.global.json {
            terminal::json(&records)?;
        } else if proofs.len() > 1 {
            let (met, missed) = if self.steps.is_some() {
                ("passed as smoke runs", "not finite")
            } else if proofs.iter().any(|proof| proof.must_miss.contains(&cells[0].variant)) {
                ("as required", "not")
            } else {
                ("met", "not met")
            };
            let errors = text::count(tally.errors, "error");
            say!(
                "{} of {} proofs {met}, {} {missed}, {errors}",
                tally.met,
                proofs.len(),
                tally.not_met
            );
        }
        Ok(exit.max(store_flags::finish(pushing, &cancel)))
    }

    /// Everything that can be wrong with the request is found here, before anything runs.
    fn cells(&self, project: &Project, proofs: &[&Proof]) -> Result<Vec<Cell>> {
        let variant = project.registry.variants.resolve(&self.variant, &self.params.changes)?;
        proofs.iter().try_for_each(|proof| project.registry.check_variant(proof, &variant))?;
        proofs.iter().try_for_each(|proof| project.declared(proof, None).map(drop))?;
        let (mut accelerator, backend) = (self.device.accelerator(), self.device.backend(proofs)?);
        let of_commands = accelerator.unwrap_or(Accelerator::Cpu);
        if any_compiled(proofs) {
            accelerator = Some(project.suite.choose(accelerator, backend)?);
            // A smoke run looks at the checkout while its worker runs.
            if self.steps.is_none() {
                project.warn_if_outdated();
            }
        }
        let cell = |proof: &&Proof| {
            let accelerator = proof.module().and(accelerator).unwrap_or(of_commands);
            Ok(Cell {
                proof: proof.id.clone(),
                variant: variant.clone(),
                target: project.target(proof, accelerator, backend)?,
                budget: self.steps.map_or(Budget::Full, Budget::Smoke),
                seed: self.seed.unwrap_or(proof.seed),
            })
        };
        proofs.iter().map(cell).collect()
    }
}

/// Shows a finished run, and returns what it counts as. A rerun cannot erase a miss.
fn present(
    app: &App,
    project: &Project,
    proof: &Proof,
    stored: &Stored,
    one_of_many: bool,
) -> CellGrade {
    let (record, cell) = (&stored.record, stored.record.cell());
    let run = JudgedRecord { stored, judgement: RunJudgement::of(record, &proof.checks) };
    if app.global.json {
        note!("{}: {}", proof.id, terminal::run::summary(record, &run.judgement));
    } else {
        terminal::run::heading(proof);
        terminal::run::print(record, &run.judgement);
        terminal::examples::of_miss(proof, &run, &selection::rerun(app).folders);
        terminal::run::expectations(proof, &run);
        doubts::of(proof, &run).iter().for_each(|doubt| say!("Note: {}.", plain(doubt)));
        terminal::examples::place(record);
        terminal::run::links_and_artifacts(&project.results, record);
    }
    let mut grade = CellGrade::of_run(proof, &run);
    let mut ablation = grade.ablation.map(|it| it.explain(proof, std::slice::from_ref(&run)));
    if evidence::is_emulated(record) {
        warn!("{cell} ran on an emulated device, so its record is not evidence");
    } else if record.mode == Mode::Full
        && let Ok(evidence) = load::evidence(project, proof)
    {
        evidence.damaged.iter().for_each(|damaged| warn!("{damaged}"));
        if evidence.is_disputed(record)
            && let Some(miss) = evidence.status(&cell).judged
        {
            warn!(
                "{cell} is unstable: its current records disagree, so it is not met. The miss in {} \
                 counts until the code changes, or you `retract` it",
                text::path(&miss.stored.path)
            );
        }
        if grade.outcome != Some(Outcome::Error) && evidence.is_current(record) {
            grade = evidence.grade(&cell, &evidence.status(&cell));
            ablation = grade.ablation.map(|it| evidence.explain(&cell, it));
        }
    }
    let ablation = ablation.map(|ablation| plain(&format!("{cell}: {ablation}")));
    if app.global.json {
        ablation.inspect(|line| note!("{line}"));
    } else {
        ablation.inspect(|line| say!("{line}"));
        say!("Record: {}{}", plain(&text::path(&stored.path)), if one_of_many { "\n" } else { "" });
    }
    grade
}
