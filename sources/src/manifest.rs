//! `sources.json`: what one package's build says about its own sources.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::backends::Users;
use crate::cargo_toml::CargoToml;
use crate::compilation::Compilation;
use crate::error::Result;
use crate::features::{self, Declared};
use crate::isolation;
use crate::lock::Lock;
use crate::package::Package;
use crate::scope::Scope;
use crate::settings::Settings;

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

impl Manifest {
    pub fn of(package: &Package, settings: &Settings) -> Result<Self> {
        let files = Vec::from_iter(package.files.iter().map(|file| file.path.as_str()));
        let proofs = Vec::from_iter(package.proofs().map(|(file, _)| file.path.as_str()));
        settings.claims.iter().try_for_each(|claim| claim.check(&files, &proofs))?;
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
            lock.computed_with(&manifest.package, settings)?;
            manifest.lock = Some(lock);
        }
        Ok(manifest)
    }
}
