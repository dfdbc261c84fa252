//! Stores the record of a run with its artifacts, and rescues it if the results folder will not take it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::evidence::Ending;
use crate::project::text;
use crate::record::project::Project;
use crate::record::results::ResultsFolder;
use crate::record::{Record, artifacts};

pub(super) fn save(project: &Project, mut record: Record, staged: Option<&Path>) -> Ending {
    let results = &project.results;
    let unlisted = staged.map(|it| artifacts::keep(project, &mut record, it)).unwrap_or_default();
    if !unlisted.set_aside.is_empty() {
        // The proof's folder is named, and not the run's, so that a sweep says this once.
        let folder = artifacts::aside_folder(project, &record);
        let folder = text::path(folder.parent().unwrap_or(&folder));
        let names = text::some_of(&unlisted.set_aside);
        warn_once!("{}: kept in {folder}, and not with the record: {names}", record.proof);
    }
    if !unlisted.lost.is_empty() {
        let names = text::some_of(&unlisted.lost);
        warn_once!("{}: left out of the artifacts: {names}", record.proof);
    }
    let mut saved = results.save(record.clone());
    if saved.is_err() && !record.artifacts.is_empty() {
        // They may have taken the last room.
        let _ = artifacts::listed(results, &record).remove();
        record.artifacts.clear();
        warn!("{}: its artifacts were given up, to make room for its record", record.cell());
        saved = results.save(record.clone());
    }
    match saved {
        Ok(stored) => Ending::Recorded(Box::new(stored)),
        Err(error) => {
            let cure = rescue(&record).map_or(String::new(), |folder| {
                format!("; once there is room, copy what is in {} to the results", folder.display())
            });
            Ending::Unsaved(Box::new(record), format!("{error:#}{cure}"))
        }
    }
}

/// The temporary folder is often on another disk.
fn rescue(record: &Record) -> Result<PathBuf> {
    let folder = tempfile::TempDir::with_prefix("unsaved-results-")?;
    ResultsFolder::new(folder.path().to_owned()).save(record.clone())?;
    Ok(folder.keep())
}
