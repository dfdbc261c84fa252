//! The results folder as a store sees it: files that go by their paths below it, such as
//! `X001/_files/….inputs.jsonl`. Smoke records, drafts and the user's own files are not among them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use super::layout::{ARTIFACTS_FOLDER, SMOKE_FOLDER, TOMBSTONE_SUFFIX, is_json};
use super::misplaced::proof_of;
use super::publish::publish;
use super::{Damaged, ProofFiles, ResultsFolder, Stored};
use crate::project::{limits, text};
use crate::record::{attachments, seal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Record,
    Retraction,
    /// A manifest or a table of examples.
    Attachment,
    Artifact,
}

impl FileKind {
    /// No reader takes a larger file.
    pub(crate) fn limit(self) -> u64 {
        match self {
            Self::Record | Self::Retraction => limits::RECORD_BYTES,
            Self::Attachment => limits::ATTACHMENT_BYTES,
            // Masking a secret can make a text longer than it was when it was admitted.
            Self::Artifact => 2 * limits::ARTIFACT_BYTES,
        }
    }
}

impl ResultsFolder {
    /// What a file of this name would be here. `None` for one that is no part of the evidence.
    pub(crate) fn kind_of(&self, name: &str) -> Option<FileKind> {
        let parts = Vec::from_iter(name.split('/'));
        let folders = &parts[..parts.len() - 1];
        if parts.iter().any(|part| part.is_empty() || part.starts_with('.')) {
            return None;
        }
        if folders.first() == Some(&ARTIFACTS_FOLDER) {
            return Some(FileKind::Artifact);
        }
        let mut below_proof =
            folders.iter().skip(usize::from(self.owner(folders.first()).is_some()));
        if below_proof.any(|folder| [SMOKE_FOLDER, ARTIFACTS_FOLDER].contains(folder)) {
            return None;
        }
        let is_proof = |folder: &&str| self.proofs.iter().any(|id| id.eq_ignore_ascii_case(folder));
        let may_be_record = |name: &str| {
            is_json(Path::new(name)) && (has_digest_in_name(name) || folders.iter().any(is_proof))
        };
        match name.strip_suffix(TOMBSTONE_SUFFIX) {
            Some(record) => may_be_record(record).then_some(FileKind::Retraction),
            None if may_be_record(name) => Some(FileKind::Record),
            None => attachments::digest_in(Path::new(name)).map(|_| FileKind::Attachment),
        }
    }

    /// The size of every file that has a kind, by name. It fails if any folder cannot be read.
    pub(crate) fn list(&self) -> Result<BTreeMap<String, u64>> {
        let is_visible =
            |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
        let mut files = BTreeMap::new();
        for entry in
            WalkDir::new(&self.root).follow_links(true).into_iter().filter_entry(is_visible)
        {
            let (path, size) = match entry.and_then(|it| Ok((it.metadata()?, it.into_path()))) {
                Ok((file, _)) if file.is_dir() => continue,
                Ok((file, path)) => (path, file.len()),
                // What lies in a loop has been listed on the way into it.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error)
                    if error.io_error().is_some_and(|it| it.kind() == ErrorKind::NotFound) =>
                {
                    // A link that leads nowhere is damage, and any other file has just been removed.
                    match error.path().filter(|path| path.is_symlink()) {
                        Some(link) => (link.to_owned(), 0),
                        None => continue,
                    }
                }
                Err(error) => {
                    return Err(error).context(format!("cannot read {}", text::path(&self.root)));
                }
            };
            let name = self.name_of(&path);
            let is_users_own = |kind| {
                let must_be_record =
                    has_digest_in_name(&name) || self.owner_of_file(&path).is_some();
                kind == FileKind::Record && !must_be_record && proof_of(&path).is_none()
            };
            if self.kind_of(&name).is_some_and(|kind| !is_users_own(kind)) {
                files.insert(name, size);
            }
        }
        Ok(files)
    }

    pub(crate) fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// Reads these records with their manifests, whichever proofs they are of.
    pub(crate) fn load_named(&self, names: &[&str]) -> ProofFiles {
        let paths = names.iter().map(|name| (self.root.join(name), true)).collect();
        self.with_attachments(ProofFiles::read(paths, |path| self.owner_of_file(path)))
    }

    /// The manifests and the table of examples that a record needs.
    pub(crate) fn attachments_of(&self, stored: &Stored) -> Result<Vec<PathBuf>, Damaged> {
        let all = stored.record.attachments();
        all.map(|(kind, digest)| self.attachment_path(stored, kind, digest)).collect()
    }

    /// Adds a file from a store, unless another runner has just done so. It does not wait for the
    /// disk, since the store keeps its copy.
    pub(crate) fn receive(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.root.join(name);
        publish(&path, bytes, false)
            .or_else(|error| if path.is_file() { Ok(()) } else { Err(error) })
    }

    /// The proof in whose own folder a file directly lies.
    fn owner_of_file(&self, path: &Path) -> Option<&str> {
        self.owner(path.parent()?.strip_prefix(&self.root).ok()?.to_str().as_ref())
    }

    fn owner(&self, folder: Option<&&str>) -> Option<&str> {
        self.proofs.get(*folder?).map(String::as_str)
    }
}

/// Whether a record still has the name that the runner gave it, which no other record can have.
pub(crate) fn has_digest_in_name(name: &str) -> bool {
    seal::parse_name(name.rsplit('/').next().unwrap_or(name)).is_some()
}

/// The start time and the seed, with which the names of a record and of its artifacts' folder begin.
pub(crate) fn run_of(name: &str) -> Option<(&str, &str)> {
    name.split('/').find_map(|part| {
        let (time, rest) = part.split_once("Z-seed")?;
        Some((time, rest.split_once('-')?.0))
    })
}
