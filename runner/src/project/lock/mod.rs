//! A Python lock file: which versions of which distributions a project is to run on.

mod requirements;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pep440_rs::{Version, VersionSpecifier};
use serde::{Deserialize, Serialize};

use super::{limits, text};

const FORMATS: &str = "`lock` takes a uv.lock, poetry.lock, pylock.toml or pinned requirements.txt";

#[derive(Debug, Default)]
pub(crate) struct Lock {
    /// By [`normalised`] name. A distribution may have one for each platform or version of Python.
    pub pins: BTreeMap<String, BTreeSet<Pin>>,
    /// The lock itself, and those that it includes.
    pub files: Vec<PathBuf>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Pin {
    version: Option<String>,
    /// A commit or an address, which can change while the version stays.
    origin: Option<String>,
}

/// What the three TOML formats have in common.
#[derive(Deserialize)]
struct Document {
    #[serde(alias = "packages")]
    package: Option<Vec<Package>>,
    #[serde(alias = "lock-version")]
    version: Option<toml::Value>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: Option<String>,
    #[serde(default, alias = "vcs", alias = "archive")]
    source: toml::Table,
}

impl Lock {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_toml =
            name.ends_with(".toml") || name.ends_with(".lock") && !name.starts_with("requirements");
        if is_toml { Self::of_toml(path) } else { requirements::read(path) }
    }

    fn of_toml(path: &Path) -> Result<Self> {
        let (text, shown) = (read_text(path)?, text::path(path));
        let Document { package, version } = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            anyhow::anyhow!("{shown}:{line}: {}; {FORMATS}", error.message())
        })?;
        ensure!(package.is_some() || version.is_some(), "{shown} locks nothing; {FORMATS}");
        let mut lock = Self { files: vec![path.to_owned()], ..Self::default() };
        for Package { name, version, source } in package.unwrap_or_default() {
            let get = |key| source.get(key).and_then(toml::Value::as_str);
            // poetry gives an index an address too, and a mirror serves the same files.
            let address = get("url").filter(|_| get("type") != Some("legacy"));
            let origin = get("git").or(get("resolved_reference")).or(get("commit-id")).or(address);
            lock.add(&name, version, origin.map(str::to_owned));
        }
        Ok(lock)
    }

    fn add(&mut self, name: &str, version: Option<String>, origin: Option<String>) {
        self.pins.entry(normalised(name)).or_default().insert(Pin { version, origin });
    }
}

impl Pin {
    /// As pip has it: `2.9` is `2.9.0`, and admits the build `2.9.0+cpu`.
    pub(crate) fn admits(&self, installed: &str) -> bool {
        self.version.as_ref().is_none_or(|locked| match (locked.parse(), installed.parse()) {
            (Ok::<Version, _>(locked), Ok(installed)) => {
                VersionSpecifier::equals_version(locked).contains(&installed)
            }
            _ => locked == installed,
        })
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.version.as_deref().unwrap_or("any version"))
    }
}

/// The one spelling of a distribution's name, by PEP 503.
pub(crate) fn normalised(name: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").to_lowercase()
}

fn read_text(path: &Path) -> Result<String> {
    limits::read_text(path, limits::LOCK_BYTES)
        .with_context(|| format!("cannot read the lock {}", text::path(path)))
}
