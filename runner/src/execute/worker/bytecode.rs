//! Python reuses a module's bytecode while the source keeps its size and the second of its last
//! write. After a quick edit it would run the old code, and the record would name the new.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::record::digests;

/// Bytecode that was written this soon after an edit may have been compiled from before it.
const COMPILING: Duration = Duration::from_secs(2);

/// A module of the project, and one of its cached files.
struct Cached<'n> {
    name: &'n String,
    source: Metadata,
    path: PathBuf,
    bytecode: Metadata,
}

/// Removes the bytecode that may not be of these files as they are. Python writes it anew.
pub(super) fn discard<'n>(root: &Path, names: impl Iterator<Item = &'n String>) {
    for Cached { source, path, bytecode, .. } in cached(root, names) {
        if bytecode.modified().is_ok_and(|time| time < digests::changed_at(&source) + COMPILING) {
            // What cannot be removed is found by `outdated`.
            let _ = fs::remove_file(path);
        }
    }
}

/// The files whose bytecode is older than they are, though Python takes it for theirs.
pub(super) fn outdated<'n>(root: &Path, names: impl Iterator<Item = &'n String>) -> Vec<String> {
    let misleads = |Cached { source, path, bytecode, .. }: &Cached| {
        let written = |file: &Metadata| (file.mtime(), file.mtime_nsec());
        // PEP 552: a magic number, flags, and the source's time and size.
        let mut header = [0; 16];
        written(bytecode) < written(source)
            && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
            && header[8..12] == (source.mtime() as u32).to_le_bytes()
            && header[12..] == (source.len() as u32).to_le_bytes()
    };
    cached(root, names).into_iter().filter(misleads).map(|cached| cached.name.clone()).collect()
}

fn cached<'n>(root: &Path, names: impl Iterator<Item = &'n String>) -> Vec<Cached<'n>> {
    let mut modules = BTreeMap::<PathBuf, BTreeMap<&OsStr, &String>>::new();
    for name in names.filter(|name| name.ends_with(".py")) {
        if let (Some(folder), Some(stem)) = (Path::new(name).parent(), Path::new(name).file_stem())
        {
            modules.entry(root.join(folder)).or_default().insert(stem, name);
        }
    }
    let mut found = Vec::new();
    for (folder, modules) in modules {
        let entries = cache_folders(root, &folder).flat_map(fs::read_dir).flatten().flatten();
        found.extend(entries.filter_map(|entry| {
            let path = entry.path();
            let name = *modules.get(path.file_prefix()?)?;
            let (source, bytecode) = (root.join(name).metadata().ok()?, entry.metadata().ok()?);
            (path.extension()? == "pyc").then_some(Cached { name, source, path, bytecode })
        }));
    }
    found
}

fn cache_folders(root: &Path, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let prefix = std::env::var_os("PYTHONPYCACHEPREFIX").filter(|prefix| !prefix.is_empty());
    let mirror =
        prefix.map(|prefix| root.join(prefix).join(folder.strip_prefix("/").unwrap_or(folder)));
    mirror.into_iter().chain([folder.join("__pycache__")])
}
