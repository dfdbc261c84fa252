//! Keeps compiled CUDA kernels on disk, so that only the first worker compiles them.
//!
//! CubeCL appends to its files without a lock, and panics if one goes missing. A cluster's file
//! system may grant a lock that holds on one node only. So a process fills a folder of its own,
//! which is never moved or emptied, and others are led to it only once it is complete.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

/// Holds the name of the folder that is complete.
const COMPLETE: &str = "complete";

pub(super) struct KernelCache {
    pub folder: PathBuf,
    /// Otherwise the folder is new, and this process is to fill it.
    pub is_complete: bool,
    /// It only saves others from compiling the same kernels meanwhile.
    _lock: File,
}

impl KernelCache {
    /// Waits for whoever is filling a folder in `place`, as far as a lock can tell.
    pub(super) fn open(place: &Path) -> io::Result<Self> {
        fs::create_dir_all(place)?;
        let lock = File::create(place.join("lock"))?;
        let _ = lock.lock();
        let named = fs::read_to_string(place.join(COMPLETE)).ok().filter(|name| !name.is_empty());
        let complete = named.map(|name| place.join(name)).filter(|folder| folder.is_dir());
        let is_complete = complete.is_some();
        let folder = match complete {
            Some(folder) => folder,
            None => tempfile::Builder::new().prefix("ptx-").tempdir_in(place)?.keep(),
        };
        Ok(Self { folder, is_complete, _lock: lock })
    }

    /// Offers the folder, now filled, to every later process.
    pub(super) fn publish(self) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(self.folder.file_name().unwrap_or_default().as_encoded_bytes())?;
        draft.persist(self.folder.with_file_name(COMPLETE))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_is_granted_the_same_lock_neither_reads_nor_empties_a_folder_being_filled() {
        let place = tempfile::tempdir().unwrap();
        let first = KernelCache::open(place.path()).unwrap();
        fs::write(first.folder.join("chunk"), "half").unwrap();

        // A new file has a lock of its own, as each node has under Lustre's `localflock`.
        fs::remove_file(place.path().join("lock")).unwrap();
        let second = KernelCache::open(place.path()).unwrap();
        assert!(!second.is_complete && second.folder != first.folder);
        let filled = second.folder.clone();
        second.publish().unwrap();
        assert!(first.folder.join("chunk").exists());

        let later = KernelCache::open(place.path()).unwrap();
        assert!(later.is_complete && later.folder == filled);
    }

    #[test]
    fn a_folder_that_was_abandoned_or_deleted_is_not_trusted() {
        let place = tempfile::tempdir().unwrap();
        drop(KernelCache::open(place.path()).unwrap());
        let next = KernelCache::open(place.path()).unwrap();
        assert!(!next.is_complete);

        let folder = next.folder.clone();
        next.publish().unwrap();
        fs::remove_dir(folder).unwrap();
        assert!(!KernelCache::open(place.path()).unwrap().is_complete);
    }
}
