//! A file that stands in the way of a verdict.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::project::text;

/// A file that should be a record and cannot be read. It might hold a miss.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("cannot read {}: {problem}", text::path(path))]
pub(crate) struct Damaged {
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    pub problem: String,
}

impl Damaged {
    pub(crate) fn new(path: &Path, error: anyhow::Error) -> Self {
        Self { path: path.to_owned(), problem: format!("{error:#}") }
    }
}
