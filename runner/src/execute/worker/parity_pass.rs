//! Remembers, in the user's cache folder, that a device has passed parity.
//!
//! Only passes are kept, so whatever goes wrong with the cache means checking again.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::process::own_binary;
use crate::inputs::digests::cache_folder;
use crate::project::device::Device;
use crate::project::suite::Suite;

const PASSED: &[u8] = b"passed\n";

/// The place for the pass of this binary on one device, with the libraries and drivers behind it.
pub(crate) struct ParityPass(Option<PathBuf>);

impl ParityPass {
    pub(crate) fn of(suite: &Suite, device: &Device) -> Self {
        let path = || Some(cache_folder()?.join("parity").join(key(suite, device).ok()?));
        Self(path())
    }

    /// Runs `check`, unless it has passed before. Other processes wait for its answer.
    pub(crate) fn require(&self, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(path) = &self.0 else {
            return check();
        };
        let lock = lock(path);
        if fs::read(path).is_ok_and(|text| text == PASSED) {
            return Ok(());
        }
        check()?;
        if let Ok(mut file) = lock {
            let _ = file.set_len(0).and_then(|()| file.write_all(PASSED));
        }
        Ok(())
    }

    /// For a device that has failed since.
    pub(crate) fn revoke(&self) {
        let _ = self.0.as_ref().map(fs::remove_file);
    }
}

/// The lock ends with the file, or with the process however that dies.
fn lock(path: &Path) -> std::io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().create(true).append(true).open(path)?;
    // On a file system without locks, workers merely check side by side.
    let _ = file.lock();
    Ok(file)
}

fn key(suite: &Suite, device: &Device) -> Result<String> {
    let mut versions = suite.backends.versions(device);
    versions.sort();
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(File::open(own_binary()?)?)?;
    let facts = (device.accelerator(), device.backend(), device.name(), versions);
    Ok(hasher.update(&serde_json::to_vec(&facts)?).finalize().to_string())
}
