//! The digests of files. A file is hashed again only once it has been touched, and the digests of a
//! folder that is slow to hash are kept in the user's cache from one command to the next.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::place::spelled;
use crate::project::sources;

/// A file that changed this recently could change again and keep its times, which are coarse.
const SETTLING: Duration = Duration::from_secs(3);
/// Less than this is hashed about as fast as it is looked up.
const LARGE_BYTES: u64 = 1 << 20;
/// To open a file takes about as long as to hash this much.
const OPENING_BYTES: u64 = 16 << 10;

/// What any write to a file changes, even one that restores its content and its `mtime`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp(Content, (i64, i64));

/// The device, inode, size and `mtime`, which a new hard link to the file leaves as they are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Content(u64, u64, u64, (i64, i64));

impl Stamp {
    pub(crate) fn of(file: &Metadata) -> Self {
        let content =
            Content(file.dev(), file.ino(), file.len(), (file.mtime(), file.mtime_nsec()));
        Self(content, (file.ctime(), file.ctime_nsec()))
    }

    pub(super) fn differs_at_most_in_links(self, other: Self) -> bool {
        self.0 == other.0
    }

    fn bytes(self) -> u64 {
        self.0.2
    }
}

/// When a file or its attributes last changed. No program can set this back.
pub(crate) fn changed_at(file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

#[derive(Default)]
pub(crate) struct Digests {
    folders: Mutex<HashMap<PathBuf, Folder>>,
    /// Held while a large file is hashed, so that cells which start together wait for one answer.
    hashing: Mutex<()>,
    mappings: Mutex<Option<(Instant, HashSet<u64>)>>,
    is_read_only: AtomicBool,
}

#[derive(Default)]
struct Folder {
    files: HashMap<String, (Stamp, String)>,
    /// Those whose stamp may not show the next write. They hold only until the next look.
    fleeting: HashMap<String, (Stamp, String)>,
    is_unsaved: bool,
    /// A file system in memory lets a program write through a memory map and change no time.
    is_in_memory: bool,
}

impl Digests {
    pub(crate) fn of_path(&self, path: &Path) -> io::Result<String> {
        self.of(path, &path.metadata()?)
    }

    /// `file` describes the file that `path` leads to.
    pub(super) fn of(&self, path: &Path, file: &Metadata) -> io::Result<String> {
        let (stamp, name) =
            (Stamp::of(file), spelled(path.file_name().unwrap_or_default().as_ref()));
        let known = |folder: &mut Folder| {
            let mut known = folder.files.get(&name).into_iter().chain(folder.fleeting.get(&name));
            known.find(|(then, _)| *then == stamp).map(|(_, digest)| digest.clone())
        };
        let _alone = (file.len() >= LARGE_BYTES).then(|| lock(&self.hashing));
        if let Some(digest) = self.in_folder(path, known) {
            return Ok(digest);
        }
        let is_settled = changed_at(file).elapsed().is_ok_and(|age| age > SETTLING);
        let will_show_a_write = is_settled && !self.is_mapped_for_writing(file);
        let digest = sources::digest(path)?.to_string();
        self.in_folder(path, |folder| {
            let lasts = will_show_a_write && !folder.is_in_memory;
            folder.is_unsaved |= lasts;
            let known = if lasts { &mut folder.files } else { &mut folder.fleeting };
            known.insert(name, (stamp, digest.clone()));
        });
        Ok(digest)
    }

    /// For when time has passed, in which a file may have been edited.
    pub(crate) fn look_again(&self) {
        lock(&self.folders).values_mut().for_each(|folder| folder.fleeting.clear());
    }

    /// For a command that promises to write nothing, or whose files are about to go.
    pub(crate) fn never_save(&self) {
        self.is_read_only.store(true, Ordering::Relaxed);
    }

    /// Without the cache, files are only hashed again. So a failure to write it is no error.
    pub(crate) fn save(&self) {
        if self.is_read_only.load(Ordering::Relaxed) {
            return;
        }
        for (path, folder) in lock(&self.folders).iter_mut().filter(|(_, it)| it.is_unsaved) {
            let work = folder.files.values().map(|(stamp, _)| stamp.bytes() + OPENING_BYTES);
            if let Some(entry) = cache_entry(path).filter(|_| work.sum::<u64>() >= LARGE_BYTES) {
                let _ = remember(&entry, folder);
            }
            folder.is_unsaved = false;
        }
    }

    fn in_folder<T>(&self, file: &Path, work: impl FnOnce(&mut Folder) -> T) -> T {
        let (path, mut folders) = (file.parent().unwrap_or(file), lock(&self.folders));
        if let Some(folder) = folders.get_mut(path) {
            return work(folder);
        }
        let files =
            cache_entry(path).and_then(|it| serde_json::from_slice(&fs::read(it).ok()?).ok());
        let folder = Folder {
            files: files.unwrap_or_default(),
            fleeting: HashMap::new(),
            is_unsaved: false,
            is_in_memory: is_in_memory(path),
        };
        work(folders.entry(path.to_owned()).or_insert(folder))
    }

    /// Only the first write through a memory map changes a file's times, so while a notebook holds
    /// an array open, they vouch for nothing. A map that is newer than the last look has made no
    /// write yet, or its file would not be settled.
    fn is_mapped_for_writing(&self, file: &Metadata) -> bool {
        let mut mappings = lock(&self.mappings);
        mappings.take_if(|(seen, _)| seen.elapsed() > SETTLING / 2);
        mappings.get_or_insert_with(|| (Instant::now(), mapped_inodes())).1.contains(&file.ino())
    }
}

impl Drop for Digests {
    fn drop(&mut self) {
        self.save();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The inodes that the user's processes have mapped so that writes reach the file.
fn mapped_inodes() -> HashSet<u64> {
    let mut inodes = HashSet::new();
    for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let maps = fs::read(process.path().join("maps")).unwrap_or_default();
        // Each line is "range permissions offset device inode path".
        let lines = String::from_utf8_lossy(&maps);
        let shared = lines.lines().filter(|line| line.contains(" rw-s "));
        inodes.extend(shared.filter_map(|line| line.split(' ').nth(4)?.parse::<u64>().ok()));
    }
    inodes
}

#[cfg(target_os = "linux")]
fn is_in_memory(folder: &Path) -> bool {
    use nix::sys::statfs::{TMPFS_MAGIC, statfs};
    statfs(folder).is_ok_and(|found| found.filesystem_type() == TMPFS_MAGIC)
}

#[cfg(not(target_os = "linux"))]
fn is_in_memory(_: &Path) -> bool {
    false
}

/// The runner's folder in the user's cache. `dirs` reads `XDG_CACHE_HOME` everywhere but on macOS.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(named.filter(|folder| folder.is_absolute()).or_else(dirs::cache_dir)?.join("proof-runner"))
}

fn cache_entry(folder: &Path) -> Option<PathBuf> {
    let key = blake3::hash(folder.as_os_str().as_encoded_bytes());
    Some(cache_folder()?.join("digests").join(key.to_string()))
}

fn remember(entry: &Path, Folder { files, .. }: &Folder) -> io::Result<()> {
    let folder = entry.parent().unwrap_or(entry);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&serde_json::to_vec(files)?)?;
    draft.persist(entry)?;
    Ok(())
}
