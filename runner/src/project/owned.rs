//! Makes and removes the runner's own files in folders where other people may keep theirs.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Makes a folder that git ignores. A `.gitignore` that is there already stays as it is.
pub(crate) fn ignored_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    match File::create_new(folder.join(".gitignore")) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        file => file?.write_all(b"*\n"),
    }
}

/// Removes `files`, and then those of their folders, up to `folder` itself, that this leaves empty.
pub(crate) fn remove(folder: &Path, files: &[PathBuf]) -> io::Result<()> {
    for file in files {
        match fs::remove_file(file) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut parents = file.ancestors().skip(1).take_while(|it| it.starts_with(folder));
        // The system refuses to remove a folder that holds anything.
        let _ = parents.try_for_each(fs::remove_dir);
    }
    Ok(())
}
