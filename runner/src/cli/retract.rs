//! `retract`: withdraws a record, leaving it and a tombstone in place.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::App;
use crate::execute::load;
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::secrets::Secrets;
use crate::project::text::{self, plain};
use crate::record::Outcome;
use crate::record::project::Project;
use crate::record::results::{Retraction, Stored};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The record's file
    record: PathBuf,
    /// Why it is not to be trusted, such as a bad driver. Reports show this
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (reason, path) = (self.reason.trim(), text::path(&self.record));
        ensure!(!reason.is_empty(), "--reason is empty; say why the record is withdrawn");
        let project = app.project();
        let in_results = project.as_ref().is_ok_and(|project| project.results.holds(&self.record));
        // A damaged record can be set aside too, but not any file that happens to be named.
        if !in_results && let Err(error) = Stored::open(&self.record) {
            project?;
            bail!("{error:#}");
        }
        if let Some(earlier) = Retraction::of(&self.record)? {
            bail!("{path} is already retracted: {}", earlier.reason);
        }
        let root = project.as_ref().map_or(Path::new("."), |project| &project.root);
        let reason = Secrets::of(root).mask(reason).into_owned();
        let Retraction { reason, retracted_at, .. } = Retraction::write(&self.record, reason)?;
        if !in_results && let Ok(project) = &project {
            warn!(
                "{path} is not in {}, so any copy of it there still counts",
                text::path(project.results.root())
            );
        }
        if let Some(store) = project.as_ref().ok().and_then(|it| it.registry.store.as_ref()) {
            note!("For the retraction to count in {store} too, run `{} push`", text::program());
        }
        if app.global.json {
            terminal::json(
                &json!({ "record": path, "reason": reason, "retracted_at": retracted_at }),
            )?;
        } else {
            say!("Retracted {}: {}", plain(&path), plain(&reason));
        }
        if let Some(other) = project.ok().and_then(|project| other_miss(&project, &self.record)) {
            note!("Another run of this cell still counts as a miss: {}", text::path(&other));
        }
        Ok(Exit::Pass)
    }
}

/// The record that keeps the cell of a retracted one from being met.
fn other_miss(project: &Project, retracted: &Path) -> Option<PathBuf> {
    let cell = Stored::open(retracted).ok()?.record.cell();
    let evidence = load::evidence(project, project.registry.proof(&cell.proof).ok()?).ok()?;
    let status = evidence.status(&cell);
    let miss = status.judged.filter(|_| status.outcome == Some(Outcome::NotMet))?;
    Some(miss.stored.path.clone())
}
