//! The files that a run leaves for people to look at. They are kept in the results folder, apart
//! from the records, and no verdict depends on them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::fingerprint::digest;
use super::store::Store;
use super::strays::ARTIFACTS_FOLDER;
use super::{Environment, Record};
use crate::project::cell::Mode;
use crate::project::{limits, text};

/// A name with one of these makes GitHub refuse the whole upload, records and all.
const UNPORTABLE: &str = "\"*:<>?\\|";

/// The folder of a record's artifacts. Only what is known to be harmless in a path goes into it.
pub(crate) fn folder(store: &Store, record: &Record) -> PathBuf {
    // Stored records lead to their folders by this, so it can never change.
    let Record { started_at, variant, steps_override, environment, .. } = record;
    let Environment { accelerator, backend, .. } = environment;
    let run =
        digest(&(started_at.timestamp_micros(), variant, steps_override, accelerator, backend));
    let name = format!("{}-seed{}-{run:.8}", started_at.format("%Y-%m-%dT%H%M%SZ"), record.seed);
    // There git ignores them, as it does the smoke records.
    let smoke = if record.mode == Mode::Smoke { "smoke" } else { "" };
    store.root().join(ARTIFACTS_FOLDER).join(smoke).join(&*record.proof).join(name)
}

/// Copies the files in `staged`, and lists them in the record. Returns what was left out, and why.
pub(crate) fn keep(store: &Store, record: &mut Record, staged: &Path) -> Vec<String> {
    let (folder, mut left_out) = (folder(store, record), Vec::new());
    let walk = WalkDir::new(staged).follow_root_links(false).min_depth(1).sort_by_file_name();
    let is_visible =
        |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in walk.into_iter().filter_entry(is_visible).flatten() {
        let below = entry.path().strip_prefix(staged).unwrap_or(entry.path()).to_string_lossy();
        let name = below.replace(|c: char| c.is_control() || UNPORTABLE.contains(c), "_");
        let room = limits::ARTIFACT_BYTES - record.artifacts.values().sum::<u64>();
        let kept = match entry.metadata() {
            Ok(file) if file.is_dir() => continue,
            Ok(file) if !file.is_file() => Err("it is no regular file".to_owned()),
            Ok(file) if file.len() > room || record.artifacts.len() == limits::ARTIFACTS => {
                let (files, mib) = (limits::ARTIFACTS, limits::ARTIFACT_BYTES >> 20);
                Err(format!("past the limit of {files} files and {mib} MiB"))
            }
            _ if name.len() > limits::ARTIFACT_NAME_BYTES => Err("its name is too long".to_owned()),
            _ if !is_plain(store, &folder) => {
                Err(format!("{} is behind a link", text::path(&folder)))
            }
            _ => copy(entry.path(), &folder.join(&name), room).map_err(|error| error.to_string()),
        };
        match kept {
            Ok(bytes) => drop(record.artifacts.insert(name, bytes)),
            Err(why) => left_out.push(format!("{below:.80} ({why})")),
        }
    }
    left_out
}

/// Each artifact of a record, with its file if that is there. A results folder may come from
/// anyone, so no name and no link may lead out of it.
pub(crate) fn files<'r>(store: &Store, record: &'r Record) -> Vec<(&'r str, Option<PathBuf>)> {
    let is_small = |file: fs::Metadata| file.is_file() && file.len() <= 2 * limits::ARTIFACT_BYTES;
    let find = |name: &'r String| {
        let path = folder(store, record).join(name);
        let is_below = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        let is_there = is_below && is_plain(store, &path) && path.metadata().is_ok_and(is_small);
        (name.as_str(), is_there.then_some(path))
    };
    record.artifacts.keys().take(limits::ARTIFACTS).map(find).collect()
}

/// The folder of a record's artifacts, if there is one that may be removed.
pub(crate) fn removable(store: &Store, record: &Record) -> Option<PathBuf> {
    Some(folder(store, record)).filter(|folder| folder.is_dir() && is_plain(store, folder))
}

/// Whether there is no link on the way from the results folder to `path`.
fn is_plain(store: &Store, path: &Path) -> bool {
    !path.ancestors().take_while(|part| *part != store.root()).any(Path::is_symlink)
}

/// The copy gets the mode of any new file, and so is not executable.
fn copy(from: &Path, to: &Path, limit: u64) -> io::Result<u64> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    let (from, mut copy) = (File::open(from)?, File::create_new(to)?);
    io::copy(&mut from.take(limit), &mut copy).inspect_err(|_| drop(fs::remove_file(to)))
}
