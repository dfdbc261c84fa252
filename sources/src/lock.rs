//! The dependency graph of a `Cargo.lock`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use globset::Glob;
use serde::{Deserialize, Serialize};

use crate::backends::Users;
use crate::error::{At, Error, Result};
use crate::manifest::Manifest;
use crate::workspace::{self, CargoToml};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Lock {
    package: Vec<Locked>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Locked {
    name: String,
    version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// A path dependency, whose code can change under the same version.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    local: bool,
    /// Each is `name`, or `name version` when the name alone is ambiguous.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Lock {
    /// The lock of the workspace that holds `package`.
    pub fn find(package: &Path) -> Result<PathBuf> {
        package
            .ancestors()
            .map(|folder| folder.join("Cargo.lock"))
            .find(|path| path.is_file())
            .ok_or_else(|| Error::new(package, "no Cargo.lock; run `cargo generate-lockfile`"))
    }

    /// Reads the lock that governs `package`.
    pub fn read(package: &Path) -> Result<Self> {
        let path = Self::find(package)?;
        let mut lock: Self = toml::from_str(&fs::read_to_string(&path).at(&path)?).at(&path)?;
        // A workspace's lock lists what its members' tests need, and an archive's does not.
        let members = workspace::packages_around(package);
        for local in lock.package.iter_mut().filter(|locked| locked.source.is_none()) {
            if let Some(folder) = members.get(&local.name) {
                let cargo = CargoToml::read(folder)?;
                let for_tests = cargo.test_dependencies();
                local.dependencies.retain(|entry| {
                    !entry.split(' ').next().is_some_and(|name| for_tests.contains(name))
                });
            }
        }
        // A registry's address says nothing about the code; a git revision does.
        for package in &mut lock.package {
            package.local = package.source.is_none();
            package.source.take_if(|source| !source.starts_with("git+"));
        }
        lock.package.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(lock)
    }

    /// The name, version and users of each crate that `manifest` computes with.
    pub fn versions(&self, manifest: &Manifest) -> Result<Vec<(String, String, Users)>> {
        let linked = self.linked_into(&manifest.package);
        let place = format!("{}/build.rs", manifest.package);
        let mut versions = Vec::new();
        for (pattern, method, users) in manifest.settings.crate_patterns() {
            let glob = Glob::new(pattern).at(&place)?.compile_matcher();
            let before = versions.len();
            let matches = linked.iter().filter(|package| glob.is_match(&package.name));
            versions.extend(
                matches
                    .map(|package| (package.name.clone(), package.exact_version(), users.clone())),
            );
            if versions.len() == before {
                let problem = format!(
                    "`{method}` names `{pattern}`, which matches none of this package's dependencies in Cargo.lock; correct or remove it"
                );
                return Err(Error::new(place, problem));
            }
        }
        Ok(versions)
    }

    /// The path dependencies of `root`, direct and indirect.
    pub fn local_crates(&self, root: &str) -> Vec<&str> {
        let linked = self.linked_into(root).into_iter();
        let local = linked.filter(|package| package.local);
        local.map(|package| package.name.as_str()).collect()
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
    fn exact_version(&self) -> String {
        match self.source.as_ref().and_then(|source| source.rsplit_once('#')) {
            Some((_, revision)) => format!("{}#{revision}", self.version),
            None => self.version.clone(),
        }
    }
}
