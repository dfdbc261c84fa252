//! `sources.json`: what one package's build says about its own sources.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::backends::{Claim, Users};
use crate::cargo_toml::CargoToml;
use crate::compilation::Compilation;
use crate::error::Result;
use crate::features::{self, Declared};
use crate::isolation;
use crate::lock::Lock;
use crate::package::Package;

/// What the build script asked for, kept so that a checkout can be digested again the same way.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub suite: bool,
    pub computes_with: Vec<String>,
    pub claims: Vec<Claim>,
    pub only: Vec<String>,
    pub reads: Vec<String>,
}

impl Settings {
    /// Each pattern for crates, with the method that named it and the backends that it is for.
    pub fn crate_patterns(&self) -> impl Iterator<Item = (&String, &str, Users)> {
        let common =
            self.computes_with.iter().map(|pattern| (pattern, "computes_with", Users::All));
        common.chain(self.claims.iter().flat_map(|claim| {
            claim.crates.iter().map(|pattern| (pattern, "for_backends", claim.users()))
        }))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub package: String,
    pub settings: Settings,
    /// By path within the package.
    pub files: BTreeMap<String, Input>,
    pub features: Declared,
    /// Known only to a build script.
    pub compilation: Compilation,
    /// Only a suite has one: the lock that governs a library is that of the final binary.
    pub lock: Option<Lock>,
    /// Lets a checkout with the very same bytes go unparsed. It is in no fingerprint.
    pub raw_digest: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Input {
    pub digest: String,
    pub scope: Scope,
    pub users: Users,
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
        settings.claims.iter().try_for_each(|claim| claim.check(package))?;
        let cargo = CargoToml::read(&package.root)?;
        let mut manifest = Self {
            features: features::declared(&cargo)?,
            compilation: Compilation::default(),
            package: cargo.package.name,
            settings: settings.clone(),
            files: BTreeMap::new(),
            lock: None,
            raw_digest: package.raw_digest(),
        };
        for file in &package.files {
            if let Some(digest) = package.digest(file)? {
                let scope = package.scope(file);
                let input =
                    Input { digest, scope, users: Users::of_file(&file.path, &settings.claims) };
                manifest.files.insert(file.path.clone(), input);
            }
        }
        if settings.suite {
            isolation::check(package)?;
            let lock = Lock::read(&package.root)?;
            lock.computed_with(&manifest)?;
            manifest.lock = Some(lock);
        }
        Ok(manifest)
    }
}
