//! `prune`: removes stale and smoke records. What still counts, a miss, and what was retracted stay.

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
    /// Remove stale misses too, though an undone edit would make them current again
    #[arg(long)]
    misses: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        // To an old binary, the newest evidence looks stale.
        if let Some(outdated) = project.outdated() {
            bail!(outdated);
        }
        let pruning = Pruning::find(&project, &self.proofs.select(&project)?, self.misses)?;
        if !self.dry_run {
            pruning.remove()?;
        }
        let Pruning { stale, smoke, drafts, damaged, kept, stale_misses } = pruning;
        damaged.iter().for_each(|damaged| warn!("{damaged}; it was left in place"));
        let [stale, smoke, drafts] = [stale, smoke, drafts]
            .map(|paths| Vec::from_iter(paths.iter().map(|path| text::path(path))));
        if app.global.json {
            terminal::json(
                &json!({ "dry_run": self.dry_run, "stale": stale, "smoke": smoke, "drafts": drafts, "kept": kept, "stale_misses": stale_misses, "damaged": damaged }),
            )?;
        } else {
            stale.iter().chain(&smoke).chain(&drafts).for_each(|path| say!("{}", plain(path)));
            let verb = if self.dry_run { "Would remove" } else { "Removed" };
            let drafts = match drafts.len() {
                0 => String::new(),
                drafts => format!(", with {}", count(drafts, "unfinished file")),
            };
            let misses = match stale_misses {
                0 => String::new(),
                1 => ", among them a stale miss, which --misses removes".to_owned(),
                misses => format!(", among them {misses} stale misses, which --misses removes"),
            };
            say!(
                "{verb} {} and {}{drafts}; kept {kept}{misses}",
                count(stale.len(), "stale record"),
                count(smoke.len(), "smoke record")
            );
        }
        Ok(if damaged.is_empty() { Exit::Pass } else { Exit::Incomplete })
    }
}
