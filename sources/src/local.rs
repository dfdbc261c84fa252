//! The crates that Cargo takes from a folder, whose code can change under the same version.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::cargo_toml::{self, CargoToml};
use crate::error::{At, Result};
use crate::package::digest_data;
use crate::{toml_file, workspace};

/// Folder → the name of its crate.
pub(crate) type Folders = BTreeMap<PathBuf, String>;

/// What a workspace's `Cargo.toml` or a `config.toml` puts in the place of published crates.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Overrides {
    patch: BTreeMap<String, toml::Table>,
    replace: toml::Table,
    paths: Vec<String>,
}

/// The package and its path dependencies, direct and indirect.
pub(crate) fn by_path(package: &Path) -> Folders {
    with_path_dependencies(vec![package.to_owned()])
}

/// The crates that `[patch]` and `[replace]` take from a folder, and their path dependencies.
pub(crate) fn patched(package: &Path) -> Result<Folders> {
    let mut folders = Vec::new();
    for (file, base) in override_files(package) {
        let Overrides { patch, replace, .. } = toml_file::read(&file)?;
        let entries = patch.values().chain([&replace]).flat_map(toml::Table::values);
        folders.extend(entries.filter_map(cargo_toml::path_of).map(|path| base.join(path)));
    }
    Ok(with_path_dependencies(folders))
}

/// The configuration files with `paths`, an override that leaves no trace in `Cargo.lock`.
pub(crate) fn untraced_overrides(package: &Path) -> impl Iterator<Item = PathBuf> {
    override_files(package)
        .into_iter()
        .map(|(file, _)| file)
        .filter(|file| toml_file::read(file).is_ok_and(|found: Overrides| !found.paths.is_empty()))
}

/// Each file that may hold [`Overrides`], with the folder that its paths start from.
pub(crate) fn override_files(package: &Path) -> Vec<(PathBuf, PathBuf)> {
    let root = workspace::root_of(package);
    let homes = package.ancestors().map(|folder| folder.join(".cargo"));
    let homes = homes.chain(env::var_os("CARGO_HOME").map(PathBuf::from));
    let configs = homes.flat_map(|home| {
        let base = home.parent().unwrap_or(&home);
        ["config", "config.toml"].map(|name| (home.join(name), base.to_owned()))
    });
    configs.chain([(root.join("Cargo.toml"), root)]).filter(|(file, _)| file.is_file()).collect()
}

/// Digests all of a crate's folder, since nothing says which files its build reads.
pub(crate) fn digest(folder: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    // What cannot be listed, such as a broken link, cannot be compiled either.
    for path in walk.into_iter().filter_entry(is_own).flatten().map(DirEntry::into_path) {
        if path.is_file() {
            let name = path.strip_prefix(folder).at(&path)?.as_os_str();
            hasher.update(blake3::hash(name.as_encoded_bytes()).as_bytes());
            hasher.update(digest_data(&fs::read(&path).at(&path)?).as_bytes());
        }
    }
    Ok(hasher.finalize().to_string())
}

/// What to watch for a change of [`digest`]: the folder, unless builds write to it.
pub(crate) fn watched(folder: PathBuf) -> Vec<PathBuf> {
    if !folder.join("target").exists() {
        return vec![folder];
    }
    let walk = WalkDir::new(folder).min_depth(1).max_depth(1).into_iter();
    walk.flatten().filter(is_own).map(DirEntry::into_path).collect()
}

fn is_own(entry: &DirEntry) -> bool {
    let is_output = ["Cargo.lock", "results"].iter().any(|name| entry.file_name() == *name);
    let is_other_package = entry.path().join("Cargo.toml").exists();
    entry.depth() == 0
        || workspace::may_hold_sources(entry)
            && !is_other_package
            && !(is_output && entry.depth() == 1)
}

/// A folder that cannot be read is left out: Cargo says why, if it needs that crate.
fn with_path_dependencies(mut pending: Vec<PathBuf>) -> Folders {
    let mut folders = Folders::new();
    while let Some(folder) = pending.pop() {
        if let Ok(folder) = folder.canonicalize()
            && !folders.contains_key(&folder)
            && let Ok(cargo) = CargoToml::read(&folder)
        {
            let dependencies = cargo.dependencies().unwrap_or_default();
            pending.extend(dependencies.into_iter().filter_map(|dependency| dependency.folder));
            folders.insert(folder, cargo.package.name);
        }
    }
    folders
}
