//! What can be an observed input of one command, and the digest that each has at this moment.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::digests::Digests;
use super::fingerprint::digest;
use super::input::{self, Input};
use super::store::Store;
use crate::project::lock::Lock;
use crate::project::sources::{self, Exclusions};

/// Folders of tools and of installed packages.
const FOREIGN: [&str; 5] =
    [".git", ".proof-runner", "__pycache__", "dist-packages", "site-packages"];

pub(crate) struct Scope<'a> {
    pub root: &'a Path,
    pub sources: &'a [String],
    pub lock: Option<Arc<Lock>>,
    pub(super) excluded: Exclusions,
    /// The results and the registry.
    pub(super) skipped: [PathBuf; 3],
    pub(super) store: &'a Store,
    pub(super) digests: &'a Digests,
}

impl Scope<'_> {
    /// Whether a path from the registry can be an input.
    pub(crate) fn admits(&self, path: &Path) -> bool {
        let whole = self.root.join(path);
        // Many projects had a folder named `results`, with files of their own, before this one.
        let is_skipped = |skipped: &PathBuf| {
            whole.strip_prefix(skipped).is_ok_and(|below| self.store.owns(below))
                && !self.root.starts_with(skipped)
        };
        !(self.excluded.covers(path)
            || path.iter().any(|name| FOREIGN.iter().any(|foreign| name == *foreign))
            || self.skipped.iter().any(is_skipped)
            || sources::is_installed(self.root, path))
    }

    /// The paths in a folder that its listing covers. As in `sources`, dotfiles are left out.
    pub(crate) fn entries(&self, folder: &str) -> io::Result<BTreeSet<String>> {
        let mut paths = BTreeSet::new();
        for entry in fs::read_dir(self.root.join(folder))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let path = if folder == "." { name.clone() } else { format!("{folder}/{name}") };
            if !name.starts_with('.') && self.admits(Path::new(&path)) {
                paths.insert(path);
            }
        }
        Ok(paths)
    }

    /// `None` if a `!pattern` excludes it. A listing leaves out what the proof's runs have `created`.
    pub(crate) fn digest(
        &self,
        input: Input,
        created: &BTreeSet<String>,
    ) -> io::Result<Option<String>> {
        let lock = self.lock.as_ref();
        let found = match input {
            Input::File(path) | Input::Listing(path) if self.excluded.covers(Path::new(path)) => {
                return Ok(None);
            }
            Input::File(path) => {
                let path = self.root.join(path);
                // To open a named pipe would block for ever.
                path.metadata().and_then(|file| match file.is_file() {
                    true => self.digests.of(&path),
                    false => Ok(input::irregular()),
                })
            }
            Input::Listing(folder) => {
                self.entries(folder).map(|paths| digest(&Vec::from_iter(paths.difference(created))))
            }
            Input::Locked(name) => Ok(digest(&lock.map(|lock| lock.schema_1_input(name)))),
            Input::WholeLock => Ok(digest(&lock.map(|lock| lock.schema_1_whole()))),
            Input::Exclusion(pattern) => Ok(digest(&self.sources.iter().any(|it| it == pattern))),
            Input::OfFixture { .. } => Err(ErrorKind::NotFound.into()),
        };
        match found {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(Some(input::absent()))
            }
            found => found.map(Some),
        }
    }
}
