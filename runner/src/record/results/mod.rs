//! The results folder. Files are only ever added, whole and under new names, so that any number
//! of runners can share it and folders from many machines merge by copying.

mod damaged;
mod files;
mod layout;
mod misplaced;
mod publish;
mod retraction;
mod sharing;
mod stored;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use anyhow::{Context, Result};

pub(crate) use self::damaged::Damaged;
pub(crate) use self::files::ProofFiles;
pub(super) use self::layout::ARTIFACTS_FOLDER;
pub(crate) use self::layout::TOMBSTONE_SUFFIX;
use self::layout::{SMOKE_FOLDER, is_json};
use self::misplaced::Misplaced;
use self::publish::{DRAFT_LIFE, DRAFT_PREFIX, cannot_write, publish, rehearse};
pub(crate) use self::retraction::Retraction;
pub(crate) use self::sharing::{FileKind, has_digest_in_name, run_of};
pub(crate) use self::stored::RecordId;
pub(crate) use self::stored::Stored;
use super::attachments::{self, Kind};
use super::manifests::Manifests;
use super::{Examples, Record, seal};
use crate::project::cell::Mode;
use crate::project::exit::Fault;
use crate::project::name::ProofId;
use crate::project::registry::Registry;
use crate::project::text;

pub(crate) struct ResultsFolder {
    root: PathBuf,
    /// The IDs of the registry. Their own folders need no search for misplaced records.
    proofs: BTreeSet<String>,
    /// Searched for when they are first needed.
    misplaced: Mutex<Option<Misplaced>>,
}

impl ResultsFolder {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root, proofs: BTreeSet::new(), misplaced: Mutex::default() }
    }

    pub(crate) fn of_registry(root: PathBuf, registry: &Registry) -> Self {
        let proofs = registry.proofs.iter().map(|proof| proof.id.to_string()).collect();
        Self { proofs, ..Self::new(root) }
    }

    /// For when time has passed, in which records may have been copied in.
    pub(super) fn look_again(&self) {
        *self.misplaced.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    fn folder(&self, proof: &ProofId, mode: Mode) -> PathBuf {
        let folder = self.root.join(&**proof);
        if mode == Mode::Smoke { folder.join(SMOKE_FOLDER) } else { folder }
    }

    /// Fails now, and not after training, if a record could not be saved.
    pub(crate) fn check_writable(&self, proof: &ProofId, mode: Mode) -> Result<()> {
        let folder = self.folder(proof, mode);
        rehearse(&folder).with_context(|| cannot_write(&folder))
    }

    /// As [`Self::check_writable`], for the folder as a whole, which it does not create.
    pub(crate) fn check_root_writable(&self) -> Result<()> {
        let nearest = self.root.ancestors().find(|folder| folder.exists()).unwrap_or(&self.root);
        rehearse(nearest).with_context(|| cannot_write(&self.root))
    }

    pub(crate) fn save(&self, mut record: Record) -> Result<Stored> {
        let folder = self.folder(&record.proof, record.mode);
        let (name, json) = seal::seal(&mut record)?;
        let path = folder.join(name);
        if let Some(text) = record.examples.as_ref().and_then(Examples::unsaved) {
            self.attach(&record.proof, record.mode, Kind::Examples, text.as_bytes())?;
        }
        for (_, part) in record.fingerprint.manifest.parts() {
            let path = attachments::path(&folder, Kind::Manifest, part.id())?;
            if !path.exists() {
                self.attach(&record.proof, record.mode, Kind::Manifest, &part.to_lines())?;
            }
        }
        // A smoke record is no evidence, and not worth the wait for the disk.
        publish(&path, json.as_bytes(), record.mode != Mode::Smoke)?;
        let mut stored = Stored::new(path, record, None);
        self.find_examples(&mut stored)?;
        Ok(stored)
    }

    fn find_examples(&self, stored: &mut Stored) -> Result<()> {
        let digest = stored.record.examples.as_ref().map(|examples| &examples.digest);
        let path = digest.map(|digest| self.attachment_path(stored, Kind::Examples, digest));
        if let Some((examples, path)) = stored.record.examples.as_mut().zip(path.transpose()?) {
            examples.set_file(path);
        }
        Ok(())
    }

    /// A record whose manifest or table of examples is lost or edited is damaged.
    fn with_attachments(&self, mut files: ProofFiles) -> ProofFiles {
        let mut manifests = Manifests::default();
        for mut stored in std::mem::take(&mut files.records) {
            let locate =
                |digest: &str| Ok(self.attachment_path(&stored, Kind::Manifest, digest)?);
            match (manifests.of(&stored.record, &locate), stored.retraction.clone()) {
                (Ok(manifest), _) => {
                    stored.record.fingerprint.manifest = manifest;
                    files.records.push(stored);
                }
                (Err(_), Some(retraction)) => files.set_aside.push((stored.path, retraction)),
                (Err(error), None) => files.damaged.push(Damaged::new(&stored.path, error)),
            }
        }
        files.vet(|stored| {
            self.find_examples(stored)?;
            stored.record.examples.iter().try_for_each(Examples::verify)
        });
        files
    }

    /// Keeps a file for a record that is about to be saved, and gives its digest.
    fn attach(&self, proof: &ProofId, mode: Mode, kind: Kind, bytes: &[u8]) -> Result<String> {
        let digest = attachments::digest(bytes);
        let path = attachments::path(&self.folder(proof, mode), kind, &digest)?;
        if !path.exists() {
            // Another runner may have just written the same file.
            publish(&path, bytes, mode != Mode::Smoke)
                .or_else(|error| if path.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(digest)
    }

    /// Where a record's attachment is: beside the record, or else in the folder of its proof.
    fn attachment_path(
        &self,
        Stored { path, record, .. }: &Stored,
        kind: Kind,
        digest: &str,
    ) -> Result<PathBuf, Damaged> {
        let within = |folder: &Path| {
            attachments::path(folder, kind, digest).map_err(|error| Damaged::new(path, error))
        };
        let beside = within(path.parent().unwrap_or(path))?;
        let own = within(&self.folder(&record.proof, record.mode))?;
        Ok(if beside.exists() || !own.exists() { beside } else { own })
    }

    /// The full and ladder records of a proof, wherever in the results folder they lie.
    pub(crate) fn load(&self, proof: &ProofId) -> ProofFiles {
        let folder = self.folder(proof, Mode::Full);
        // Where letter case does not matter, the proof's own folder can have another name.
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let elsewhere = |path: &&PathBuf| path.parent().and_then(identity) != identity(&folder);
        let misplaced =
            self.with_misplaced(|it| it.of(proof).iter().filter(elsewhere).cloned().collect());
        self.with_attachments(ProofFiles::load(&folder, misplaced, proof))
    }

    pub(crate) fn load_smoke(&self, proof: &ProofId) -> ProofFiles {
        self.with_attachments(ProofFiles::load(&self.folder(proof, Mode::Smoke), Vec::new(), proof))
    }

    /// What runners that were killed while they wrote have left in the folders of a proof.
    pub(crate) fn abandoned_drafts(&self, proof: &ProofId) -> Vec<PathBuf> {
        let is_abandoned = |entry: &fs::DirEntry| {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)
                && age().is_some_and(|age| age > DRAFT_LIFE)
        };
        let folders = [Mode::Full, Mode::Smoke].map(|mode| fs::read_dir(self.folder(proof, mode)));
        let entries = folders.into_iter().flatten().flatten().flatten();
        entries.filter(is_abandoned).map(|entry| entry.path()).collect()
    }

    /// The proofs that have records here and are not in the registry, as after a change of ID.
    pub(crate) fn unregistered(&self) -> Vec<ProofId> {
        let is_known =
            |id: &&String| self.proofs.iter().any(|known| known.eq_ignore_ascii_case(id));
        let ids = |misplaced: &Misplaced| {
            Vec::from_iter(misplaced.proofs().filter(|id| !is_known(id)).cloned())
        };
        self.with_misplaced(ids).into_iter().filter_map(|id| ProofId::try_from(id).ok()).collect()
    }

    fn with_misplaced<T>(&self, look: impl FnOnce(&Misplaced) -> T) -> T {
        let mut misplaced = self.misplaced.lock().unwrap_or_else(PoisonError::into_inner);
        look(misplaced.get_or_insert_with(|| Misplaced::find(&self.root, &self.proofs)))
    }

    /// The attachments, in their proof's own folder, that only the records which are `going` need.
    pub(crate) fn attachments_only_of(
        &self,
        going: &[&Stored],
        staying: &[&Stored],
    ) -> Vec<PathBuf> {
        let needed = |records: &[&Stored]| {
            let mut paths = BTreeSet::new();
            for Stored { record, .. } in records {
                let folder = self.folder(&record.proof, record.mode);
                paths.extend(
                    record
                        .attachments()
                        .flat_map(|(kind, digest)| attachments::path(&folder, kind, digest)),
                );
            }
            paths
        };
        needed(going).difference(&needed(staying)).filter(|path| path.is_file()).cloned().collect()
    }

    /// Removes a record, an attachment or a draft that this folder has named.
    pub(crate) fn remove(&self, path: &Path) -> Result<()> {
        debug_assert!(path.starts_with(&self.root));
        match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => {
                removed.with_context(|| Fault(format!("cannot remove {}", text::path(path))))
            }
        }
    }

    /// Whether a record lies where runs put them, and not where somebody has.
    pub(crate) fn is_in_place(&self, Stored { path, record, .. }: &Stored) -> bool {
        let folders = [Mode::Full, Mode::Smoke].map(|mode| self.folder(&record.proof, mode));
        folders.iter().any(|folder| path.parent() == Some(folder))
    }

    /// Whether a file lies in the results folder, under a name that is read as a record.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        // The file itself may be a link that leads nowhere.
        let folder = std::path::absolute(path).ok();
        let folder = folder.and_then(|path| path.parent()?.canonicalize().ok());
        let inside = folder.zip(self.root.canonicalize().ok());
        is_json(path)
            && path.symlink_metadata().is_ok()
            && inside.is_some_and(|(folder, root)| folder.starts_with(root))
    }
}
