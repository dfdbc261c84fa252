//! The digests of a project's files. Each is hashed once for as long as it stays untouched, and a
//! large one is remembered in the user's cache folder from one command to the next.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::project::sources;

/// A file that changed this recently could change again and keep its times, which are coarse.
const SETTLING: Duration = Duration::from_secs(3);
/// A smaller file is hashed about as fast as it is looked up.
const LARGE_BYTES: u64 = 1 << 20;

/// What any write to a file changes, even one that restores its content and its `mtime`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    device: u64,
    inode: u64,
    bytes: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub(crate) fn of(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            bytes: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

/// When a file or its attributes last changed. No program can set this back.
pub(crate) fn changed_at(file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

#[derive(Serialize, Deserialize)]
struct Known {
    stamp: Stamp,
    digest: String,
    /// Whether the stamp was old enough, when the file was hashed, to vouch for the digest later.
    settled: bool,
}

#[derive(Default)]
pub(crate) struct Digests(Mutex<HashMap<PathBuf, Known>>);

impl Digests {
    pub(crate) fn of(&self, path: &Path) -> io::Result<String> {
        // Held while hashing, so that cells which start together wait for one answer.
        let mut known = self.known();
        let file = path.metadata()?;
        let stamp = Stamp::of(&file);
        if let Some(known) = known.get(path).filter(|known| known.stamp == stamp) {
            return Ok(known.digest.clone());
        }
        let entry = (stamp.bytes >= LARGE_BYTES).then(|| cache_entry(path)).flatten();
        let found = match entry.as_deref().and_then(recall).filter(|known| known.stamp == stamp) {
            Some(found) => found,
            None => {
                let settled = changed_at(&file).elapsed().is_ok_and(|age| age > SETTLING);
                let found = Known { stamp, digest: sources::digest(path)?.to_string(), settled };
                if let Some(entry) = entry.filter(|_| settled) {
                    // Without the cache, the file is only hashed again.
                    let _ = remember(&entry, &found);
                }
                found
            }
        };
        let digest = found.digest.clone();
        known.insert(path.to_owned(), found);
        Ok(digest)
    }

    /// For when time has passed, in which a file may have been edited.
    pub(crate) fn forget_unsettled(&self) {
        self.known().retain(|_, known| known.settled);
    }

    fn known(&self) -> MutexGuard<'_, HashMap<PathBuf, Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The runner's folder in the user's cache. `dirs` reads `XDG_CACHE_HOME` everywhere but on macOS.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(named.filter(|folder| folder.is_absolute()).or_else(dirs::cache_dir)?.join("proof-runner"))
}

fn cache_entry(path: &Path) -> Option<PathBuf> {
    let key = blake3::hash(path.as_os_str().as_encoded_bytes());
    Some(cache_folder()?.join("digests").join(key.to_string()))
}

fn recall(entry: &Path) -> Option<Known> {
    serde_json::from_slice(&fs::read(entry).ok()?).ok()
}

fn remember(entry: &Path, known: &Known) -> io::Result<()> {
    let folder = entry.parent().unwrap_or(entry);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&serde_json::to_vec(known)?)?;
    draft.persist(entry)?;
    Ok(())
}
