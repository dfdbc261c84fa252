//! The dependency graph of a `Cargo.lock`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use globset::Glob;
use serde::{Deserialize, Serialize};

use crate::backends::Users;
use crate::cargo_toml::CargoToml;
use crate::error::{At, Error, Result};
use crate::local::{self, Folders};
use crate::settings::Settings;
use crate::toml_file;
use crate::workspace::{self, Packages};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Lock {
    package: Vec<Locked>,
    /// Lets a workspace with the very same bytes go unparsed. It is in no fingerprint.
    #[serde(default)]
    raw_digest: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Locked {
    pub name: String,
    version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local: Option<Local>,
    /// Each is `name`, or `name version` when the name alone is ambiguous.
    #[serde(default)]
    dependencies: Vec<String>,
}

/// Why a crate comes from a folder, where its code can change under the same version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Local {
    /// A path dependency: to name it in `computes_with` says that only its version matters.
    Path,
    /// It stands in for a published crate, so its version says nothing. This is its digest.
    Patch(String),
    /// A patch that no file declares, as one given with `--config`.
    Unknown,
}

impl Lock {
    /// The lock of the workspace that holds `package`.
    pub fn find(package: &Path) -> Result<PathBuf> {
        let path = workspace::root_of(package).join("Cargo.lock");
        let missing = || Error::new(package, "no Cargo.lock; run `cargo generate-lockfile`");
        path.is_file().then_some(path).ok_or_else(missing)
    }

    /// Reads the lock that governs `package`.
    pub fn read(package: &Path) -> Result<Self> {
        let path = Self::find(package)?;
        let members = workspace::packages_around(package);
        let raw_digest = Self::raw_digest(package, &members)?;
        let mut lock = Self { raw_digest, ..toml_file::read(&path)? };
        // A workspace's lock lists what its members' tests need, and an archive's does not.
        for local in lock.package.iter_mut().filter(|locked| locked.source.is_none()) {
            if let Some(folder) = members.get(&local.name) {
                let cargo = CargoToml::read(folder)?;
                let for_tests = cargo.test_dependencies();
                local.dependencies.retain(|entry| {
                    !entry.split(' ').next().is_some_and(|name| for_tests.contains(name))
                });
            }
        }
        let (by_path, patched) = (local::by_path(package), local::patched(package)?);
        for locked in &mut lock.package {
            if locked.source.is_none() {
                locked.local = Some(Local::of(&locked.name, &by_path, &patched)?);
            }
            // A registry's address says nothing about the code; a git revision does.
            locked.source.take_if(|source| !source.starts_with("git+"));
        }
        lock.package.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(lock)
    }

    /// Whether [`Self::read`] would give the same versions and dependencies again. `false` may
    /// also mean that only reading can tell.
    pub fn is_unchanged(&self, package: &Path, members: &Packages) -> Result<bool> {
        Ok(self.raw_digest.is_some() && self.raw_digest == Self::raw_digest(package, members)?)
    }

    /// The digest of the lock and of each member's `Cargo.toml`, unless a patch adds other files.
    fn raw_digest(package: &Path, members: &Packages) -> Result<Option<String>> {
        if !local::patched(package)?.is_empty() {
            return Ok(None);
        }
        let mut hasher = blake3::Hasher::new();
        let manifests = members.values().map(|folder| folder.join("Cargo.toml"));
        for file in manifests.chain([Self::find(package)?]) {
            hasher.update(blake3::hash(&fs::read(&file).at(&file)?).as_bytes());
        }
        Ok(Some(hasher.finalize().to_string()))
    }

    /// Each crate that `root` computes with, and the backends that use it.
    pub fn computed_with(&self, root: &str, settings: &Settings) -> Result<Vec<(&Locked, Users)>> {
        let linked = self.linked_into(root);
        let place = format!("{root}/build.rs");
        let mut crates = Vec::new();
        for (pattern, method, users) in settings.crate_patterns() {
            let glob = Glob::new(pattern).at(&place)?.compile_matcher();
            let before = crates.len();
            let matches = linked.iter().filter(|package| glob.is_match(&package.name));
            crates.extend(matches.map(|package| (*package, users.clone())));
            if crates.len() == before {
                let problem = format!(
                    "`{method}` names `{pattern}`, which matches none of this package's dependencies in Cargo.lock; correct or remove it"
                );
                return Err(Error::new(place, problem));
            }
        }
        Ok(crates)
    }

    /// The crates that `root` takes from folders, directly or not.
    pub fn local_crates(&self, root: &str) -> Vec<(&str, &Local)> {
        let linked = self.linked_into(root).into_iter();
        linked
            .filter_map(|package| Some((package.name.as_str(), package.local.as_ref()?)))
            .collect()
    }

    /// The direct and indirect dependencies of `root`.
    fn linked_into(&self, root: &str) -> Vec<&Locked> {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<usize> = self.matching(root).collect();
        while let Some(index) = pending.pop() {
            let dependencies =
                self.package[index].dependencies.iter().flat_map(|entry| self.matching(entry));
            pending.extend(dependencies.filter(|&next| reached.insert(next)));
        }
        reached.iter().map(|&index| &self.package[index]).collect()
    }

    fn matching(&self, entry: &str) -> impl Iterator<Item = usize> {
        let mut words = entry.split(' ');
        let (name, version) = (words.next().unwrap_or_default(), words.next());
        let first = self.package.partition_point(|package| *package.name < *name);
        (first..self.package.len())
            .take_while(move |&index| self.package[index].name == name)
            .filter(move |&index| version.is_none_or(|v| self.package[index].version == v))
    }
}

impl Locked {
    /// With the git revision, or the digest of a patch.
    pub fn exact_version(&self, digests_itself: bool) -> String {
        match (self.source.as_ref().and_then(|source| source.rsplit_once('#')), &self.local) {
            (Some((_, revision)), _) => format!("{}#{revision}", self.version),
            (_, Some(Local::Patch(digest))) if !digests_itself => {
                format!("{}#patch-{digest:.16}", self.version)
            }
            _ => self.version.clone(),
        }
    }
}

impl Local {
    fn of(name: &str, by_path: &Folders, patched: &Folders) -> Result<Self> {
        let folders = patched.iter().filter(|(_, other)| *other == name);
        let digests = folders.map(|(folder, _)| local::digest(folder));
        let digests = digests.collect::<Result<BTreeSet<_>>>()?;
        Ok(match digests.is_empty() {
            false => Self::Patch(blake3::hash(String::from_iter(digests).as_bytes()).to_string()),
            true if by_path.values().any(|other| other == name) => Self::Path,
            true => Self::Unknown,
        })
    }
}
