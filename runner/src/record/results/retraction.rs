//! Withdraws a record from every count, with a small file beside it.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::damaged::Damaged;
use super::layout::tombstone;
use super::publish::publish;
use crate::project::limits;

const TOMBSTONE_SCHEMA: u32 = 1;

/// The tombstone of a withdrawn record, kept beside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Retraction {
    pub schema: u32,
    pub reason: String,
    pub retracted_at: DateTime<Utc>,
}

impl Retraction {
    pub(crate) fn of(record: &Path) -> Result<Option<Self>, Damaged> {
        let path = tombstone(record);
        let read = || Ok(serde_json::from_str(&limits::read_text(&path, limits::RECORD_BYTES)?)?);
        path.exists().then(read).transpose().map_err(|error| Damaged::new(&path, error))
    }

    /// Withdraws the record at `path`, which stays as it is.
    pub(crate) fn write(path: &Path, reason: String) -> Result<Self> {
        let retraction =
            Self { schema: TOMBSTONE_SCHEMA, reason, retracted_at: Utc::now().trunc_subsecs(0) };
        let json = serde_json::to_string_pretty(&retraction)? + "\n";
        publish(&tombstone(path), json.as_bytes(), true)?;
        Ok(retraction)
    }
}
