//! The runner's view: the manifests of one binary, joined.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::backends::Users;
use crate::cargo_toml::CargoToml;
use crate::error::{At, Result};
use crate::features::{self, Feature};
use crate::lock::{Local, Lock};
use crate::manifest::{Input, Manifest};
use crate::package::{Package, Raw};
use crate::scope::Scope;
use crate::workspace::packages_around;

/// Name → blake3 hex. A file is named `package/src/file.rs`, a locked dependency `crate:name`, and
/// the features that are declared for a package with sources `features:name`.
pub type Inputs = BTreeMap<String, String>;

/// The sources of a suite and its libraries, as they were when the binary was built.
#[derive(Debug, Clone)]
pub struct Sources {
    manifests: Vec<Manifest>,
    crates: BTreeMap<String, Crate>,
    /// Every backend that the suite has.
    backends: BTreeSet<String>,
}

/// A dependency that proofs compute with.
#[derive(Debug, Clone)]
struct Crate {
    versions: BTreeSet<String>,
    users: Users,
}

impl Crate {
    fn versions(&self) -> String {
        Vec::from_iter(self.versions.iter().map(String::as_str)).join(", ")
    }
}

impl Sources {
    /// Joins the `sources.json` texts of a suite and of its libraries, the runner included, in any
    /// order. Fails if a library's pattern for crates matches nothing in the suite's lock.
    pub fn parse<'a>(
        manifests: impl IntoIterator<Item = &'a str>,
        backends: &[&str],
    ) -> Result<Self> {
        let parse = |text| serde_json::from_str(text).at("sources.json");
        let manifests = manifests.into_iter().map(parse).collect::<Result<_>>()?;
        Self::join(manifests, backends.iter().copied().map(String::from).collect())
    }

    fn join(manifests: Vec<Manifest>, backends: BTreeSet<String>) -> Result<Self> {
        let mut crates = BTreeMap::new();
        for lock in manifests.iter().filter_map(|manifest| manifest.lock.as_ref()) {
            for manifest in &manifests {
                for (locked, users) in lock.computed_with(&manifest.package, &manifest.settings)? {
                    let digests_itself = manifests.iter().any(|other| other.package == locked.name);
                    let new = || Crate { versions: BTreeSet::new(), users: users.clone() };
                    let known = crates.entry(locked.name.clone()).or_insert_with(new);
                    known.versions.insert(locked.exact_version(digests_itself));
                    known.users = known.users.and(&users);
                }
            }
        }
        Ok(Self { manifests, crates, backends })
    }

    /// The inputs of the proof in `module` on one backend, or else on any. `None` if the suite has
    /// no such proof.
    pub fn inputs(&self, module: &str, backend: Option<&str>) -> Option<Inputs> {
        let own = Scope::Proof(module.to_owned());
        let mut files = self.manifests.iter().flat_map(|manifest| manifest.files.values());
        files
            .any(|file| file.scope == own)
            .then(|| self.select(|scope| scope.covers(module), backend))
    }

    /// Crate name → locked versions, for each crate that one backend, or else any, computes with.
    pub fn versions(&self, backend: Option<&str>) -> BTreeMap<String, String> {
        self.crates_of(backend).map(|(name, used)| (name.clone(), used.versions())).collect()
    }

    fn crates_of(&self, backend: Option<&str>) -> impl Iterator<Item = (&String, &Crate)> {
        self.crates.iter().filter(move |(_, used)| used.users.include(backend, &self.backends))
    }

    /// How the binary was compiled: the suite's settings, those in which a library differs, such as
    /// `opt_level.name`, and each package's enabled features as `features.name`.
    pub fn compilation(&self) -> BTreeMap<String, String> {
        let suite = self.manifests.iter().find(|manifest| manifest.settings.suite);
        let common = suite.map(|suite| suite.compilation.settings.clone()).unwrap_or_default();
        let mut facts = common.clone();
        for Manifest { package, compilation, .. } in &self.manifests {
            let own = compilation.settings.iter();
            for (name, value) in own.filter(|(name, value)| common.get(*name) != Some(value)) {
                facts.insert(format!("{name}.{package}"), value.clone());
            }
            if !compilation.features.is_empty() {
                facts.insert(format!("features.{package}"), compilation.features.clone());
            }
        }
        facts.extend(self.lock_was_ignored().then(|| ("lock".to_owned(), "ignored".to_owned())));
        facts
    }

    /// Whether Cargo may have linked other versions than [`Self::versions`].
    pub fn lock_was_ignored(&self) -> bool {
        let mut suites = self.manifests.iter().filter(|manifest| manifest.settings.suite);
        suites.any(|suite| suite.compilation.lock_ignored)
    }

    /// The local crates that the suite links and that no input covers, whose edits would go unseen.
    pub fn unseen_crates(&self) -> Vec<&str> {
        let is_seen = |name: &str, local: &Local| {
            name == env!("CARGO_PKG_NAME")
                || self.crates.contains_key(name) && *local != Local::Unknown
                || self.manifests.iter().any(|other| other.package == name)
        };
        self.manifests
            .iter()
            .filter_map(|suite| Some(suite.lock.as_ref()?.local_crates(&suite.package)))
            .flatten()
            .filter(|(name, local)| !is_seen(name, local))
            .map(|(name, _)| name)
            .collect()
    }

    /// The sources that a build in the checkout around the folder `project` would have now. They
    /// are these same ones when the suite's package is not there.
    pub fn on_disk(&self, project: &Path) -> Result<Self> {
        let packages = packages_around(&std::path::absolute(project).at(project)?);
        let is_here =
            |built: &Manifest| built.settings.suite && packages.contains_key(&built.package);
        if !self.manifests.iter().any(is_here) {
            return Ok(self.clone());
        }
        let again = |built: &Manifest| match packages.get(&built.package) {
            Some(root) if built.raw_digest == Some(Raw::read(root, &built.settings)?.digest()) => {
                let lock = match &built.lock {
                    Some(lock) if !lock.is_unchanged(root, &packages)? => Some(Lock::read(root)?),
                    lock => lock.clone(),
                };
                Ok(Manifest {
                    features: features::declared(&CargoToml::read(root)?)?,
                    lock,
                    ..built.clone()
                })
            }
            Some(root) => Manifest::of(&Package::read(root, &built.settings)?, &built.settings),
            None => Ok(built.clone()),
        };
        Self::join(self.manifests.iter().map(again).collect::<Result<_>>()?, self.backends.clone())
    }

    /// The names of the inputs, of any proof and backend, that differ in `other`.
    pub fn differing(&self, other: &Self) -> Vec<String> {
        let (own, other) = (self.select(|_| true, None), other.select(|_| true, None));
        let names: BTreeSet<&String> = own.keys().chain(other.keys()).collect();
        let changed = names.into_iter().filter(|name| own.get(*name) != other.get(*name));
        changed.cloned().collect()
    }

    fn select(&self, wanted: impl Fn(&Scope) -> bool, backend: Option<&str>) -> Inputs {
        let is_input =
            |file: &Input| wanted(&file.scope) && file.users.include(backend, &self.backends);
        let mut inputs = Inputs::new();
        for manifest in &self.manifests {
            for (path, file) in manifest.files.iter().filter(|(_, file)| is_input(file)) {
                inputs.insert(format!("{}/{path}", manifest.package), file.digest.clone());
            }
        }
        for (name, used) in self.crates_of(backend) {
            inputs
                .insert(format!("crate:{name}"), digest(&(&used.versions, self.features_of(name))));
        }
        for Manifest { package, .. } in &self.manifests {
            // The rest wait for a flag, as a GPU's do, and so are a matter of compilation.
            let mut always = self.features_of(package);
            always.retain(|feature| feature.asked_by.is_none() && feature.name != "default");
            if !always.is_empty() {
                inputs.insert(format!("features:{package}"), digest(&always));
            }
        }
        inputs
    }

    /// Cargo builds a crate with the features that any package declares for it.
    fn features_of(&self, name: &str) -> BTreeSet<&Feature> {
        self.manifests.iter().filter_map(|manifest| manifest.features.get(name)).flatten().collect()
    }
}

fn digest(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(value).expect("sets and structs of strings are JSON");
    blake3::hash(&json).to_string()
}
