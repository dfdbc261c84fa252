//! `prune`: removes stale and smoke records. What still counts, or was retracted, stays.

use anyhow::{Result, bail};
use serde_json::json;

use super::App;
use super::flags::ProofFlags;
use crate::execute::prune::Pruning;
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::text::{self, count, plain};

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
        let pruning = Pruning::find(&project, &self.proofs.select(&project)?)?;
        if !self.dry_run {
            pruning.remove()?;
        }
        let Pruning { stale, smoke, drafts, damaged, kept } = pruning;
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
