//! The workspace that a folder belongs to, and the packages in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::error::Result;
use crate::toml_file;

/// How far below a workspace's root its packages are looked for, as in `crates/family/name`.
const PACKAGE_DEPTH: usize = 3;

/// The folder of each package, by its name.
pub(crate) type Packages = BTreeMap<String, PathBuf>;

/// The `[workspace]` table.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Workspace {
    pub dependencies: toml::Table,
    members: Vec<PathBuf>,
    exclude: Vec<PathBuf>,
}

impl Workspace {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Root {
            workspace: Option<Workspace>,
        }
        Ok(toml_file::read::<Root>(&folder.join("Cargo.toml"))?.workspace)
    }

    fn excludes(&self, root: &Path, package: &Path) -> bool {
        let holds = |folder: &PathBuf| package.starts_with(root.join(folder));
        self.exclude.iter().any(holds) && !self.members.iter().any(holds)
    }
}

/// What a `[package]` table says about its place in a workspace.
#[derive(Deserialize)]
struct Member {
    name: String,
    workspace: Option<PathBuf>,
}

impl Member {
    fn read(folder: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        struct Root {
            package: Member,
        }
        Some(toml_file::read::<Root>(&folder.join("Cargo.toml")).ok()?.package)
    }
}

/// The root of the workspace around `folder`, by Cargo's rules. Only its `Cargo.lock` is obeyed.
pub(crate) fn root_of(folder: &Path) -> PathBuf {
    let Some(package) = folder.ancestors().find(|folder| folder.join("Cargo.toml").is_file())
    else {
        return folder.to_owned();
    };
    let named = Member::read(package).and_then(|member| member.workspace);
    if let Some(root) = named.and_then(|root| package.join(root).canonicalize().ok()) {
        return root;
    }
    // An archive that Cargo unpacked belongs to no workspace that happens to lie above.
    let is_within_reach =
        |folder: &&Path| !folder.ends_with("target/package") && !folder.ends_with("registry/src");
    let is_root = |root: &&Path| matches!(Workspace::read(root), Ok(Some(workspace)) if !workspace.excludes(root, package));
    package.ancestors().take_while(is_within_reach).find(is_root).unwrap_or(package).to_owned()
}

/// The folder of each package in the workspace around `project`; the shallowest of a name wins.
pub(crate) fn packages_around(project: &Path) -> Packages {
    let is_searched = |entry: &DirEntry| {
        entry.depth() == 0 || entry.file_type().is_dir() && may_hold_sources(entry)
    };
    let walk = WalkDir::new(root_of(project)).max_depth(PACKAGE_DEPTH).into_iter();
    let mut folders: Vec<_> = walk.filter_entry(is_searched).flatten().collect();
    folders
        .sort_by_cached_key(|folder| std::cmp::Reverse((folder.depth(), folder.path().to_owned())));
    folders
        .into_iter()
        .filter_map(|folder| Some((Member::read(folder.path())?.name, folder.into_path())))
        .collect()
}

/// Cargo tags its target folder, which holds packaged copies of the sources.
pub(crate) fn may_hold_sources(entry: &DirEntry) -> bool {
    let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    !hidden && !entry.path().join("CACHEDIR.TAG").exists()
}
