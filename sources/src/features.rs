//! The features that a `Cargo.toml` declares for each crate. Those that a command line turns on are
//! left to [`crate::compilation`].

use std::collections::{BTreeMap, BTreeSet};

use crate::cargo_toml::CargoToml;
use crate::error::Result;

/// By crate, the package itself included.
pub(crate) type Declared = BTreeMap<String, BTreeSet<Feature>>;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct Feature {
    pub name: String,
    pub platform: Option<String>,
    /// The declaring package's own feature that asks for it, unless that is on by default.
    pub asked_by: Option<String>,
}

pub(crate) fn declared(cargo: &CargoToml) -> Result<Declared> {
    let defaults = defaults(cargo);
    let mut declared = Declared::new();
    for dependency in cargo.dependencies()? {
        let feature = |name: &str, asked_by: Option<&String>| Feature {
            name: name.to_owned(),
            platform: dependency.platform.clone(),
            asked_by: asked_by.filter(|own| !defaults.contains(own.as_str())).cloned(),
        };
        let features = declared.entry(dependency.name.clone()).or_default();
        features.extend(dependency.features.iter().map(|name| feature(name, None)));
        for (own, enables) in &cargo.features {
            let passed_on = enables.iter().filter_map(|entry| entry.split_once('/'));
            let here = passed_on.filter(|(key, _)| key.trim_end_matches('?') == dependency.key);
            features.extend(here.map(|(_, name)| feature(name, Some(own))));
        }
    }
    let own = defaults.into_iter().filter(|name| !name.contains(['/', ':']));
    let own = own.map(|name| Feature { name: name.to_owned(), platform: None, asked_by: None });
    declared.entry(cargo.package.name.clone()).or_default().extend(own);
    Ok(declared)
}

/// `default`, and all that it turns on.
fn defaults(cargo: &CargoToml) -> BTreeSet<&str> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec!["default"]);
    while let Some(feature) = pending.pop() {
        if reached.insert(feature) {
            pending.extend(cargo.features.get(feature).into_iter().flatten().map(String::as_str));
        }
    }
    reached
}
