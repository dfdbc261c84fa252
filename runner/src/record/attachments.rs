//! The large parts of records: files of JSON Lines that lie beside them, named by their digests.
//! Records with equal parts share one file, and a proof's folder holds all that its records need.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::project::limits;

/// Within the folder of a proof's records. No proof's ID begins like this.
pub(crate) const FOLDER: &str = "_files";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Manifest,
    Examples,
}

impl Kind {
    fn ending(self) -> &'static str {
        match self {
            Self::Manifest => ".inputs.jsonl",
            Self::Examples => ".examples.jsonl",
        }
    }
}

/// The digest that a path promises, if it is that of an attachment.
pub(crate) fn digest_in(path: &Path) -> Option<&str> {
    let name = path
        .file_name()?
        .to_str()
        .filter(|_| path.parent().is_some_and(|it| it.ends_with(FOLDER)))?;
    let digest = [Kind::Manifest, Kind::Examples]
        .iter()
        .find_map(|kind| name.strip_suffix(kind.ending()))?;
    blake3::Hash::from_hex(digest).is_ok().then_some(digest)
}

/// Line endings do not count, since git may change them.
pub(crate) fn digest(bytes: &[u8]) -> String {
    proof_runner_build::digest_data(bytes).to_string()
}

/// Where the attachment lies, for a record in `folder`.
pub(super) fn path(folder: &Path, kind: Kind, digest: &str) -> Result<PathBuf> {
    // A record may come from anyone, so its words must not lead out of the folder.
    ensure!(blake3::Hash::from_hex(digest).is_ok(), "`{digest:.80}` is no digest");
    Ok(folder.join(FOLDER).join(format!("{digest}{}", kind.ending())))
}

pub(crate) fn read(path: &Path, expected: &str) -> Result<Vec<u8>> {
    ensure!(
        path.exists(),
        "a record needs it, and it is missing; restore it, or retract the record"
    );
    let bytes = limits::read(path, limits::ATTACHMENT_BYTES)?;
    ensure!(
        digest(&bytes) == expected,
        "it was edited, and no longer matches its digest; restore it, or retract its records"
    );
    Ok(bytes)
}

/// As [`read`], for a caller that needs only to know that the file is as it was written.
pub(super) fn verify(path: &Path, expected: &str) -> Result<()> {
    let is_plain =
        path.metadata().is_ok_and(|file| file.is_file() && file.len() <= limits::ATTACHMENT_BYTES);
    // Unless its line endings were changed, the file is digested as it streams by.
    let streamed =
        || Some(blake3::Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize());
    if is_plain && streamed().is_some_and(|digest| *digest.to_hex() == *expected) {
        return Ok(());
    }
    read(path, expected).map(drop)
}
