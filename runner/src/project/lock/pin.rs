//! One entry of a lock, and what it admits.

use std::collections::{BTreeMap, BTreeSet};

use pep440_rs::{Version, VersionSpecifier};
use pep508_rs::MarkerTree;
use serde::Serialize;

use super::address::Address;
use super::{Installed, Locked};

/// How many digits of a commit or a hash a message shows.
const SHOWN_DIGITS: usize = 12;

#[derive(Clone, Debug, Default)]
pub(super) struct Pin {
    pub written: Written,
    /// The written version, or the one in an archive's file name.
    pub version: Option<String>,
    pub commit: Option<String>,
    /// Each is `ALGORITHM:DIGITS`. What comes from an index has none, since an index never
    /// replaces a file, and a release that gains a wheel is still the same release.
    pub hashes: BTreeSet<String>,
    /// Where it applies.
    pub marker: MarkerTree,
    /// The environments of a pixi.lock that have it.
    pub environments: BTreeSet<String>,
    pub is_conda: bool,
    /// Its line has no name but the one in its address. Records of schema 1 hold no such pin.
    pub is_named_by_address: bool,
}

/// Records hold the digest of this as JSON, so its keys and their order may not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Written {
    pub version: Option<String>,
    /// A commit, an address or a conda build, which can change while the version stays.
    pub origin: Option<String>,
}

impl Pin {
    pub(super) fn new(version: Option<String>, origin: Option<String>) -> Self {
        Self { version: version.clone(), written: Written { version, origin }, ..Self::default() }
    }

    /// Adds what the address of the distribution `name` says of it.
    pub(super) fn at(mut self, name: &str, address: Address) -> Self {
        self.version = self.version.or_else(|| address.version_of(name));
        self.commit = self.commit.or_else(|| address.commit());
        self.hashes.extend(address.hash());
        self
    }

    pub(super) fn check(&self, installed: &Installed) -> Locked {
        // A version may be made from the state of the clone, so a commit is the surer of the two.
        if let Some(locked) = &self.commit {
            return match &installed.commit {
                Some(commit) if commit.to_lowercase().starts_with(locked) => Locked::Agrees,
                _ => Locked::Differs(format!("commit {locked:.SHOWN_DIGITS$}")),
            };
        }
        let by_version = self.check_version(&installed.version);
        let comparable = Vec::from_iter(self.hashes.iter().filter_map(|hash| {
            let (algorithm, locked) = hash.split_once(':')?;
            Some((algorithm, locked, installed.archive_hashes.get(algorithm)?))
        }));
        if comparable.iter().any(|(_, locked, found)| locked.eq_ignore_ascii_case(found)) {
            return Locked::Agrees;
        }
        match (by_version, comparable.first()) {
            (Locked::Agrees | Locked::Absent, Some((algorithm, locked, _))) => {
                Locked::Differs(format!("the archive with {algorithm} {locked:.SHOWN_DIGITS$}"))
            }
            (by_version, _) => by_version,
        }
    }

    /// As pip has it: `2.9` is `2.9.0`, and admits the build `2.9.0+cpu`.
    pub(super) fn check_version(&self, installed: &str) -> Locked {
        let Some(locked) = &self.version else { return Locked::Absent };
        let agrees = match (locked.parse::<Version>(), installed.parse::<Version>()) {
            (Ok(locked), Ok(installed)) if self.is_conda => {
                // To conda `1.26` is any `1.26.*`, and a package that was built without its
                // metadata calls itself `0.0.0`.
                let is_open = installed.release().starts_with(locked.release())
                    || installed == Version::new([0]);
                // conda-forge puts the number of its build into the metadata, as `2.5.1.post303`.
                let installed = installed.with_post(locked.post());
                let agrees = VersionSpecifier::equals_version(locked).contains(&installed);
                if is_open && !agrees {
                    return Locked::Absent;
                }
                agrees
            }
            (Ok(locked), Ok(installed)) => {
                VersionSpecifier::equals_version(locked).contains(&installed)
            }
            _ => locked.eq_ignore_ascii_case(installed),
        };
        if agrees { Locked::Agrees } else { Locked::Differs(locked.clone()) }
    }
}

/// A pin as a record holds it.
#[derive(Serialize)]
pub(super) struct Entry<'a> {
    #[serde(flatten)]
    written: &'a Written,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    hashes: &'a BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    marker: Option<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    environments: BTreeSet<&'a str>,
}

/// Where a pin applies is held only if there is another pin to choose. Two versions that swap
/// platforms are then a change, and a tool that rewords the marker of a lone pin makes none.
pub(super) fn entries(pins: &[Pin]) -> Vec<Entry<'_>> {
    let mut merged = BTreeMap::new();
    for pin in pins {
        let (marker, environments) = merged
            .entry((&pin.written, &pin.hashes))
            .or_insert((MarkerTree::FALSE, BTreeSet::new()));
        marker.or(pin.marker.clone());
        environments.extend(pin.environments.iter().map(String::as_str));
    }
    let is_choice = merged.len() > 1;
    let entries = merged.into_iter().map(|((written, hashes), (marker, environments))| Entry {
        written,
        hashes,
        marker: is_choice.then(|| marker.try_to_string()).flatten(),
        environments: if is_choice { environments } else { BTreeSet::new() },
    });
    entries.collect()
}
