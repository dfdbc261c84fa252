//! `sources.json`: what one package's build says about its own sources.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::isolation;
use crate::lock::Lock;
use crate::package::Package;

/// What the build script asked for, kept so that a checkout can be digested again the same way.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub suite: bool,
    pub computes_with: Vec<String>,
    pub only: Vec<String>,
    pub reads: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub package: String,
    pub settings: Settings,
    /// Dependencies of tests and build scripts only. A workspace's lock lists them and an
    /// archive's does not, so they must not count.
    pub tools: BTreeSet<String>,
    /// By path within the package.
    pub files: BTreeMap<String, Input>,
    /// Only a suite has one: the lock that governs a library is that of the final binary.
    pub lock: Option<Lock>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Input {
    pub digest: String,
    pub scope: Scope,
}

/// The proofs that a file is an input of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    All,
    Family(String),
    Proof(String),
}

impl Scope {
    pub fn covers(&self, module: &str) -> bool {
        match self {
            Self::All => true,
            Self::Family(family) => module.split("::").next() == Some(family),
            Self::Proof(proof) => proof == module,
        }
    }
}

impl Manifest {
    pub fn of(package: &Package, settings: &Settings) -> Result<Self> {
        let cargo = CargoToml::read(&package.root)?;
        let mut manifest = Self {
            package: cargo.package.name.clone(),
            settings: settings.clone(),
            tools: cargo.tools(),
            files: BTreeMap::new(),
            lock: None,
        };
        for file in &package.files {
            if let Some(digest) = package.digest(file)? {
                let scope = package.scope(file);
                let input = Input { digest, scope };
                manifest.files.insert(file.path.clone(), input);
            }
        }
        if settings.suite {
            isolation::check(package)?;
            let lock = Lock::read(&Lock::find(&package.root)?)?;
            lock.versions(&manifest, &[&manifest])?;
            manifest.lock = Some(lock);
        }
        Ok(manifest)
    }
}

/// The parts of `Cargo.toml` that `cargo package` keeps as they are.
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
    dependencies: BTreeMap<String, toml::Value>,
    dev_dependencies: BTreeMap<String, IgnoredAny>,
    build_dependencies: BTreeMap<String, IgnoredAny>,
}

impl CargoToml {
    pub fn read(package: &Path) -> Result<Self> {
        let path = package.join("Cargo.toml");
        toml::from_str(&fs::read_to_string(&path).at(&path)?).at(&path)
    }

    fn tools(&self) -> BTreeSet<String> {
        let tables = || self.target.values().chain([&self.everywhere]);
        let linked: BTreeSet<&str> = tables()
            .flat_map(|table| &table.dependencies)
            .map(|(name, entry)| {
                entry
                    .get("package")
                    .and_then(toml::Value::as_str)
                    .unwrap_or(name)
            })
            .collect();
        tables()
            .flat_map(|table| {
                table
                    .dev_dependencies
                    .keys()
                    .chain(table.build_dependencies.keys())
            })
            .filter(|name| !linked.contains(name.as_str()))
            .cloned()
            .collect()
    }
}
