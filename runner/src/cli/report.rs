//! `report`: the static evidence site.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::App;
use super::export::load;
use crate::exit::Exit;
use crate::site::{self, Folder};
use crate::terminal::{self, count, plain};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write to. Files there that `report` did not write are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The site's heading
    #[arg(long, value_name = "TEXT", default_value = "Evidence")]
    title: String,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = project.registry.select(&[], None)?;
        let folder = Folder::open(&self.out, project.store.root())?;
        let (evidence, exit) = load(&project, &proofs)?;
        folder.publish(&site::build(&project, &evidence, &self.title)?)?;

        let disturbed = evidence.iter().find(|evidence| {
            let now = project.code_now(evidence.proof);
            now.is_ok_and(|now| now != *evidence.code)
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
