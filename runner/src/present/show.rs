//! A proof's claim, checks and evidence, as `show` prints them.

use console::style;

use super::status::{Row, in_colour, matrix_line};
use super::summary::Rerun;
use super::terminal;
use crate::evidence::{ProofStatus, State};
use crate::project::registry::{Kind, Proof};
use crate::project::text::{self, plain};
use crate::record::results::ResultsFolder;
use crate::record::{Outcome, Record, artifacts};

/// The site links to those of every run.
const RUNS_WITH_OUTPUTS: usize = 10;

pub(crate) fn claim(proof: &Proof, story: Option<&str>) {
    print_entry(proof);
    story.inspect(|story| print_story(story));
    section("Checks");
    for check in &proof.checks {
        let over = if check.over.is_seed() { "" } else { ", on the mean of a matrix" };
        let excuse = check.known_miss.as_ref().map(|why| format!(" (known miss: {why})"));
        let line = format!("{}{over}{}", check.name_and_bound(), excuse.unwrap_or_default());
        say!("{}", plain(&line));
    }
    say!("All measurements are finite");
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
        ("Needs", Some(proof.needs.join(", ")).filter(|needs| !needs.is_empty())),
        ("Seed", Some(proof.seed.to_string())),
        ("Cluster", proof.checks.first().and_then(|check| check.query.cluster.clone())),
        ("Control", proof.builds_on.as_ref().map(ToString::to_string)),
        (
            "Kind",
            proof
                .limitation
                .then(|| "a limitation: to meet it is to show what cannot be learned".to_owned()),
        ),
        ("Known miss", proof.known_miss.clone()),
        ("Must miss", Some(proof.must_miss.to_string()).filter(|names| !names.is_empty())),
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

pub(crate) fn evidence(proof: &ProofStatus, row: &Row, results: &ResultsFolder, rerun: &Rerun) {
    let ProofStatus { evidence, default_cell: cell, default_seed, .. } = proof;
    section(&format!("Evidence: {} for the default seed", default_seed.state));
    if let Some(judged) = &default_seed.judged {
        let record = &judged.stored.record;
        if default_seed.state == State::Current {
            terminal::run::print(record, &judged.judgement);
            terminal::examples::of_miss(evidence.proof, judged, &rerun.folders);
        }
        let when = record.started_at.format("%Y-%m-%d %H:%M UTC");
        say!("Run on {when} in {:.1} s", record.duration_seconds);
        // A GPU has a note below.
        if !record.environment.accelerator_verified && !record.environment.is_unverified_gpu() {
            say!("The accelerator is unverified: the command did not report it");
        }
        say!("Record: {}", plain(&text::path(&judged.stored.path)));
        terminal::examples::place(record);
        terminal::run::links_and_artifacts(results, record);
    }
    section(&format!("Standing: {}", in_colour(proof.standing)));
    let seeds = proof.seeds();
    if seeds.current() > usize::from(default_seed.state == State::Current) {
        say!("Current seeds met: {} of {}", seeds.met, seeds.current());
    }
    proof.matrices.iter().for_each(|matrix| say!("Matrix {}", plain(&matrix_line(matrix))));
    row.notes.iter().for_each(|note| say!("Note: {note}"));
    print_other_outputs(proof, results);
    for retracted in evidence.retracted() {
        say!("{}", plain(&retracted.to_string()));
    }
    if default_seed.state != State::Current {
        say!("To get current evidence: {}", rerun.command(cell));
    }
}

/// Those of the other cells that count, misses first.
fn print_other_outputs(proof: &ProofStatus, results: &ResultsFolder) {
    let cells = proof.groups.iter().flat_map(|group| &group.cells);
    let others = cells.filter(|(cell, _)| **cell != proof.default_cell);
    let runs = others
        .filter_map(|(_, status)| status.judged.as_ref().filter(|_| status.outcome.is_some()));
    let has_outputs = |record: &Record| !(record.artifacts.is_empty() && record.links.is_empty());
    let mut runs = Vec::from_iter(runs.filter(|run| has_outputs(&run.stored.record)));
    runs.sort_by_key(|run| run.counts_as() == Outcome::Met);
    for run in runs.into_iter().take(RUNS_WITH_OUTPUTS) {
        let record = &run.stored.record;
        let subject = format!("{} ({})", record.cell(), run.counts_as());
        for (name, address) in &record.links {
            say!("Link of {subject} to {}: {}", plain(name), plain(address));
        }
        if !record.artifacts.is_empty() {
            say!(
                "Artifacts of {subject}: {}",
                plain(&text::path(&artifacts::folder(results, record)))
            );
        }
    }
}
