//! `report`: the static evidence site.

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;

use super::App;
use super::export::load;
use super::flags::DeviceFlags;
use crate::evidence::{ProofStatus, State};
use crate::present::site::{self, Folder, Location, Options, Unjudged};
use crate::present::terminal;
use crate::project::cell::Target;
use crate::project::exit::Exit;
use crate::project::text::{count, plain};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write to. Files there that `report` did not write are left alone
    #[arg(long, value_name = "DIR", value_parser = super::flags::local_path())]
    out: PathBuf,
    /// The site's heading
    #[arg(long, value_name = "TEXT", default_value = "Evidence")]
    title: String,
    /// Publish the slices of each proof, but not the examples themselves
    #[arg(long)]
    no_examples: bool,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let folder = Folder::open(&self.out, project.results.root())?;
        let (mut proofs, mut unjudged) = (Vec::new(), Vec::new());
        for proof in project.registry.select(&[], None)? {
            match project.declared(proof, None) {
                // A compiled proof fails here only in another binary, which can judge none of them.
                Err(problem) if proof.module().is_none() => {
                    terminal::error(&format!("{problem:#}"));
                    unjudged.push(Unjudged { proof, problem });
                }
                _ => proofs.push(proof),
            }
        }
        let targets = proofs.iter().map(|proof| self.device.target(&project, proof));
        let targets: Vec<Target> = targets.collect::<Result<_>>()?;
        let (evidence, exit) = load(&project, &proofs)?;
        let standings: Vec<ProofStatus> = evidence
            .par_iter()
            .zip(&targets)
            .map(|(evidence, target)| ProofStatus::of(evidence, target))
            .collect();
        let location =
            Location::of(&project, app.global.root.as_deref(), app.global.results.as_deref());
        let options = Options { title: &self.title, examples: !self.no_examples };
        folder.publish(&site::build(&project, &standings, &unjudged, &options, &location)?)?;

        let mut absent =
            standings.iter().filter(|proof| proof.default_seed.state != State::Current);
        let elsewhere = absent.find_map(|proof| {
            Some((&proof.evidence.proof.id, proof.default_seed_elsewhere().next()?))
        });
        if let Some((proof, target)) = elsewhere {
            warn!(
                "{proof} has a current run only on {target}; to report on that device, use --accelerator and --backend"
            );
        }
        project.look_again();
        let disturbed = evidence.iter().find(|evidence| {
            let now = project.declared(evidence.proof, None);
            evidence.proof.module().is_none()
                && now.is_ok_and(|now| now != *evidence.today.declared)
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
        let proofs = proofs.len() + unjudged.len();
        if app.global.json {
            terminal::json(&json!({"index": index, "proofs": proofs, "records": records}))?;
        } else {
            let (proofs, records) = (count(proofs, "proof"), count(records, "record"));
            say!("Wrote {} from {proofs} and {records}", plain(&index));
        }
        Ok(if unjudged.is_empty() { exit } else { Exit::Incomplete })
    }
}
