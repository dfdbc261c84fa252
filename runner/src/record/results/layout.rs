//! What the name of a file in a results folder says about it.

use std::path::{Path, PathBuf};

pub(super) const SMOKE_FOLDER: &str = "smoke";
/// No proof's ID begins like this.
pub(crate) const ARTIFACTS_FOLDER: &str = "_artifacts";
pub(crate) const TOMBSTONE_SUFFIX: &str = ".retracted";

pub(super) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
}

pub(super) fn tombstone(record: &Path) -> PathBuf {
    let mut path = record.as_os_str().to_owned();
    path.push(TOMBSTONE_SUFFIX);
    path.into()
}
