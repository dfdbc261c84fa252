//! `export`: records as tidy CSV.

use anyhow::{Context, Result};

use super::App;
use super::flags::ProofFlags;
use crate::evidence::Evidence;
use crate::execute::load;
use crate::present::{export, terminal};
use crate::project::exit::{Exit, Fault};
use crate::project::registry::{Proof, any_compiled};
use crate::record::project::Project;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    proofs: ProofFlags,
    /// Only the runs that count: one current, full run for each cell
    #[arg(long)]
    evidence: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = self.proofs.select(&project)?;
        let (evidence, exit) = load(&project, &proofs)?;
        let rows = evidence.iter().flat_map(export::rows);
        let rows = Vec::from_iter(rows.filter(|row| row.evidence || !self.evidence));
        if app.global.json {
            terminal::json(&export::as_json(rows))?;
        } else {
            let mut table = Vec::new();
            export::write_csv(rows, &mut table)?;
            terminal::write_out(str::from_utf8(&table)?);
        }
        Ok(exit)
    }
}

/// Reads the records of proofs, and says what makes them unreliable.
pub(super) fn load<'a>(
    project: &'a Project,
    proofs: &[&'a Proof],
) -> Result<(Vec<Evidence<'a>>, Exit)> {
    if any_compiled(proofs) {
        project.outdated().inspect(|outdated| warn!("{outdated}"));
    }
    let evidence = proofs.iter().map(|proof| load::evidence(project, proof));
    let evidence: Vec<Evidence> = evidence.collect::<Result<_>>()?;
    let mut exit = Exit::Pass;
    for damaged in evidence.iter().flat_map(|evidence| &evidence.damaged) {
        terminal::error(&damaged.to_string());
        exit = Exit::Incomplete;
    }
    Ok((evidence, exit))
}

/// An analysis may fail only because of a record that [`load`] could not read, so that is no bad usage.
pub(super) fn or_unreadable<T>(analysis: Result<T>, loaded: Exit) -> Result<T> {
    match loaded {
        Exit::Pass => analysis,
        _ => analysis.context(Fault("not every record can be read".into())),
    }
}
