//! A manifest lists the inputs of a run, each with the state in which the run found it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use proof_runner_build::Inputs;
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use super::place::Place;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Input {
    /// A source file or a crate of a compiled proof, as its build digested it.
    Built(String),
    /// The words of `command`.
    Command,
    /// The names in `needs`.
    Needs,
    /// That the run was held to a lock.
    HasLock,
    /// A `!pattern` of `sources`. Without it, the run might have had more inputs.
    ExcludedPath(String),
    /// A `!NAME` of `env`, likewise.
    ExcludedVariable(String),
    /// An entry of `downloads`. Without it, the run might have been an error.
    Downloads(String),

    /// The content of a file.
    File(Place),
    /// Only whether there is something of this name.
    Presence(Place),
    /// A file that the run would have used had it been there, and that it made instead.
    Made(Place),
    /// Where a link points.
    Link(Place),
    /// The names in a folder, or those that pass a filter.
    Listing { folder: Place, only: Option<Filter> },
    /// The revision that a ref of a model resolves to, in the usual hub cache or in another.
    HubModel { cache: Option<Place>, repository: String, reference: String },
    /// What the lock says of one distribution, or else of all.
    Locked(Option<String>),
    /// The same, as schema 1 digested it.
    LockedInSchema1(Option<String>),
    /// The value of an environment variable. It is only suspected unless `env` lists it.
    Variable(String),
    /// The same, for one that a script only mentions. Where it has since been unset it is unchecked,
    /// as the variable of a root is, since the script may well set it itself.
    MentionedVariable(String),

    /// The content of a file that the run may have depended on, such as one that git tracks.
    SuspectedFile(Place),
    /// The installed version of a distribution that no lock fixes.
    Distribution(String),
    /// Whether a module is installed that the run tried to import, and could not.
    Module(String),
    /// Python's minor version.
    Python,
    /// The version of the arithmetic that `same_bits` asked for.
    SameBits,
    /// Whatever a run of schema 1 read unseen. It can never be shown to be unchanged.
    Unrecorded,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Absent,
    Present,
    Digest(String),
    /// A version or a revision.
    Version(String),
    /// The run changed it, and so is no pass. No later state makes its miss stale, or else a run
    /// could clear its own miss by what it leaves behind.
    Disturbed,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub state: State,
    /// Whether the registry or the build named it before the run.
    pub is_declared: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Manifest {
    pub entries: BTreeMap<Input, Entry>,
    /// Where the distributions, modules and Python of `entries` are to be found.
    pub environment: Option<Environment>,
    /// Why some of the run's reads could not be seen.
    pub unwatched: Option<String>,
    /// The manifest of each build that the run rested on, directly or not.
    pub fixtures: BTreeMap<String, Arc<Manifest>>,
    /// Worked out once the manifest is complete and shared.
    id: Memo,
}

/// How to find, on any machine, the packages that a command would import.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Environment {
    /// The program on `PATH` whose packages they are, so that another active environment counts.
    pub program: Option<String>,
    /// Where that program's packages were, for when it is a shim that does not show them.
    pub of_program: Vec<Place>,
    pub others: Vec<Place>,
    /// The distribution that the run used most. An environment without it is some other one.
    pub main: Option<String>,
}

/// A copy of a manifest is made in order to be changed, so it must not inherit the identity.
#[derive(Debug, Default)]
struct Memo(OnceLock<String>);

impl Clone for Memo {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The first line of a manifest's file.
#[derive(Serialize, Deserialize)]
struct Heading {
    unwatched: Option<String>,
    environment: Option<Environment>,
    /// The digest of each one's own file.
    fixtures: BTreeMap<String, String>,
}

/// Every other line.
#[derive(Serialize, Deserialize)]
struct Line<I, S> {
    input: I,
    state: S,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    declared: bool,
}

impl Input {
    /// The file or folder that it is about.
    pub(crate) fn place(&self) -> Option<&Place> {
        match self {
            Self::File(place)
            | Self::Presence(place)
            | Self::Made(place)
            | Self::Link(place)
            | Self::SuspectedFile(place)
            | Self::Listing { folder: place, .. } => Some(place),
            _ => None,
        }
    }

    /// Whether it leaves something out. A record that was made without it is as good or better.
    pub(super) fn is_waiver(&self) -> bool {
        matches!(self, Self::ExcludedPath(_) | Self::ExcludedVariable(_) | Self::Downloads(_))
    }

    /// Whether it describes the machine's software, which the record's `environment` reports.
    pub(super) fn is_installed(&self) -> bool {
        matches!(self, Self::Distribution(_) | Self::Module(_) | Self::Python | Self::SameBits)
    }
}

impl State {
    pub(crate) fn of(value: &impl Serialize) -> Self {
        Self::Digest(digest(value))
    }

    pub(super) fn present_if(is_there: bool) -> Self {
        if is_there { Self::Present } else { Self::Absent }
    }
}

impl Manifest {
    pub(crate) fn of_build(inputs: Inputs) -> Self {
        let mut manifest = Self::default();
        for (name, digest) in inputs {
            manifest.declare(Input::Built(name), State::Digest(digest));
        }
        manifest
    }

    pub(crate) fn declare(&mut self, input: Input, state: State) {
        self.entries.insert(input, Entry { state, is_declared: true });
    }

    /// An input that is there already keeps the state that it had first.
    pub(crate) fn add(&mut self, input: Input, state: State) {
        self.entries.entry(input).or_insert(Entry { state, is_declared: false });
    }

    pub(super) fn disturb(&mut self, input: Input) {
        let entry = Entry { state: State::Disturbed, is_declared: false };
        self.entries.entry(input).or_insert(entry).state = State::Disturbed;
    }

    /// Itself, and then the manifest of each fixture under its name.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (Option<&str>, &Self)> {
        let fixtures = self.fixtures.iter().map(|(name, build)| (Some(name.as_str()), &**build));
        [(None, self)].into_iter().chain(fixtures)
    }

    pub(crate) fn part(&self, fixture: Option<&str>) -> Option<&Self> {
        fixture.map_or(Some(self), |name| self.fixtures.get(name).map(Arc::as_ref))
    }

    pub(crate) fn without_fixtures(&self) -> Self {
        Self { fixtures: BTreeMap::new(), ..self.clone() }
    }

    /// The inputs of every part.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.parts().flat_map(|(_, part)| part.entries.keys())
    }

    pub(crate) fn has(&self, input: &Input) -> bool {
        self.parts().any(|(_, part)| part.entries.contains_key(input))
    }

    /// Each input but the installed software, under the name by which it is shown.
    pub(crate) fn named(&self) -> impl Iterator<Item = (String, &Entry)> {
        self.parts().flat_map(|(fixture, part)| {
            let own = part.entries.iter().filter(|(input, _)| !input.is_installed());
            own.map(move |(input, entry)| (name(fixture, input), entry))
        })
    }

    /// A digest for each of [`Self::named`].
    pub(crate) fn digests(&self) -> Inputs {
        let digests = self.named().map(|(name, entry)| match &entry.state {
            State::Digest(digest) => (name, digest.clone()),
            state => (name, digest(state)),
        });
        digests.collect()
    }

    /// The `code` of a fingerprint.
    pub(crate) fn code(&self) -> String {
        digest(&self.digests())
    }

    /// The digest of its file. Equal manifests have one identity.
    pub(crate) fn id(&self) -> &str {
        self.id.0.get_or_init(|| blake3::hash(&self.to_lines()).to_string())
    }

    pub(crate) fn to_lines(&self) -> Vec<u8> {
        let fixtures = self.fixtures.iter().map(|(name, it)| (name.clone(), it.id().to_owned()));
        let (unwatched, environment) = (self.unwatched.clone(), self.environment.clone());
        let mut bytes = Vec::new();
        push_line(&mut bytes, &Heading { unwatched, environment, fixtures: fixtures.collect() });
        for (input, Entry { state, is_declared }) in &self.entries {
            push_line(&mut bytes, &Line { input, state, declared: *is_declared });
        }
        bytes
    }

    /// Reads the file whose digest is `id`. `open` gives the manifest of a fixture by its digest.
    pub(crate) fn from_lines(
        bytes: &[u8],
        id: &str,
        mut open: impl FnMut(&str) -> Result<Arc<Self>>,
    ) -> Result<Self> {
        const NEWER: &str = "it is no manifest that this version reads; upgrade proof-runner";
        let mut lines = str::from_utf8(bytes)?.lines();
        let heading = serde_json::from_str(lines.next().unwrap_or_default());
        let Heading { unwatched, environment, fixtures } = heading.context(NEWER)?;
        let entry = |line| {
            let Line { input, state, declared } = serde_json::from_str(line).context(NEWER)?;
            Ok((input, Entry { state, is_declared: declared }))
        };
        let fixture = |(name, id): (String, String)| {
            let build = open(&id)?;
            ensure!(build.fixtures.is_empty(), NEWER);
            Ok((name, build))
        };
        Ok(Self {
            entries: lines.map(entry).collect::<Result<_>>()?,
            environment,
            unwatched,
            fixtures: fixtures.into_iter().map(fixture).collect::<Result<_>>()?,
            id: Memo(id.to_owned().into()),
        })
    }
}

impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

fn push_line(bytes: &mut Vec<u8>, line: &impl Serialize) {
    serde_json::to_writer(&mut *bytes, line).expect("a manifest holds only text");
    bytes.push(b'\n');
}

/// How an input of a proof, or of one of its fixtures, is shown. A file is the same file to both.
pub(super) fn name(fixture: Option<&str>, input: &Input) -> String {
    match fixture.filter(|_| input.place().is_none()) {
        Some(fixture) => format!("fixture {fixture}: {input}"),
        None => input.to_string(),
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Built(name) => write!(formatter, "{name}"),
            Self::Command => write!(formatter, "command"),
            Self::Needs => write!(formatter, "registry: needs"),
            Self::HasLock => write!(formatter, "registry: lock"),
            Self::ExcludedPath(pattern) => write!(formatter, "sources: {pattern}"),
            Self::ExcludedVariable(name) => write!(formatter, "env: !{name}"),
            Self::Downloads(folder) => write!(formatter, "downloads: {folder}"),
            Self::File(place)
            | Self::Presence(place)
            | Self::Made(place)
            | Self::Link(place)
            | Self::SuspectedFile(place) => write!(formatter, "{place}"),
            Self::Listing { folder, .. } => write!(formatter, "{folder}/"),
            Self::HubModel { repository, reference, .. } => {
                write!(
                    formatter,
                    "hub: {}@{reference}",
                    repository.replacen("models--", "", 1).replace("--", "/")
                )
            }
            Self::Locked(name) | Self::LockedInSchema1(name) => {
                write!(formatter, "lock: {}", name.as_deref().unwrap_or("*"))
            }
            Self::Variable(name) | Self::MentionedVariable(name) => {
                write!(formatter, "env: {name}")
            }
            Self::Distribution(name) | Self::Module(name) => write!(formatter, "installed: {name}"),
            Self::Python => write!(formatter, "installed: python"),
            Self::SameBits => write!(formatter, "same_bits"),
            Self::Unrecorded => write!(formatter, "schema"),
        }
    }
}

/// The digest of a value's compact JSON.
pub(crate) fn digest(value: &impl Serialize) -> String {
    let json =
        serde_json::to_vec(value).expect("strings, numbers and maps keyed by strings are JSON");
    blake3::hash(&json).to_string()
}
