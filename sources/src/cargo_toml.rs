//! A `Cargo.toml`, as far as fingerprints need it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::Result;
use crate::toml_file;
use crate::workspace::{self, Workspace};

#[derive(Deserialize)]
pub(crate) struct CargoToml {
    pub package: PackageTable,
    #[serde(default)]
    pub features: BTreeMap<String, Vec<String>>,
    pub lib: Option<Target>,
    #[serde(default)]
    pub bin: Vec<Target>,
    #[serde(flatten)]
    everywhere: Dependencies,
    #[serde(default)]
    target: BTreeMap<String, Dependencies>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Deserialize)]
pub(crate) struct PackageTable {
    pub name: String,
    /// A path, or a boolean.
    build: Option<toml::Value>,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub path: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Dependencies {
    dependencies: toml::Table,
    build_dependencies: toml::Table,
    dev_dependencies: toml::Table,
}

/// An entry of `[dependencies]`, with what it inherits, as `cargo package` would write it.
pub(crate) struct Dependency {
    /// What this package calls it.
    pub key: String,
    pub name: String,
    pub platform: Option<String>,
    /// With `default`, unless that is turned off.
    pub features: BTreeSet<String>,
    pub folder: Option<PathBuf>,
}

impl CargoToml {
    pub fn read(package: &Path) -> Result<Self> {
        Ok(Self { folder: package.to_owned(), ..toml_file::read(&package.join("Cargo.toml"))? })
    }

    /// The build script, relative to the package.
    pub fn build_script(&self) -> Option<String> {
        let named = self.package.build.as_ref().and_then(toml::Value::as_str);
        let path = named.unwrap_or("build.rs").trim_start_matches("./");
        self.folder.join(path).exists().then(|| path.to_owned())
    }

    /// The dependencies that are linked into this package.
    pub fn dependencies(&self) -> Result<Vec<Dependency>> {
        let root = workspace::root_of(&self.folder);
        let shared = Workspace::read(&root)?.unwrap_or_default().dependencies;
        let tables = self.target.iter().map(|(platform, table)| (Some(platform), table));
        let mut dependencies = Vec::new();
        for (platform, table) in tables.chain([(None, &self.everywhere)]) {
            for (key, entry) in &table.dependencies {
                let inherited = entry.get("workspace").and(shared.get(key));
                let (base, from) = inherited.map_or((entry, &self.folder), |base| (base, &root));
                let default = default_features(base).unwrap_or(true)
                    || default_features(entry).unwrap_or(false);
                let lists = [base, entry].map(|entry| entry.get("features")?.as_array());
                let listed = lists.into_iter().flatten().flatten().filter_map(toml::Value::as_str);
                dependencies.push(Dependency {
                    key: key.clone(),
                    name: crate_name(key, base).to_owned(),
                    platform: platform.map(|platform| platform.replace(' ', "")),
                    features: listed.chain(default.then_some("default")).map(Into::into).collect(),
                    folder: path_of(base).map(|path| from.join(path)),
                });
            }
        }
        Ok(dependencies)
    }

    /// The crates that only this package's tests depend on.
    pub fn test_dependencies(&self) -> BTreeSet<&str> {
        let crates = |kind: fn(&Dependencies) -> &toml::Table| {
            let entries = self.target.values().chain([&self.everywhere]).flat_map(kind);
            entries.map(|(key, entry)| crate_name(key, entry))
        };
        let built: BTreeSet<&str> =
            crates(|all| &all.dependencies).chain(crates(|all| &all.build_dependencies)).collect();
        crates(|all| &all.dev_dependencies).filter(|name| !built.contains(name)).collect()
    }
}

pub(crate) fn path_of(entry: &toml::Value) -> Option<&str> {
    entry.get("path")?.as_str()
}

fn crate_name<'a>(key: &'a str, entry: &'a toml::Value) -> &'a str {
    entry.get("package").and_then(toml::Value::as_str).unwrap_or(key)
}

fn default_features(entry: &toml::Value) -> Option<bool> {
    entry.get("default-features").or(entry.get("default_features"))?.as_bool()
}
