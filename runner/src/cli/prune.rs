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
        if self.dry_run {
            project.digests().never_save();
        }
        // To an old binary, the newest evidence looks stale.
        if let Some(outdated) = project.outdated() {
            bail!(outdated);
        }
        let pruning = Pruning::find(&project, &self.proofs.select(&project)?, self.misses)?;
        if !self.dry_run {
            pruning.remove(&project)?;
        }
        let Pruning {
            stale, smoke, drafts, artifacts, fixtures, damaged, kept, stale_misses, ..
        } = pruning;
        damaged.iter().for_each(|damaged| warn!("{damaged}; it was left in place"));
        if let Some(store) = project.registry.store.as_ref().filter(|_| !stale.is_empty()) {
            note!("{store} keeps its copies, and the next pull brings them back");
        }
        let fixtures = Vec::from_iter(fixtures.into_iter().map(|outdated| outdated.path));
        let artifacts = Vec::from_iter(artifacts.into_iter().map(|removable| removable.folder));
        let [stale, smoke, drafts, artifacts, fixtures] =
            [stale, smoke, drafts, artifacts, fixtures]
                .map(|paths| Vec::from_iter(paths.iter().map(|path| text::path(path))));
        if app.global.json {
            terminal::json(
                &json!({ "dry_run": self.dry_run, "stale": stale, "smoke": smoke, "drafts": drafts, "artifacts": artifacts, "fixtures": fixtures, "kept": kept, "stale_misses": stale_misses, "damaged": damaged }),
            )?;
        } else {
            let paths = [&stale, &smoke, &drafts, &artifacts, &fixtures];
            paths.into_iter().flatten().for_each(|path| say!("{}", plain(path)));
            let verb = if self.dry_run { "Would remove" } else { "Removed" };
            let others = [
                (drafts, "unfinished file"),
                (artifacts, "artifact folder"),
                (fixtures, "outdated fixture"),
            ];
            let others = others.iter().filter(|(paths, _)| !paths.is_empty());
            let others = match Vec::from_iter(others.map(|(paths, noun)| count(paths.len(), noun)))
            {
                counts if counts.is_empty() => String::new(),
                counts => format!(", with {}", counts.join(" and ")),
            };
            let misses = match stale_misses {
                0 => String::new(),
                1 => ", among them a stale miss, which --misses removes".to_owned(),
                misses => format!(", among them {misses} stale misses, which --misses removes"),
            };
            say!(
                "{verb} {} and {}{others}; kept {kept}{misses}",
                count(stale.len(), "stale record"),
                count(smoke.len(), "smoke record")
            );
        }
        Ok(if damaged.is_empty() { Exit::Pass } else { Exit::Incomplete })
    }
}
