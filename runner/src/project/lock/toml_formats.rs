//! `uv.lock`, `poetry.lock` and `pylock.toml`, which are alike enough to be read as one format.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use toml::{Table, Value};

use super::address::Address;
use super::pin::Pin;
use super::{FORMATS, Lock, marker, read_text, unknown_format};
use crate::project::text;

/// The keys that are read before the rest, whose layout they decide.
#[derive(Deserialize)]
struct Head {
    #[serde(alias = "lock-version")]
    version: Option<Value>,
    /// Poetry keeps its version here.
    #[serde(default)]
    metadata: Table,
}

#[derive(Deserialize)]
struct Document {
    #[serde(alias = "packages")]
    package: Option<Vec<Package>>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: Option<String>,
    #[serde(default, alias = "vcs", alias = "archive")]
    source: Table,
    #[serde(default, alias = "files")]
    wheels: Vec<Table>,
    sdist: Option<Table>,
    #[serde(alias = "markers", alias = "resolution-markers")]
    marker: Option<Markers>,
    #[serde(default)]
    groups: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Markers {
    One(String),
    Any(Vec<String>),
    /// Poetry leaves out a group in which the package has no marker.
    ByGroup(BTreeMap<String, String>),
}

pub(super) fn read(path: &Path, lock: &mut Lock) -> Result<()> {
    let (text, shown) = (read_text(path)?, text::path(path));
    let at_line = |error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("{shown}:{}: {}; {FORMATS}", before.matches('\n').count() + 1, error.message())
    };
    let table = toml::de::DeTable::parse(&text).map_err(at_line)?;
    let head = Head::deserialize(toml::de::Deserializer::from(table.clone())).map_err(at_line)?;
    let versions = [(head.version.as_ref(), 1), (head.metadata.get("lock-version"), 2)];
    for (version, newest) in versions {
        let Some(version) = version else { continue };
        let version = version.as_str().map_or_else(|| version.to_string(), str::to_owned);
        let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        ensure!(major.is_some_and(|major| major <= newest), unknown_format(path, version));
    }
    let Document { package } =
        Document::deserialize(toml::de::Deserializer::from(table)).map_err(at_line)?;
    ensure!(package.is_some() || head.version.is_some(), "{shown} locks nothing; {FORMATS}");
    for package in package.unwrap_or_default() {
        let pin = package.pin().with_context(|| format!("{shown}: `{}`", package.name))?;
        lock.add(&package.name, pin);
    }
    Ok(())
}

impl Package {
    fn pin(&self) -> Result<Pin> {
        let get = |key| text_of(&self.source, key);
        // Poetry gives an index an address too, and a mirror serves the same files.
        let address = get("url").filter(|_| get("type") != Some("legacy"));
        let commit = get("resolved_reference").or(get("commit-id"));
        let origin = get("git").or(commit).or(address);
        let mut pin = Pin::new(self.version.clone(), origin.map(str::to_owned));

        let commit = commit.or(get("git").and_then(|git| Some(git.rsplit_once('#')?.1)));
        pin.commit = commit.map(str::to_lowercase);
        let archive = address.or(get("path")).filter(|_| commit.is_none());
        let has_no_index = archive.is_some() || get("registry").is_some_and(is_local);
        let files = self.wheels.iter().chain(&self.sdist).filter(|file| {
            has_no_index || text_of(file, "url").or(text_of(file, "path")).is_some_and(is_local)
        });
        pin.hashes = files.chain([&self.source]).flat_map(hashes).collect();

        let markers = match &self.marker {
            Some(Markers::One(marker)) => vec![marker],
            Some(Markers::Any(markers)) => markers.iter().collect(),
            Some(Markers::ByGroup(marked)) if marked.len() >= self.groups.len() => {
                marked.values().collect()
            }
            Some(Markers::ByGroup(_)) | None => Vec::new(),
        };
        let markers = markers.into_iter().map(|text| marker::parse(text));
        pin.marker = marker::any_of(markers.collect::<Result<Vec<_>>>()?);
        Ok(match archive {
            Some(archive) => pin.at(&self.name, Address(archive)),
            None => pin,
        })
    }
}

fn is_local(address: &str) -> bool {
    address.starts_with("file:") || !address.contains("://")
}

/// uv and Poetry write `hash = "sha256:…"`, and PEP 751 has `hashes = { sha256 = "…" }`.
fn hashes(file: &Table) -> impl Iterator<Item = String> {
    let table = file.get("hashes").and_then(Value::as_table).into_iter().flatten();
    let listed = table.filter_map(|(name, digits)| Some(format!("{name}:{}", digits.as_str()?)));
    listed.chain(text_of(file, "hash").map(str::to_owned))
}

fn text_of<'a>(table: &'a Table, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}
