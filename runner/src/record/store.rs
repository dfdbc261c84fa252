//! The results folder. Files are only ever added, whole and under new names, so that any number
//! of runners can share it and folders from many machines merge by copying.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, SubsecRound, Utc};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::attachments::{self, Kind};
use super::manifests::Manifests;
use super::strays::{SMOKE_FOLDER, Strays, is_json};
use super::{Examples, Record, seal};
use crate::project::cell::Mode;
use crate::project::exit::Fault;
use crate::project::name::ProofId;
use crate::project::registry::{Check, Registry};
use crate::project::{limits, text};

const TOMBSTONE_SUFFIX: &str = ".retracted";
const TOMBSTONE_SCHEMA: u32 = 1;
const DRAFT_PREFIX: &str = ".proof-runner-draft-";
/// A draft lives for a moment. One that is older than this belongs to a runner that died.
const DRAFT_LIFE: Duration = Duration::from_secs(3600);

pub(crate) struct Store {
    root: PathBuf,
    /// The IDs of the registry. Their own folders need no search for strays.
    proofs: BTreeSet<String>,
    /// Searched for when they are first needed.
    strays: Mutex<Option<Strays>>,
}

/// Tells one run from another, wherever its record lies and however often it has been copied.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RecordId(String);

#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub id: RecordId,
    /// Where this copy lies, to show to the user. Only the store opens it.
    pub path: PathBuf,
    pub record: Record,
    pub retraction: Option<Retraction>,
}

/// The tombstone of a withdrawn record, kept beside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Retraction {
    pub schema: u32,
    pub reason: String,
    pub retracted_at: DateTime<Utc>,
}

/// A file that should be a record and cannot be read. It might hold a miss.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("cannot read {}: {problem}", text::path(path))]
pub(crate) struct Damaged {
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    pub problem: String,
}

/// What one folder holds.
#[derive(Debug, Default)]
pub(crate) struct ProofFiles {
    /// Oldest first.
    pub records: Vec<Stored>,
    pub damaged: Vec<Damaged>,
    /// Damaged files that were retracted.
    pub set_aside: Vec<(PathBuf, Retraction)>,
}

/// What one file of a folder turns out to be.
enum Found {
    Record(Box<Stored>),
    SetAside(PathBuf, Retraction),
}

impl Store {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root, proofs: BTreeSet::new(), strays: Mutex::default() }
    }

    pub(crate) fn of_registry(root: PathBuf, registry: &Registry) -> Self {
        let proofs = registry.proofs.iter().map(|proof| proof.id.to_string()).collect();
        Self { proofs, ..Self::new(root) }
    }

    /// For when time has passed, in which records may have been copied in.
    pub(super) fn look_again(&self) {
        *self.strays.lock().unwrap_or_else(PoisonError::into_inner) = None;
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
    pub(crate) fn attach(
        &self,
        proof: &ProofId,
        mode: Mode,
        kind: Kind,
        bytes: &[u8],
    ) -> Result<String> {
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
    pub(crate) fn attachment_path(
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

    /// The bytes of a record's attachment, which are held to its digest.
    #[allow(dead_code)]
    pub(crate) fn attachment(
        &self,
        stored: &Stored,
        kind: Kind,
        digest: &str,
    ) -> Result<Vec<u8>, Damaged> {
        let path = self.attachment_path(stored, kind, digest)?;
        attachments::read(&path, digest).map_err(|error| Damaged::new(&path, error))
    }

    /// The full and ladder records of a proof, wherever in the results folder they lie.
    pub(crate) fn load(&self, proof: &ProofId) -> ProofFiles {
        let folder = self.folder(proof, Mode::Full);
        // Where letter case does not matter, the proof's own folder can have another name.
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let elsewhere = |path: &&PathBuf| path.parent().and_then(identity) != identity(&folder);
        let strays =
            self.with_strays(|it| it.of(proof).iter().filter(elsewhere).cloned().collect());
        self.with_attachments(ProofFiles::load(&folder, strays, proof))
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
        let ids =
            |strays: &Strays| Vec::from_iter(strays.proofs().filter(|id| !is_known(id)).cloned());
        self.with_strays(ids).into_iter().filter_map(|id| ProofId::try_from(id).ok()).collect()
    }

    fn with_strays<T>(&self, look: impl FnOnce(&Strays) -> T) -> T {
        let mut strays = self.strays.lock().unwrap_or_else(PoisonError::into_inner);
        look(strays.get_or_insert_with(|| Strays::find(&self.root, &self.proofs)))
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
                let parts = record.fingerprint.manifest.parts().filter(|_| record.schema > 1);
                let manifests = parts.map(|(_, part)| (Kind::Manifest, part.id()));
                let examples =
                    record.examples.iter().map(|it| (Kind::Examples, it.digest.as_str()));
                let folder = self.folder(&record.proof, record.mode);
                paths.extend(
                    manifests
                        .chain(examples)
                        .flat_map(|(kind, digest)| attachments::path(&folder, kind, digest)),
                );
            }
            paths
        };
        needed(going).difference(&needed(staying)).filter(|path| path.is_file()).cloned().collect()
    }

    /// Removes a record, an attachment or a draft that this store has named.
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

impl ProofFiles {
    fn load(folder: &Path, strays: Vec<PathBuf>, proof: &ProofId) -> Self {
        let names = match file_names(folder) {
            Ok(names) => names,
            Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeSet::new(),
            Err(error) => {
                return Self {
                    damaged: vec![Damaged::new(folder, error.into())],
                    ..Self::default()
                };
            }
        };
        // Each path, and whether it may have a tombstone.
        let own = names.iter().filter(|name| is_json(name));
        let own = own.map(|name| (folder.join(name), names.contains(&tombstone(name))));
        let paths = Vec::from_iter(own.chain(strays.into_iter().map(|path| (path, true))));
        let read = |(path, has_tombstone): (PathBuf, bool)| {
            let retraction = match has_tombstone {
                true => Retraction::of(&path)?,
                false => None,
            };
            match (read_record(&path), retraction) {
                (Ok(record), retraction) if record.proof == *proof => {
                    Ok(Found::Record(Box::new(Stored::new(path, record, retraction))))
                }
                (_, Some(retraction)) => Ok(Found::SetAside(path, retraction)),
                (Ok(record), None) => Err(Damaged {
                    path,
                    problem: format!("it is a record of {}, not of {proof}", record.proof),
                }),
                (Err(damaged), None) => Err(damaged),
            }
        };
        let mut files = Self::default();
        for result in paths.into_par_iter().with_min_len(32).map(read).collect::<Vec<_>>() {
            match result {
                Ok(Found::Record(stored)) => files.records.push(*stored),
                Ok(Found::SetAside(path, retraction)) => files.set_aside.push((path, retraction)),
                Err(damaged) => files.damaged.push(damaged),
            }
        }
        files.records.sort_by_cached_key(|stored| stored.record.started_at);
        files.retract_copies();
        files
    }

    /// Works out what `checks` ask of each table of examples, so that judging needs no I/O.
    pub(crate) fn break_down_examples(&mut self, checks: &[Check]) {
        self.vet(|stored| {
            stored.record.examples.iter_mut().try_for_each(|it| it.break_down(checks))
        });
    }

    /// Counts as damaged each record with examples that fails `test`, unless it was retracted.
    fn vet(&mut self, test: impl Fn(&mut Stored) -> Result<()> + Sync) {
        let with_examples = self.records.iter_mut().filter(|it| it.record.examples.is_some());
        let failure = |stored: &mut Stored| {
            let error = test(stored).err().filter(|_| stored.retraction.is_none())?;
            Some(Damaged::new(&stored.path, error))
        };
        let damaged: Vec<Damaged> =
            Vec::from_iter(with_examples).into_par_iter().filter_map(failure).collect();
        let paths = BTreeSet::from_iter(damaged.iter().map(|damaged| &damaged.path));
        self.records.retain(|stored| !paths.contains(&stored.path));
        self.damaged.extend(damaged);
    }

    /// A tombstone withdraws a run, under whatever other names it was copied.
    fn retract_copies(&mut self) {
        let retracted =
            self.records.iter().filter_map(|it| Some((it.id.clone(), it.retraction.clone()?)));
        let retracted = BTreeMap::from_iter(retracted);
        for stored in self.records.iter_mut().filter(|stored| stored.retraction.is_none()) {
            stored.retraction = retracted.get(&stored.id).cloned();
        }
    }
}

impl Stored {
    fn new(path: PathBuf, record: Record, retraction: Option<Retraction>) -> Self {
        let id = record.digest.clone().unwrap_or_else(|| crate::inputs::digest(&record));
        Self { id: RecordId(id), path, record, retraction }
    }

    /// Reads a record that the user named. No such file is bad usage, and a damaged one is a fault.
    /// One that was copied without its manifest can still be compared and replayed, and has an
    /// empty one.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        ensure!(path.is_file(), "there is no record at {}", path.display());
        let fault = |damaged: Damaged| Fault(damaged.to_string());
        let mut record = read_record(path).map_err(fault)?;
        let locate =
            |digest: &str| attachments::path(path.parent().unwrap_or(path), Kind::Manifest, digest);
        record.fingerprint.manifest = Manifests::default().of(&record, &locate).unwrap_or_default();
        Ok(Self::new(path.to_owned(), record, Retraction::of(path).map_err(fault)?))
    }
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

impl Damaged {
    fn new(path: &Path, error: anyhow::Error) -> Self {
        Self { path: path.to_owned(), problem: format!("{error:#}") }
    }
}

fn tombstone(record: &Path) -> PathBuf {
    let mut path = record.as_os_str().to_owned();
    path.push(TOMBSTONE_SUFFIX);
    path.into()
}

fn read_record(path: &Path) -> Result<Record, Damaged> {
    let read = || {
        let bytes = limits::read(path, limits::RECORD_BYTES)?;
        let record = Record::from_json(&bytes)?;
        seal::verify(&record, &bytes, &path.file_name().unwrap_or_default().to_string_lossy())?;
        Ok(record)
    };
    read().map_err(|error| Damaged::new(path, error))
}

/// Leaves out dotfiles, which is what drafts are.
fn file_names(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            names.insert(name.into());
        }
    }
    Ok(names)
}

fn draft(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    // Left to the umask, like any file, so that colleagues can read a shared folder.
    let permissions = Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .permissions(permissions)
        .tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

/// Takes every step of [`publish`] with a file that no reader sees, and removes it.
fn rehearse(folder: &Path) -> Result<()> {
    let file = draft(folder, b"\n")?;
    let path = file.path().with_added_extension("moved");
    file.persist_noclobber(&path).map_err(io::Error::from).context(
        "a record needs a file system with hard links or renames that never replace; name another folder with --results",
    )?;
    // One that stays is an abandoned draft, which `prune` removes.
    let _ = fs::remove_file(path);
    Ok(())
}

/// Makes a file appear whole or not at all, and never replaces one.
fn publish(path: &Path, bytes: &[u8], durable: bool) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || -> io::Result<()> {
        let file = draft(folder, bytes)?;
        if durable {
            file.as_file().sync_data()?;
        }
        file.persist_noclobber(path)?;
        Ok(())
    };
    write().with_context(|| cannot_write(folder))
}

fn cannot_write(folder: &Path) -> Fault {
    Fault(format!("cannot write to {}", text::path(folder)))
}
