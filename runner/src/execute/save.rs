//! Stores the record of a run with its artifacts, and rescues it if the results folder will not take it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::evidence::Ending;
use crate::project::text;
use crate::record::store::Store;
use crate::record::{Record, artifacts};

pub(super) fn save(store: &Store, mut record: Record, staged: Option<&Path>) -> Ending {
    let left_out = staged.map_or(Vec::new(), |staged| artifacts::keep(store, &mut record, staged));
    if !left_out.is_empty() {
        warn_once!("{}: left out of the artifacts: {}", record.proof, text::some_of(&left_out));
    }
    let mut saved = store.save(record.clone());
    if saved.is_err() && !record.artifacts.is_empty() {
        // They may have taken the last room.
        let _ = artifacts::removable(store, &record).map(fs::remove_dir_all);
        record.artifacts.clear();
        warn!("{}: its artifacts were given up, to make room for its record", record.cell());
        saved = store.save(record.clone());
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
    Store::new(folder.path().to_owned()).save(record.clone())?;
    Ok(folder.keep())
}
