//! Which run made which file. A cache that one run leaves must not answer for another, and what
//! runs add to a folder must not make their own records stale.
//!
//! ```text
//! .proof-runner/made/KEY      a claim on one file, named by the digest of its path
//!                    ID.jsonl the manifest of a run that has claims
//! ```
//!
//! A file is claimed before it is written, so that a run which is still going, or was killed, has
//! its claims too. When the run ends, each claim gains the file's digest.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};
use std::{fs, mem};

use serde::{Deserialize, Serialize};

use super::digests::Digests;
use super::manifest::Manifest;
use super::place::any_path;
use super::scope::OWN_FOLDER;
use crate::project::cell::Cell;
use crate::project::{git, owned};

/// A file that is born later than this after its claim is somebody else's.
const BIRTH: Duration = Duration::from_secs(5);

/// One run of a command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Maker {
    pub cell: Cell,
    pub started: SystemTime,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Claim {
    /// From the registry if it lies below it, so that a copy of the project keeps its claims.
    #[serde(with = "any_path")]
    path: PathBuf,
    pub maker: Maker,
    claimed: SystemTime,
    ending: Option<Ending>,
}

#[derive(Serialize, Deserialize)]
struct Ending {
    /// `None` for a folder or a link.
    digest: Option<String>,
    /// The identity of the run's manifest.
    manifest: String,
}

pub(crate) struct Ledger<'a> {
    root: &'a Path,
    folder: PathBuf,
    digests: &'a Digests,
    tracked: OnceLock<HashSet<PathBuf>>,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(root: &'a Path, digests: &'a Digests) -> Self {
        Self { root, folder: root.join(OWN_FOLDER).join("made"), digests, tracked: OnceLock::new() }
    }

    /// The claim on a real path, if the file is still as a run left it and git does not track it.
    pub(super) fn maker(&self, path: &Path) -> Option<Claim> {
        let claim = read(&self.entry(path))?;
        let file = path.symlink_metadata().ok()?;
        let is_as_left = match &claim.ending {
            Some(Ending { digest: None, .. }) => !file.is_file(),
            Some(Ending { digest: Some(left), .. }) => {
                file.is_file() && self.digests.of(path, &file).is_ok_and(|now| now == *left)
            }
            None => !file.created().is_ok_and(|born| born > claim.claimed + BIRTH),
        };
        (is_as_left && !self.is_tracked(path)).then_some(claim)
    }

    pub(super) fn is_tracked(&self, path: &Path) -> bool {
        self.tracked().contains(path)
    }

    /// Every file that git tracks.
    pub(super) fn tracked(&self) -> &HashSet<PathBuf> {
        self.tracked.get_or_init(|| git::tracked(self.root).into_iter().collect())
    }

    /// Whether a path has a claim, which may no longer hold.
    pub(super) fn is_claimed(&self, path: &Path) -> bool {
        self.entry(path).exists()
    }

    /// The run that claimed a path last.
    pub(super) fn claimant(&self, path: &Path) -> Option<Maker> {
        read(&self.entry(path)).map(|claim| claim.maker)
    }

    /// The inputs of the run that made a file, if it came to an end.
    pub(super) fn inputs_of(&self, claim: &Claim) -> Option<Manifest> {
        let id = &claim.ending.as_ref()?.manifest;
        let bytes = fs::read(self.folder.join(id).with_extension("jsonl")).ok()?;
        let open = |id: &str| {
            let bytes = fs::read(self.folder.join(id).with_extension("jsonl"))?;
            Manifest::from_lines(&bytes, id, |_| Ok(Arc::default())).map(Arc::new)
        };
        Manifest::from_lines(&bytes, id, open).ok()
    }

    pub(super) fn claim(&self, path: &Path, maker: &Maker) -> io::Result<()> {
        self.write_claim(path, maker, None)
    }

    /// Takes back a run's own claim, for a file that it has removed or did not get to write.
    pub(super) fn release(&self, path: &Path, maker: &Maker) {
        if self.claimant(path).as_ref() == Some(maker) {
            let _ = fs::remove_file(self.entry(path));
        }
    }

    /// Notes how a run left its files, and what it had read.
    pub(super) fn settle(
        &self,
        paths: &[PathBuf],
        maker: &Maker,
        inputs: &Manifest,
    ) -> io::Result<()> {
        let mut is_first = true;
        for path in paths {
            // A run that came later has taken it over.
            if self.claimant(path).is_some_and(|it| it != *maker && it.started > maker.started) {
                continue;
            }
            let Ok(file) = path.symlink_metadata() else {
                self.release(path, maker);
                continue;
            };
            if mem::take(&mut is_first) {
                for (_, part) in inputs.parts() {
                    self.write(
                        &self.folder.join(part.id()).with_extension("jsonl"),
                        &part.to_lines(),
                    )?;
                }
            }
            // One that cannot be read keeps the claim that it had while it was being written.
            if let Ok(digest) = file.is_file().then(|| self.digests.of(path, &file)).transpose() {
                let ending = Ending { digest, manifest: inputs.id().to_owned() };
                self.write_claim(path, maker, Some(ending))?;
            }
        }
        Ok(())
    }

    /// The claims on files that have been removed from a folder that is still there, and the
    /// manifests that no other claim needs.
    pub(crate) fn spent(&self) -> Vec<PathBuf> {
        let is_ours = |path: &PathBuf| {
            path.file_stem().is_some_and(|it| blake3::Hash::from_hex(it.as_encoded_bytes()).is_ok())
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let (manifests, claims): (Vec<_>, Vec<_>) =
            entries.map(|it| it.path()).filter(is_ours).partition(|it| it.extension().is_some());
        let (mut spent, mut needed) = (Vec::new(), HashSet::new());
        for (claim, entry) in claims.into_iter().filter_map(|entry| Some((read(&entry)?, entry))) {
            let path = self.root.join(&claim.path);
            let is_gone =
                path.symlink_metadata().is_err() && path.parent().is_some_and(Path::exists);
            match &claim.ending {
                Some(_) if is_gone => spent.push(entry),
                Some(ending) if needed.insert(ending.manifest.clone()) => {
                    let builds = self.inputs_of(&claim).into_iter().flat_map(|it| it.fixtures);
                    needed.extend(builds.map(|(_, build)| build.id().to_owned()));
                }
                _ => {}
            }
        }
        let is_spent = |path: &PathBuf| {
            let id = path.file_stem().unwrap_or_default().to_string_lossy();
            !needed.contains(&*id)
                && fs::read(path).is_ok_and(|it| *blake3::hash(&it).to_hex() == *id)
        };
        spent.extend(manifests.into_iter().filter(is_spent));
        spent
    }

    fn write_claim(&self, path: &Path, maker: &Maker, ending: Option<Ending>) -> io::Result<()> {
        let (maker, claimed) = (maker.clone(), SystemTime::now());
        let claim = Claim { path: self.key(path).to_owned(), maker, claimed, ending };
        self.write(&self.entry(path), &serde_json::to_vec(&claim)?)
    }

    fn write(&self, entry: &Path, bytes: &[u8]) -> io::Result<()> {
        if !self.folder.exists() {
            owned::ignored_folder(&self.root.join(OWN_FOLDER))?;
            fs::create_dir_all(&self.folder)?;
        }
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(bytes)?;
        draft.persist(entry)?;
        Ok(())
    }

    fn key<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.root).unwrap_or(path)
    }

    fn entry(&self, path: &Path) -> PathBuf {
        self.folder.join(&*blake3::hash(self.key(path).as_os_str().as_encoded_bytes()).to_hex())
    }
}

fn read(entry: &Path) -> Option<Claim> {
    serde_json::from_slice(&fs::read(entry).ok()?).ok()
}
