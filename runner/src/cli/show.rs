//! `show`: a proof's claim, its checks and its latest evidence.

use anyhow::Result;
use console::style;
use serde_json::json;

use super::status::{DeviceFlags, Row};
use super::{App, list};
use crate::evidence::{Evidence, State};
use crate::execute::load;
use crate::present::terminal;
use crate::project::cell::Cell;
use crate::project::exit::Exit;
use crate::project::registry::{Kind, Proof};
use crate::project::text::{self, plain};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The proof to show
    id: String,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proof = project.registry.proof(&self.id)?;
        let story = project.story(proof)?;
        let cell = self.device.cell(&project, proof)?;
        project.outdated().inspect(|outdated| warn!("{outdated}"));
        // The claim and the checks can be shown by a binary that lacks the module.
        let evidence = load::evidence(&project, proof);
        let evidence =
            evidence.inspect_err(|error| warn!("its evidence cannot be judged: {error:#}")).ok();
        let evidence =
            evidence.as_ref().map(|evidence| (evidence, Row::new(&project, evidence, &cell)));
        evidence.iter().flat_map(|(_, row)| &row.damaged).for_each(|damaged| warn!("{damaged}"));

        if app.global.json {
            let judged =
                evidence.as_ref().and_then(|(evidence, _)| evidence.standing(&cell).judged);
            let mut document = list::describe(proof);
            document["story"] = json!(story);
            document["record"] = json!(judged.map(|judged| &judged.stored.record));
            document["status"] = json!(evidence.map(|(_, row)| row));
            terminal::json(&document)?;
            return Ok(Exit::Pass);
        }
        print_entry(proof);
        story.inspect(|story| print_story(story));
        section("Checks");
        for check in &proof.checks {
            say!("{}", plain(&check.name_and_bound()));
        }
        say!("All measurements are finite");
        evidence.inspect(|(evidence, row)| print_evidence(evidence, row, &cell));
        Ok(Exit::Pass)
    }
}

fn section(title: &str) {
    say!("\n{}", style(title).bold());
}

fn print_entry(proof: &Proof) {
    terminal::run::heading(proof);
    let runs = match &proof.kind {
        Kind::Compiled { module } => ("Module", Some(module.clone())),
        Kind::Command { command, .. } => {
            ("Command", shlex::try_join(command.iter().map(String::as_str)).ok())
        }
    };
    let facts = [
        ("Family", proof.family.clone()),
        runs,
        ("Seed", Some(proof.seed.to_string())),
        ("Control", proof.builds_on.as_ref().map(ToString::to_string)),
        (
            "Kind",
            proof
                .limitation
                .then(|| "a limitation: to meet it is to show what cannot be learned".to_owned()),
        ),
        ("Known miss", proof.known_miss.clone()),
    ];
    for (name, value) in facts {
        value.inspect(|value| say!("{name}: {}", plain(value)));
    }
}

/// Markdown reads well as it is. Only its headings are set off.
fn print_story(story: &str) {
    say!();
    let mut in_code = false;
    for line in story.trim().lines().map(plain) {
        in_code ^= line.starts_with("```");
        match line.trim_start_matches('#').strip_prefix(' ') {
            Some(heading) if line.starts_with('#') && !in_code => say!("{}", style(heading).bold()),
            _ => say!("{line}"),
        }
    }
}

fn print_evidence(evidence: &Evidence, row: &Row, cell: &Cell) {
    section(&format!("Evidence: {}", row.own.state));
    if let Some(judged) = evidence.standing(cell).judged {
        let record = &judged.stored.record;
        if row.own.state == State::Current {
            terminal::run::print(record, &judged.judgement);
        }
        let when = record.started_at.format("%Y-%m-%d %H:%M UTC");
        say!("Run on {when} in {:.1} s", record.duration_seconds);
        // A GPU has a note below.
        if !record.environment.accelerator_verified && !record.environment.is_unverified_gpu() {
            say!("The accelerator is unverified: the command did not report it");
        }
        say!("Record: {}", plain(&text::path(&judged.stored.path)));
    }
    let seeds = row.seeds();
    if seeds.cells() > usize::from(row.own.state == State::Current) {
        say!("Current seeds met: {} of {}", seeds.met, seeds.cells());
    }
    row.notes().iter().for_each(|note| say!("Note: {note}"));
    for retracted in evidence.retracted() {
        say!("{}", plain(&retracted.to_string()));
    }
    if row.own.state != State::Current {
        say!("To get current evidence: {} {}", text::program(), cell.rerun_arguments());
    }
}
