//! `prune`: removes stale and smoke records. What still counts, or was retracted, stays.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::App;
use super::flags::ProofFlags;
use crate::execute::load;
use crate::present::terminal;
use crate::project::cell::Mode;
use crate::project::exit::{Exit, Fault};
use crate::project::text::{self, count, plain};
use crate::record::fingerprint;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    proofs: ProofFlags,
    /// List what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        // To an old binary, the newest evidence looks stale.
        if let Some(outdated) = project.outdated() {
            bail!(outdated);
        }
        let (mut stale, mut smoke, mut damaged, mut kept) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let mut drafts = Vec::new();
        for proof in self.proofs.select(&project)? {
            drafts.extend(project.store.abandoned_drafts(&proof.id));
            let mut files = project.store.load(&proof.id);
            files.records.extend(project.store.load_smoke(&proof.id).records);
            damaged.append(&mut files.damaged);
            if files.records.is_empty() {
                continue;
            }
            let evidence = load::evidence_from(&project, proof, files)?;
            for stored in evidence.records.iter().chain(&evidence.emulated) {
                let record = &stored.record;
                let from_newer_runner = record.fingerprint.scheme > fingerprint::SCHEME;
                if stored.retraction.is_some() || from_newer_runner {
                    kept += 1;
                } else if record.mode == Mode::Smoke {
                    smoke.push(stored.path.clone());
                } else if evidence.is_current(record) {
                    kept += 1;
                } else {
                    stale.push(stored.path.clone());
                }
            }
        }

        if !self.dry_run {
            stale.iter().chain(&smoke).chain(&drafts).try_for_each(remove)?;
        }
        damaged.iter().for_each(|damaged| warn!("{damaged}; it was left in place"));
        let [stale, smoke, drafts] = [stale, smoke, drafts]
            .map(|paths| Vec::from_iter(paths.iter().map(|path| text::path(path))));
        if app.global.json {
            terminal::json(
                &json!({ "dry_run": self.dry_run, "stale": stale, "smoke": smoke, "drafts": drafts, "kept": kept, "damaged": damaged }),
            )?;
        } else {
            stale.iter().chain(&smoke).chain(&drafts).for_each(|path| say!("{}", plain(path)));
            let verb = if self.dry_run { "Would remove" } else { "Removed" };
            let drafts = match drafts.len() {
                0 => String::new(),
                drafts => format!(", with {}", count(drafts, "unfinished file")),
            };
            say!(
                "{verb} {} and {}{drafts}; kept {kept}",
                count(stale.len(), "stale record"),
                count(smoke.len(), "smoke record")
            );
        }
        Ok(if damaged.is_empty() { Exit::Pass } else { Exit::Incomplete })
    }
}

fn remove(path: &PathBuf) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| Fault(format!("cannot remove {}", text::path(path)))),
    }
}
