//! Writes a file so that no reader ever sees a part of it.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::project::exit::Fault;
use crate::project::text;

pub(super) const DRAFT_PREFIX: &str = ".proof-runner-draft-";
/// A draft lives for a moment. One that is older than this belongs to a runner that died.
pub(super) const DRAFT_LIFE: Duration = Duration::from_secs(3600);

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
pub(super) fn rehearse(folder: &Path) -> Result<()> {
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
pub(super) fn publish(path: &Path, bytes: &[u8], durable: bool) -> Result<()> {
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

pub(super) fn cannot_write(folder: &Path) -> Fault {
    Fault(format!("cannot write to {}", text::path(folder)))
}
