//! The packages of a checkout, and their `Cargo.toml` files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use crate::error::{At, Result};
use crate::lock::Lock;

/// How far below a workspace's root its packages are looked for, as in `crates/family/name`.
const PACKAGE_DEPTH: usize = 3;

/// The folder of each package in the workspace around `project`; the shallowest of a name wins.
pub(crate) fn packages_around(project: &Path) -> BTreeMap<String, PathBuf> {
    let lock = Lock::find(project).ok();
    let workspace = lock.as_deref().and_then(Path::parent).unwrap_or(project);
    let may_hold_sources = |entry: &walkdir::DirEntry| {
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        // Cargo tags its target folder, which holds packaged copies of the sources.
        entry.depth() == 0
            || entry.file_type().is_dir() && !hidden && !entry.path().join("CACHEDIR.TAG").exists()
    };
    let walk = WalkDir::new(workspace).max_depth(PACKAGE_DEPTH).into_iter();
    let mut folders: Vec<_> = walk.filter_entry(may_hold_sources).flatten().collect();
    folders.sort_by_key(|folder| std::cmp::Reverse((folder.depth(), folder.path().to_owned())));
    folders
        .into_iter()
        .filter_map(|folder| {
            Some((CargoToml::read(folder.path()).ok()?.package.name, folder.into_path()))
        })
        .collect()
}

#[derive(Deserialize)]
pub(crate) struct CargoToml {
    pub package: Named,
    #[serde(flatten)]
    everywhere: Dependencies,
    #[serde(default)]
    target: BTreeMap<String, Dependencies>,
}

#[derive(Deserialize)]
pub(crate) struct Named {
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Dependencies {
    dependencies: toml::Table,
    build_dependencies: toml::Table,
    dev_dependencies: toml::Table,
}

impl CargoToml {
    pub fn read(package: &Path) -> Result<Self> {
        let path = package.join("Cargo.toml");
        toml::from_str(&fs::read_to_string(&path).at(&path)?).at(&path)
    }

    /// The crates that only this package's tests depend on.
    pub fn test_dependencies(&self) -> BTreeSet<&str> {
        let crates = |kind: fn(&Dependencies) -> &toml::Table| {
            let entries = self.target.values().chain([&self.everywhere]).flat_map(kind);
            entries.map(|(name, entry)| {
                entry.get("package").and_then(toml::Value::as_str).unwrap_or(name)
            })
        };
        let built: BTreeSet<&str> =
            crates(|all| &all.dependencies).chain(crates(|all| &all.build_dependencies)).collect();
        crates(|all| &all.dev_dependencies).filter(|name| !built.contains(name)).collect()
    }
}
