//! Caches that are known to outlive their code are kept apart from a run.
//!
//! Python trusts bytecode while its source keeps its size and the second of its last write, so
//! after a quick edit the old code would run under the digest of the new. A watched command is told
//! that the project's modules have no bytecode. An unwatched one keeps all its bytecode in a folder
//! of the runner's, where only that of installed packages outlasts a run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::{DirEntry, WalkDir};

use super::digests::cache_folder;

const BYTECODE_VARIABLE: &str = "PYTHONPYCACHEPREFIX";

/// Gives a command empty caches of its own, within `scratch`.
pub(crate) fn keep_apart(command: &mut Command, scratch: &Path) {
    // Numba looks only at the file of a cached function, and `datasets` only at its name.
    command.env("NUMBA_CACHE_DIR", scratch.join("numba"));
    command.env("HF_DATASETS_CACHE", scratch.join("datasets"));
    command.env_remove(BYTECODE_VARIABLE);
}

/// For a command that is not watched.
pub(crate) fn keep_bytecode_apart(command: &mut Command, scratch: &Path) {
    let folder = bytecode_folder().unwrap_or_else(|| scratch.join("bytecode"));
    let is_of_source = |entry: &DirEntry| !is_library(entry.path());
    for entry in WalkDir::new(&folder).into_iter().filter_entry(is_of_source).flatten() {
        if is_bytecode(entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
    command.env(BYTECODE_VARIABLE, folder).env_remove("PYTHONDONTWRITEBYTECODE");
}

fn bytecode_folder() -> Option<PathBuf> {
    Some(cache_folder()?.join("bytecode"))
}

/// Whether a folder is one like `lib/python3.12`, which holds the standard library and packages.
pub(super) fn is_library(folder: &Path) -> bool {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    name(folder).starts_with("python3")
        && folder.parent().is_some_and(|it| name(it).starts_with("lib"))
}

/// A name such as `model.cpython-312.pyc`. A plain `model.pyc` is a module in its own right.
fn is_bytecode(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "pyc") && path.file_stem() != path.file_prefix()
}

/// The module that a file is the bytecode of, if it is such a file.
pub(super) fn source_of(path: &Path) -> Option<PathBuf> {
    let cache = path.parent().filter(|_| is_bytecode(path))?;
    let folder = match cache.ends_with("__pycache__") {
        true => cache.parent()?.to_owned(),
        false => Path::new("/").join(cache.strip_prefix(bytecode_folder()?).ok()?),
    };
    Some(folder.join(path.file_prefix()?).with_extension("py"))
}
