//! Finds records that a copy has put in the wrong place, such as `X001/X001` or `shard-2/x001`.
//! Left there unread, a miss would be lost.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use super::layout::{ARTIFACTS_FOLDER, SMOKE_FOLDER, is_json};
use crate::project::limits;
use crate::record::seal;

/// The records that lie outside the folder of their proof.
#[derive(Default)]
pub(super) struct Misplaced {
    /// By the ID of their proof, in lower case.
    paths: BTreeMap<String, Vec<PathBuf>>,
    /// The IDs as the records spell them.
    proofs: BTreeSet<String>,
}

impl Misplaced {
    /// Searches the results folder, apart from what lies directly in the folder of one of `proofs`.
    pub(super) fn find(root: &Path, proofs: &BTreeSet<String>) -> Self {
        let lower = BTreeSet::from_iter(proofs.iter().map(|id| id.to_ascii_lowercase()));
        let is_proof = |name: &OsStr| name.to_str().is_some_and(|name| proofs.contains(name));
        let searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            if entry.depth() == 0 || entry.depth() == 1 && is_proof(entry.file_name()) {
                true
            } else if entry.file_type().is_dir() {
                !(name.starts_with('.') || name == SMOKE_FOLDER || name == ARTIFACTS_FOLDER)
            } else {
                let folder = entry.path().parent().and_then(Path::file_name);
                !(name.starts_with('.') || entry.depth() == 2 && folder.is_some_and(is_proof))
            }
        };
        let mut misplaced = Self::default();
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(searched).flatten() {
            let path = entry.path();
            if entry.file_type().is_dir() || !is_json(path) {
                continue;
            }
            let folders = path.strip_prefix(root).ok().and_then(Path::parent);
            let mut folders = folders.into_iter().flatten().rev();
            let by_folder = folders.find_map(|name| lower.get(name.to_ascii_lowercase().to_str()?));
            // Other JSON files are the user's own, unless they say whose record they are.
            let named = entry.file_name().to_str().and_then(seal::parse_name).is_some();
            let owner = (named || by_folder.is_some()).then(|| proof_of(path)).flatten();
            misplaced.proofs.extend(owner.clone());
            let owner = owner.map(|id| id.to_ascii_lowercase());
            if let Some(owner) = owner.or(by_folder.filter(|_| named).cloned()) {
                misplaced.paths.entry(owner).or_default().push(entry.into_path());
            }
        }
        misplaced
    }

    pub(super) fn proofs(&self) -> impl Iterator<Item = &String> {
        self.proofs.iter()
    }

    pub(super) fn of(&self, proof: &str) -> &[PathBuf] {
        self.paths.get(&proof.to_ascii_lowercase()).map_or(&[], Vec::as_slice)
    }
}

/// The proof whose record a JSON file says that it is.
pub(super) fn proof_of(path: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Head {
        proof: String,
        #[serde(rename = "fingerprint")]
        _fingerprint: serde::de::IgnoredAny,
    }
    let text = limits::read_text(path, limits::RECORD_BYTES).ok()?;
    Some(serde_json::from_str::<Head>(&text).ok()?.proof)
}
