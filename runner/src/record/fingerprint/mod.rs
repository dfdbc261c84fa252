//! Fingerprints keep apart the three places that a changed result can come from: the code with
//! its parameters, the checks, and the machine.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use proof_runner_build::Inputs;
use serde::{Deserialize, Deserializer, Serialize};

use super::Environment;
use super::keys::unique_keys;
pub(super) use crate::inputs::digest;
use crate::inputs::{Manifest, Version};
use crate::project::registry::{Check, Over, Params};

/// Raised whenever the same inputs would be digested differently, which makes every record stale.
pub(crate) const SCHEME: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub scheme: u32,
    pub code: String,
    pub params: String,
    pub contract: String,
    pub environment: String,
    /// Names the file of the manifest. Schema 1 has none.
    #[serde(rename = "manifest", default, skip_serializing_if = "Option::is_none")]
    pub(super) manifest_digest: Option<String>,
    /// The results folder reads it from its file, or from what schema 1 has in `named`.
    #[serde(skip)]
    pub manifest: Arc<Manifest>,
    #[serde(flatten)]
    pub(super) named: NamedInputs,
}

/// The inputs by name, as schema 1 stores them and as `--json` shows them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct NamedInputs {
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "some_inputs")]
    pub inputs: Option<Inputs>,
    /// Those of `inputs` that the registry did not name.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub observed: BTreeSet<String>,
    #[serde(skip_serializing_if = "Inputs::is_empty")]
    pub inherited: Inputs,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub created: BTreeSet<String>,
}

fn some_inputs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Inputs>, D::Error> {
    unique_keys(deserializer).map(Some)
}

impl Fingerprint {
    pub(crate) fn new(
        manifest: Manifest,
        params: &Params,
        checks: &[Check],
        environment: &Environment,
    ) -> Self {
        Self {
            scheme: SCHEME,
            code: manifest.code(),
            params: of_params(params),
            contract: of_checks(checks),
            environment: of_environment(environment),
            manifest_digest: Some(manifest.id().to_owned()),
            manifest: Arc::new(manifest),
            named: NamedInputs::default(),
        }
    }

    pub(crate) fn set_manifest(&mut self, manifest: Manifest) {
        (self.code, self.manifest_digest) = (manifest.code(), Some(manifest.id().to_owned()));
        self.manifest = Arc::new(manifest);
    }

    /// The digest of each input by its name. `code` is the digest of these.
    pub(crate) fn inputs(&self) -> Inputs {
        self.named.inputs.clone().unwrap_or_else(|| self.manifest.digests())
    }

    /// With its inputs written out, for a reader who has no manifest to look into.
    pub(crate) fn spelled_out(mut self) -> Self {
        if self.named.inputs.is_none() {
            let observed = self.manifest.named().filter(|(_, entry)| !entry.is_declared);
            self.named.observed = observed.map(|(name, _)| name).collect();
            self.named.inputs = Some(self.inputs());
        }
        self
    }

    /// Whether both may be of one version of the code. Runs can observe different inputs of it.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let mut version = Version::default();
        self.code == other.code || version.admit(&self.manifest) && version.admit(&other.manifest)
    }
}

pub(crate) fn of_environment(environment: &Environment) -> String {
    digest(&environment.facts())
}

pub(crate) fn of_params(params: &Params) -> String {
    digest(params)
}

/// The names and the order of checks decide no verdict, so they are left out.
pub(crate) fn of_checks(checks: &[Check]) -> String {
    let each = checks.iter().map(|check| match check.over {
        over if check.needs_column() => {
            let Check { measurement, bound, query, confidence, .. } = check;
            // Clusters only widen an interval, which decides a verdict only under `confidence`.
            let interval = confidence.map(|level| (level, &query.cluster));
            digest(&(measurement, bound, over, &query.filter, &query.by, interval))
        }
        Over::Seed => digest(&(&check.measurement, check.bound)),
        over => digest(&(&check.measurement, check.bound, over)),
    });
    digest(&each.collect::<BTreeSet<_>>())
}

/// The keys that only one map has, or whose values differ.
pub(crate) fn differing<V: PartialEq>(
    old: &BTreeMap<String, V>,
    new: &BTreeMap<String, V>,
) -> Vec<String> {
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    names.into_iter().filter(|name| old.get(*name) != new.get(*name)).cloned().collect()
}
