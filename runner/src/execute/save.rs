//! Stores the record of a run, and rescues it if the results folder will not take it.

use std::path::PathBuf;

use anyhow::Result;

use crate::evidence::Ending;
use crate::record::Record;
use crate::record::store::Store;

pub(super) fn save(store: &Store, record: Record) -> Ending {
    match store.save(record.clone()) {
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
