//! A Python lock file: which versions of which distributions a project is to run on.

mod address;
mod conda;
mod marker;
mod pin;
mod pixi;
mod requirements;
#[cfg(test)]
mod tests;
mod toml_formats;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use self::pin::{Pin, Written};
use super::{limits, text};

const FORMATS: &str = "`lock` takes a uv.lock, poetry.lock, pylock.toml or pixi.lock, or a pinned \
    requirements.txt or environment.yml";

#[derive(Debug, Default)]
pub(crate) struct Lock {
    /// By [`normalised`] name. A distribution may have one for each platform or version of Python.
    pins: BTreeMap<String, Vec<Pin>>,
    /// The lock itself, and those that it includes.
    pub files: Vec<PathBuf>,
}

/// What the metadata of an installed distribution says of it.
#[derive(Debug, Default)]
pub(crate) struct Installed {
    pub version: String,
    /// `None` if it did not come from a repository.
    pub commit: Option<String>,
    /// The digests of the archive that it came from, by algorithm, as in `direct_url.json`.
    pub archive_hashes: BTreeMap<String, String>,
    /// The major and minor version of the Python that it is installed for.
    pub python: Option<(u8, u8)>,
}

/// How an installed distribution stands to the lock.
#[derive(Debug, PartialEq)]
pub(crate) enum Locked {
    Agrees,
    /// Holds what the lock has instead, such as `2.3.1` or `commit 1a2b3c4d5e6f`.
    Differs(String),
    /// The lock does not fix it on this platform. It lacks the name, or has only a branch, a folder
    /// or part of a version.
    Absent,
}

impl Lock {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut lock = Self { files: vec![path.to_owned()], ..Self::default() };
        match name.rsplit_once('.') {
            Some(("pixi", "lock")) => pixi::read(path, &mut lock),
            Some((_, "yml" | "yaml")) => conda::read(path, &mut lock),
            Some((stem, "lock")) if stem.starts_with("requirements") => {
                requirements::read(path, &mut lock)
            }
            Some((_, "toml" | "lock")) => toml_formats::read(path, &mut lock),
            _ => requirements::read(path, &mut lock),
        }?;
        Ok(lock)
    }

    /// Whether the lock has an entry of this name, for any platform.
    pub(crate) fn names(&self, name: &str) -> bool {
        self.pins.contains_key(name)
    }

    /// Holds a distribution to the pins that apply on this machine.
    pub(crate) fn check(&self, name: &str, installed: &Installed) -> Locked {
        self.judge(name, installed.python, |pin| pin.check(installed))
    }

    /// As [`Self::check`], for a command that reported a version and nothing of where it came from.
    pub(crate) fn check_version(&self, name: &str, version: &str) -> Locked {
        self.judge(name, None, |pin| pin.check_version(version))
    }

    fn judge(&self, name: &str, python: Option<(u8, u8)>, of: impl Fn(&Pin) -> Locked) -> Locked {
        let pins = self.pins.get(name).into_iter().flatten();
        let (mut instead, mut is_open) = (BTreeSet::new(), false);
        for pin in pins.filter(|pin| marker::may_hold(&pin.marker, python)) {
            match of(pin) {
                Locked::Agrees => return Locked::Agrees,
                Locked::Differs(locked) => drop(instead.insert(locked)),
                Locked::Absent => is_open = true,
            }
        }
        match is_open || instead.is_empty() {
            true => Locked::Absent,
            false => Locked::Differs(Vec::from_iter(instead).join(" or ")),
        }
    }

    /// What a record holds of one distribution. It is the same on every machine.
    pub(crate) fn digest_input(&self, name: &str) -> impl Serialize {
        self.pins.get(name).map(|pins| pin::entries(pins))
    }

    /// What a record holds of a run that may have used any distribution.
    pub(crate) fn digest_whole(&self) -> impl Serialize {
        BTreeMap::from_iter(self.pins.iter().map(|(name, pins)| (name, pin::entries(pins))))
    }

    /// What a record of schema 1 holds of one distribution.
    pub(crate) fn schema_1_input(&self, name: &str) -> impl Serialize {
        self.pins.get(name).and_then(|pins| schema_1(pins))
    }

    /// What a record of schema 1 holds of the whole lock.
    pub(crate) fn schema_1_whole(&self) -> impl Serialize {
        let pins = self.pins.iter().filter_map(|(name, pins)| Some((name, schema_1(pins)?)));
        BTreeMap::from_iter(pins)
    }

    fn add(&mut self, name: &str, pin: Pin) {
        self.pins.entry(normalised(name)).or_default().push(pin);
    }
}

fn schema_1(pins: &[Pin]) -> Option<BTreeSet<&Written>> {
    let known = pins.iter().filter(|pin| !pin.is_named_by_address).map(|pin| &pin.written);
    Some(BTreeSet::from_iter(known)).filter(|known| !known.is_empty())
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

fn read_yaml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    yaml_serde::from_str(&read_text(path)?)
        .map_err(|error| anyhow::anyhow!("{}: {error}; {FORMATS}", text::path(path)))
}

/// A format whose version is unknown may keep its pins anywhere, so none of it is read.
fn unknown_format(path: &Path, version: impl std::fmt::Display) -> anyhow::Error {
    anyhow::anyhow!(
        "{} is in version {version} of its format, which this version of proof-runner cannot \
         read; export the lock as a pinned requirements.txt, or upgrade",
        text::path(path)
    )
}
