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
use super::input::{self, Input};
use crate::project::registry::{Check, Over, Params};
use crate::project::sources;

/// Raised whenever the same inputs would be digested differently, which makes every record stale.
pub(crate) const SCHEME: u32 = 1;

/// The input that says that a command is held to a lock.
const HAS_LOCK: &str = "registry: lock";
/// The input that says which fixtures a command is given.
const NEEDS: &str = "registry: needs";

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
    /// Those of `inputs` that the run reported. See [`Input`] for their names.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub observed: BTreeSet<String>,
    /// The inputs that only earlier runs of the cell had, as they were at this one.
    #[serde(default, skip_serializing_if = "Inputs::is_empty")]
    pub inherited: Inputs,
    /// What the proof's runs have put into folders that they list, or where they found nothing.
    /// It is no change to such a listing or absence.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub created: BTreeSet<String>,
}

/// What one run reported, beyond its [`Code`].
#[derive(Default)]
pub(crate) struct Observed {
    pub inputs: Inputs,
    pub created: BTreeSet<String>,
}

/// The observed inputs as they are now.
#[derive(Default)]
pub(crate) struct Today {
    /// `None` is for one that a `!pattern` now excludes.
    pub digests: BTreeMap<String, Option<String>>,
    /// What any record of the proof has as `created`.
    pub created: BTreeSet<String>,
    /// The files of virtual environments that an older record lists, from when patterns took them
    /// in. They are held to their digests, as observed ones are.
    pub installed: BTreeSet<String>,
}

impl Today {
    pub(crate) fn holds(&self, name: &str, then: &str) -> bool {
        let is_own = || Input::named(name).file().is_some_and(|path| self.created.contains(path));
        self.digests.get(name).is_some_and(|now| now.as_deref().is_none_or(|now| now == then))
            || is_own() && then == input::absent()
    }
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
    pub observed: Today,
}

impl Code {
    pub(crate) fn new(inputs: Inputs) -> Self {
        Self { digest: digest(&inputs), inputs: Arc::new(inputs) }
    }

    pub(crate) fn of_command(
        root: &Path,
        command: &[String],
        sources: &[String],
        has_lock: bool,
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
        if has_lock {
            // A run that was held to no lock says nothing about the locked versions.
            inputs.insert(HAS_LOCK.to_owned(), digest(&true));
        }
        Ok(Self::new(inputs))
    }

    /// A fixture that is needed only by way of another has the same inputs, but is not given.
    pub(crate) fn needing(self, fixtures: &[String]) -> Self {
        if fixtures.is_empty() {
            return self;
        }
        let mut inputs = Arc::unwrap_or_clone(self.inputs);
        inputs.insert(NEEDS.to_owned(), digest(&BTreeSet::from_iter(fixtures)));
        Self::new(inputs)
    }

    /// Adds the files of a fixture, and its other inputs under names of its own.
    pub(crate) fn with_fixture(self, name: &str, fixture: &Self) -> Self {
        let mut inputs = Arc::unwrap_or_clone(self.inputs);
        inputs.extend(fixture.inputs.iter().map(|(input, digest)| match input.as_str() {
            "command" | HAS_LOCK | NEEDS => {
                (Input::OfFixture { fixture: name, input }.to_string(), digest.clone())
            }
            _ => (input.clone(), digest.clone()),
        }));
        Self::new(inputs)
    }

    /// A script that `command` names and that is not among the inputs.
    pub(crate) fn unseen_script<'c>(&self, root: &Path, command: &'c [String]) -> Option<&'c str> {
        let mut unseen = scripts(root, command).filter(|(_, name)| !self.inputs.contains_key(name));
        unseen.next().map(|(word, _)| word)
    }
}

/// The words of a command that name a script, each with its path from `root`.
pub(crate) fn scripts<'c>(
    root: &Path,
    command: &'c [String],
) -> impl Iterator<Item = (&'c str, String)> {
    command.iter().filter_map(move |word| {
        let parts = Path::new(word).components();
        let path = PathBuf::from_iter(parts.filter(|part| *part != Component::CurDir));
        let extension = path.extension().unwrap_or_default();
        let is_script = SCRIPT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
            && path.is_relative()
            && root.join(&path).is_file();
        is_script.then(|| (word.as_str(), path.to_string_lossy().into_owned()))
    })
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
            environment: of_environment(environment),
            inputs: Arc::clone(&code.inputs),
            observed: BTreeSet::new(),
            inherited: Inputs::new(),
            created: BTreeSet::new(),
        }
    }

    pub(crate) fn observe(&mut self, Observed { inputs, created }: Observed) {
        self.created.extend(created);
        if !inputs.is_empty() {
            self.observed.extend(inputs.keys().cloned());
            // A listed source keeps the digest that it had before the run.
            let all = inputs.into_iter().chain((*self.inputs).clone());
            Code { digest: self.code, inputs: self.inputs } = Code::new(all.collect());
        }
    }

    /// Adds the observed inputs of a fixture that the run used, but for those `left_out`.
    pub(crate) fn join(&mut self, fixture: &str, other: &Self, left_out: &[String]) {
        let name = |input: &String| match Input::named(input) {
            Input::OfFixture { .. } => input.clone(),
            _ => Input::OfFixture { fixture, input }.to_string(),
        };
        let observed = other.inputs.iter().filter(|(input, _)| other.observed.contains(*input));
        let observed = observed.filter(|(input, _)| !left_out.contains(input));
        let inputs = observed.map(|(input, digest)| (name(input), digest.clone())).collect();
        self.observe(Observed { inputs, created: other.created.clone() });
    }

    /// Whether an input says only which files there were: a listing, or an absence.
    pub(crate) fn only_looked_for(&self, name: &str) -> bool {
        matches!(Input::named(name).itself(), Input::Listing(_))
            || self.inputs.get(name) == Some(&input::absent())
    }

    /// Whether both may be of one version of the code. Runs can observe different inputs of it.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let only_one_saw = |name: &String| match (self.inputs.get(name), other.inputs.get(name)) {
            (Some(_), None) => self.observed.contains(name),
            (None, Some(_)) => other.observed.contains(name),
            _ => false,
        };
        let observes = !(self.observed.is_empty() && other.observed.is_empty());
        self.code == other.code
            || observes && differing(&self.inputs, &other.inputs).iter().all(only_one_saw)
    }

    /// The names of the inputs that differ from today's. Empty only if the code is the same.
    pub(crate) fn changed_code(&self, code: &Code, today: &Today) -> Vec<String> {
        if self.scheme != SCHEME {
            return vec!["scheme".to_owned()];
        }
        if !self.observed.is_empty() || self.inputs.keys().any(|it| today.installed.contains(it)) {
            let holds = |name: &String| {
                (self.observed.contains(name) || today.installed.contains(name))
                    && !code.inputs.contains_key(name)
                    && self.inputs.get(name).is_some_and(|then| today.holds(name, then))
            };
            let mut changed = differing(&self.inputs, &code.inputs);
            changed.retain(|name| !holds(name));
            return changed;
        }
        if self.code == code.digest {
            return Vec::new();
        }
        let changed = differing(&self.inputs, &code.inputs);
        if changed.is_empty() { vec!["code".to_owned()] } else { changed }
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

/// The digest of a value's compact JSON.
pub(super) fn digest(value: &impl Serialize) -> String {
    let json =
        serde_json::to_vec(value).expect("strings, numbers and maps keyed by strings are JSON");
    blake3::hash(&json).to_string()
}
