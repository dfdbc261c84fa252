//! `report`: the static evidence site.

use std::iter;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::App;
use super::export::load;
use super::status::DeviceFlags;
use crate::evidence::{Evidence, State};
use crate::present::site::{self, Folder};
use crate::present::terminal;
use crate::project::cell::Cell;
use crate::project::exit::Exit;
use crate::project::text::{count, plain};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write to. Files there that `report` did not write are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The site's heading
    #[arg(long, value_name = "TEXT", default_value = "Evidence")]
    title: String,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = project.registry.select(&[], None)?;
        let folder = Folder::open(&self.out, project.store.root())?;
        let cells = proofs.iter().map(|proof| self.device.cell(&project, proof));
        let cells: Vec<Cell> = cells.collect::<Result<_>>()?;
        let (evidence, exit) = load(&project, &proofs)?;
        folder.publish(&site::build(&project, &evidence, &cells, &self.title)?)?;

        let elsewhere =
            iter::zip(&evidence, &cells).find_map(|(evidence, own)| only_elsewhere(evidence, own));
        if let Some(Cell { proof, target, .. }) = elsewhere {
            warn!(
                "{proof} has a current run only on {target}; to report on that device, use --accelerator and --backend"
            );
        }
        let disturbed = evidence.iter().find(|evidence| {
            let now = project.code_now(evidence.proof, None);
            evidence.proof.module().is_none() && now.is_ok_and(|now| now != *evidence.code)
        });
        if let Some(evidence) = disturbed {
            warn!(
                "the sources of {} changed while the site was written; if they match files in {}, keep the site elsewhere",
                evidence.proof.id,
                self.out.display()
            );
        }
        let index = self.out.join("index.html").display().to_string();
        let records: usize = evidence.iter().map(|evidence| evidence.records.len()).sum();
        if app.global.json {
            terminal::json(&json!({"index": index, "proofs": proofs.len(), "records": records}))?;
        } else {
            let (proofs, records) = (count(proofs.len(), "proof"), count(records, "record"));
            say!("Wrote {} from {proofs} and {records}", plain(&index));
        }
        Ok(exit)
    }
}

/// The cell on another device that is current, where `own` is not.
fn only_elsewhere<'a>(evidence: &'a Evidence, own: &Cell) -> Option<&'a Cell> {
    let is_current = |cell: &Cell| evidence.standing(cell).state == State::Current;
    let is_twin = |cell: &Cell| {
        (&cell.variant, cell.budget, cell.seed) == (&own.variant, own.budget, own.seed)
    };
    let twin = evidence.cells().find(|cell| is_twin(cell) && is_current(cell));
    twin.filter(|_| !is_current(own))
}
