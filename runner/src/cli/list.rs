//! `list`: IDs, families and titles.

use anyhow::Result;
use serde_json::{Value, json};

use super::App;
use crate::present::terminal::{self, Table};
use crate::project::exit::Exit;
use crate::project::registry::{Kind, Proof};
use crate::project::text::plain;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only the proofs of this family
    #[arg(long, value_name = "NAME")]
    family: Option<String>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = match &self.family {
            Some(family) => project.registry.select(&[], Some(family))?,
            None => project.registry.proofs.iter().collect(),
        };
        if app.global.json {
            terminal::json(&proofs.into_iter().map(describe).collect::<Vec<_>>())?;
            return Ok(Exit::Pass);
        }
        let mut table = Table::new(["ID", "Family", "Title"]);
        for proof in proofs {
            let limitation = if proof.limitation { " (limitation)" } else { "" };
            let known_miss = if proof.known_miss.is_some() { " (known miss)" } else { "" };
            let draft = if proof.checks.is_empty() { " (no checks)" } else { "" };
            let title = format!("{}{limitation}{known_miss}{draft}", plain(&proof.title));
            table.row([proof.id.to_string(), plain(proof.family.as_deref().unwrap_or("-")), title]);
        }
        table.print();
        Ok(Exit::Pass)
    }
}

/// A proof's entry in the registry, as JSON.
pub(super) fn describe(proof: &Proof) -> Value {
    let reads = proof.reads();
    let command = match &proof.kind {
        Kind::Command { command, .. } => Some(command),
        Kind::Compiled { .. } => None,
    };
    json!({
        "id": proof.id,
        "title": proof.title,
        "family": proof.family,
        "module": proof.module(),
        "command": command,
        "sources": reads.map(|reads| &reads.sources),
        "env": reads.map(|reads| &reads.env),
        "downloads": reads.map(|reads| &reads.downloads),
        "observe": reads.map(|reads| reads.is_watched),
        "lock": reads.and_then(|reads| reads.lock.as_ref()),
        "seed": crate::project::number::Seed(proof.seed),
        "checks": proof.checks,
        "primary": proof.primary.as_ref().map(|primary| &primary.measurement),
        "better": proof.primary.as_ref().map(|primary| primary.better),
        "must_miss": Vec::from_iter(proof.must_miss.variants()),
        "must_break": proof.must_miss.table(),
        "known_miss": proof.known_miss,
        "limitation": proof.limitation,
        "control": proof.builds_on,
    })
}
