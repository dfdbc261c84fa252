//! Fingerprints keep apart the three places that a changed result can come from: the code with
//! its parameters, the checks, and the machine.

mod shared;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
pub(crate) use proof_runner_build::Inputs;
use serde::{Deserialize, Serialize};

use super::Environment;
use super::digests::Digests;
use crate::project::registry::{Check, Over, Params};
use crate::project::sources;

/// Raised whenever the same inputs would be digested differently, which makes every record stale.
pub(crate) const SCHEME: u32 = 1;

/// A word of a command that ends in one of these is code, and not a file that the command writes.
const SCRIPT_EXTENSIONS: &[&str] =
    &["bash", "ipynb", "jl", "js", "lua", "m", "mjs", "pl", "py", "r", "rb", "sh", "ts"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub scheme: u32,
    pub code: String,
    pub params: String,
    pub contract: String,
    pub environment: String,
    #[serde(with = "shared")]
    pub inputs: Arc<Inputs>,
}

/// What produces a proof's numbers.
#[derive(Debug, PartialEq)]
pub(crate) struct Code {
    pub digest: String,
    pub inputs: Arc<Inputs>,
}

/// The code that a proof's records must have to be current.
pub(crate) struct CurrentCode {
    pub on_any_backend: Arc<Code>,
    /// For each backend that has a record.
    pub by_backend: BTreeMap<String, Arc<Code>>,
}

impl Code {
    pub(crate) fn new(inputs: Inputs) -> Self {
        Self { digest: digest(&inputs), inputs: Arc::new(inputs) }
    }

    pub(crate) fn of_command(
        root: &Path,
        command: &[String],
        sources: &[String],
        skipped: &[PathBuf],
        digests: &Digests,
    ) -> Result<Self> {
        let mut inputs = Inputs::new();
        for file in sources::files(root, sources, skipped)? {
            let name = file.to_string_lossy().into_owned();
            let digest = digests.of(&root.join(&file));
            let digest = digest.with_context(|| format!("cannot read the source {name}"))?;
            inputs.insert(name, digest);
        }
        if let Some(namesake) = inputs.insert("command".to_owned(), digest(&command)) {
            inputs.insert("./command".to_owned(), namesake);
        }
        Ok(Self::new(inputs))
    }

    /// A script that `command` names and that is not among the inputs.
    pub(crate) fn unseen_script<'c>(&self, root: &Path, command: &'c [String]) -> Option<&'c str> {
        command.iter().map(String::as_str).find(|word| {
            let parts = Path::new(word).components();
            let path = PathBuf::from_iter(parts.filter(|part| *part != Component::CurDir));
            let extension = path.extension().unwrap_or_default();
            SCRIPT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
                && path.is_relative()
                && root.join(&path).is_file()
                && !self.inputs.contains_key(&*path.to_string_lossy())
        })
    }
}

impl Fingerprint {
    pub(crate) fn new(
        code: &Code,
        params: &Params,
        checks: &[Check],
        environment: &Environment,
    ) -> Self {
        Self {
            scheme: SCHEME,
            code: code.digest.clone(),
            params: of_params(params),
            contract: of_checks(checks),
            environment: digest(&environment.facts()),
            inputs: Arc::clone(&code.inputs),
        }
    }

    /// The names of the inputs that differ from those of `code`. Empty only if the code is the same.
    pub(crate) fn changed_code(&self, code: &Code) -> Vec<String> {
        if self.scheme != SCHEME {
            return vec!["scheme".to_owned()];
        }
        if self.code == code.digest {
            return Vec::new();
        }
        let changed = differing(&self.inputs, &code.inputs);
        if changed.is_empty() { vec!["code".to_owned()] } else { changed }
    }
}

pub(crate) fn of_params(params: &Params) -> String {
    digest(params)
}

/// The names and the order of checks decide no verdict, so they are left out.
pub(crate) fn of_checks(checks: &[Check]) -> String {
    let each = checks.iter().map(|check| match check.over {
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

/// The digest of a value's compact JSON.
fn digest(value: &impl Serialize) -> String {
    let json =
        serde_json::to_vec(value).expect("strings, numbers and maps keyed by strings are JSON");
    blake3::hash(&json).to_string()
}
