//! `pixi.lock`, which locks packages from conda's channels and from PyPI for several platforms.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::address::Address;
use super::pin::Pin;
use super::{Lock, conda, marker, read_yaml, unknown_format};
use crate::project::text;

const VERSIONS: RangeInclusive<u32> = 4..=7;

#[derive(Deserialize)]
struct Document {
    version: u32,
    #[serde(default)]
    platforms: Vec<Platform>,
    #[serde(default)]
    environments: BTreeMap<String, Environment>,
    #[serde(default)]
    packages: Vec<Package>,
}

/// From version 7, a platform may have a name of the user's choosing.
#[derive(Deserialize)]
struct Platform {
    name: String,
    subdir: Option<String>,
}

#[derive(Deserialize)]
struct Environment {
    /// By platform.
    #[serde(default)]
    packages: BTreeMap<String, Vec<Package>>,
}

/// An environment lists a package by its address alone.
#[derive(Deserialize)]
struct Package {
    conda: Option<String>,
    pypi: Option<String>,
    /// Before version 6, `kind` and this stand for the two above.
    #[serde(alias = "path")]
    url: Option<String>,
    kind: Option<String>,
    name: Option<String>,
    version: Option<String>,
    sha256: Option<String>,
    /// The distributions that a conda package installs. An empty list says that there are none.
    purls: Option<Vec<String>>,
}

impl Package {
    fn address(&self) -> Option<&str> {
        self.conda.as_deref().or(self.pypi.as_deref()).or(self.url.as_deref())
    }
}

pub(super) fn read(path: &Path, lock: &mut Lock) -> Result<()> {
    let document: Document = read_yaml(path)?;
    ensure!(VERSIONS.contains(&document.version), unknown_format(path, document.version));
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for (name, environment) in &document.environments {
        for (platform, packages) in &environment.packages {
            let named = document.platforms.iter().find(|it| it.name == *platform);
            let subdir = named.and_then(|it| it.subdir.as_ref()).unwrap_or(platform);
            let marker = marker::of_conda_platform(subdir);
            for address in packages.iter().filter_map(Package::address) {
                uses.entry(address).or_default().push((name, marker.clone()));
            }
        }
    }

    let mut unmapped = Vec::new();
    for package in &document.packages {
        // What is built from the project's own source has no address.
        let Some(address) = package.address() else { continue };
        let is_conda = package.conda.is_some() || package.kind.as_deref() == Some("conda");
        let read = if is_conda { of_conda(package, address) } else { of_pypi(package, address) };
        let (name, mut pin) = read.with_context(|| {
            let file = Address(address).file_name();
            format!("{}: `{file:.60}` has no name or version; run `pixi lock`", text::path(path))
        })?;
        let uses = uses.get(address).map_or(&[][..], Vec::as_slice);
        pin.marker = marker::any_of(uses.iter().map(|(_, marker)| marker.clone()));
        pin.environments = uses.iter().map(|(name, _)| (*name).clone()).collect();
        match &package.purls {
            _ if !is_conda => lock.add(&name, pin),
            Some(purls) => {
                let names = purls.iter().filter_map(|purl| purl.strip_prefix("pkg:pypi/"));
                for name in names.filter_map(|name| name.split(['?', '@']).next()) {
                    lock.add(name, pin.clone());
                }
            }
            None => unmapped.push((name, pin)),
        }
    }
    conda::add_by_name(unmapped, lock);
    Ok(())
}

/// A conda package's file is named `NAME-VERSION-BUILD`.
fn of_conda(package: &Package, address: &str) -> Option<(String, Pin)> {
    let file = Address(address).file_name();
    let stem = file.strip_suffix(".conda").or(file.strip_suffix(".tar.bz2"));
    let mut parts = stem.into_iter().flat_map(|stem| stem.rsplitn(3, '-'));
    let (build, version, name) = (parts.next(), parts.next(), parts.next());
    let version = package.version.as_deref().or(version)?;
    Some((package.name.as_deref().or(name)?.to_owned(), conda::pin(version, build)))
}

fn of_pypi(package: &Package, address: &str) -> Option<(String, Pin)> {
    let name = package.name.clone()?;
    let is_from_index = address.starts_with("http");
    let origin = (!is_from_index).then(|| address.to_owned());
    let mut pin = Pin::new(package.version.clone(), origin);
    if !is_from_index {
        // The hash beside a folder is of its pyproject.toml, and says nothing of its code.
        let hash = package.sha256.iter().filter(|_| Address(address).is_archive());
        pin.hashes.extend(hash.map(|digits| format!("sha256:{digits}")));
        pin = pin.at(&name, Address(address));
    }
    Some((name, pin))
}
