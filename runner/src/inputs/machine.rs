//! Looks at how each kind of input is on this machine, now.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::compare::{Now, Snapshot};
use super::digests::Digests;
use super::made::Ledger;
use super::manifest::{Environment, Input, Manifest, State};
use super::packages::Installation;
use super::place::{Place, Root, spelled};
use super::scope::Scope;
use super::{hub, listing, variables};

/// Which inputs are looked at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sight {
    Everything,
    /// For a decision that must come out alike on every machine that has the project.
    ProjectFiles,
}

/// One look at the machine. It remembers what it has seen, so take a new one once time has passed.
pub(crate) struct Machine<'a> {
    /// Of the proof, under `None`, and of each of its fixtures.
    scopes: BTreeMap<Option<&'a str>, &'a Scope>,
    digests: &'a Digests,
    ledger: &'a Ledger<'a>,
    sight: Sight,
    seen: Mutex<HashMap<Option<String>, HashMap<Input, Now>>>,
    installations: Mutex<HashMap<Environment, Option<Installation>>>,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        scopes: impl IntoIterator<Item = (Option<&'a str>, &'a Scope)>,
        digests: &'a Digests,
        ledger: &'a Ledger<'a>,
        sight: Sight,
    ) -> Self {
        let (seen, installations) = Default::default();
        Self { scopes: scopes.into_iter().collect(), digests, ledger, sight, seen, installations }
    }

    pub(crate) fn survey(&self, manifest: &Manifest) -> Snapshot {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let mut survey = |(fixture, part): (Option<&str>, &Manifest)| {
            // A compiled proof has only what its build declares. So has a fixture that is now gone.
            let Some(scope) = self.scopes.iter().find(|(name, _)| **name == fixture) else {
                return vec![Now::Is(State::Absent); part.entries.len()];
            };
            let seen = seen.entry(fixture.map(str::to_owned)).or_default();
            let is_new = |input: &&Input| !input.is_installed() && !seen.contains_key(input);
            let new = Vec::from_iter(part.entries.keys().filter(is_new));
            let look = |input: &Input| (input.clone(), self.look(scope.1, input));
            seen.extend(new.into_par_iter().with_min_len(64).map(look).collect::<Vec<_>>());
            let now = |input| match seen.get(input) {
                Some(now) => now.clone(),
                None => self.installed(scope.1, part.environment.as_ref(), input),
            };
            part.entries.keys().map(now).collect()
        };
        manifest.parts().map(&mut survey).collect()
    }

    /// Any input but installed software.
    pub(super) fn look(&self, scope: &Scope, input: &Input) -> Now {
        let locked = |state: Option<State>| Now::Is(state.unwrap_or(State::Absent));
        let lock = scope.lock.as_deref();
        match input {
            Input::Locked(Some(name)) => locked(lock.map(|it| State::of(&it.digest_input(name)))),
            Input::Locked(None) => locked(lock.map(|it| State::of(&it.digest_whole()))),
            Input::LockedInSchema1(Some(name)) => {
                locked(lock.map(|it| State::of(&it.schema_1_input(name))))
            }
            Input::LockedInSchema1(None) => locked(lock.map(|it| State::of(&it.schema_1_whole()))),
            Input::Variable(_)
            | Input::MentionedVariable(_)
            | Input::HubModel { .. }
            | Input::Unrecorded
                if self.sight == Sight::ProjectFiles =>
            {
                Now::Exempt
            }
            Input::Variable(name) | Input::MentionedVariable(name)
                if scope.excludes_variable(name) =>
            {
                Now::Exempt
            }
            Input::MentionedVariable(name) if std::env::var_os(name).is_none() => {
                Now::Unchecked(format!("${name}"))
            }
            Input::Variable(name) | Input::MentionedVariable(name) => {
                Now::Is(variables::state(name, scope.root()))
            }
            Input::HubModel { cache, repository, reference } => {
                hub::look(scope.root(), cache.as_ref(), repository, reference)
            }
            _ => match input.place() {
                Some(place) => self.look_at(scope, input, place),
                // Only the registry or the build could give it, and `compare` asks those first.
                None => Now::Is(State::Absent),
            },
        }
    }

    fn look_at(&self, scope: &Scope, input: &Input, place: &Place) -> Now {
        if self.sight == Sight::ProjectFiles && !place.root.is_project() {
            return Now::Exempt;
        }
        let Some(path) = place.locate(scope.root()) else {
            return Now::Unchecked(place.root.to_string());
        };
        if scope.excludes(&path) {
            return Now::Exempt;
        }
        let state = match input {
            Input::Presence(_) | Input::Made(_) if self.is_made(&path) => return Now::Exempt,
            Input::Presence(_) => path.symlink_metadata().map(|_| State::Present),
            Input::Link(_) => link_target(scope, &path),
            Input::Listing { only, .. } => listing::state(scope, self.ledger, &path, only.as_ref()),
            _ => self.content(&path),
        };
        match state {
            Ok(state) if state != State::Absent => Now::Is(state),
            Err(error) if !is_absence(&error) => {
                warn_once!("cannot read the input {place}, so it counts as changed: {error}");
                Now::Unreadable
            }
            _ => missing_root(scope, &place.root, &path)
                .map_or(Now::Is(State::Absent), Now::Unchecked),
        }
    }

    fn is_made(&self, path: &Path) -> bool {
        let real = path.parent().and_then(|folder| folder.canonicalize().ok());
        let real = real.zip(path.file_name()).map(|(folder, name)| folder.join(name));
        real.is_some_and(|real| self.ledger.maker(&real).is_some())
    }

    fn content(&self, path: &Path) -> io::Result<State> {
        let file = path.metadata()?;
        // To open a named pipe would block for ever.
        Ok(if file.is_file() {
            State::Digest(self.digests.of(path, &file)?)
        } else {
            State::Present
        })
    }

    /// A distribution, a module, Python or our arithmetic, in the environment that the command would run in.
    pub(super) fn installed(
        &self,
        scope: &Scope,
        environment: Option<&Environment>,
        input: &Input,
    ) -> Now {
        if *input == Input::SameBits {
            // Only the registry can give it, and its version is the runner's and not the project's.
            let is_exempt = scope.reads.same_bits && self.sight == Sight::ProjectFiles;
            return if is_exempt { Now::Exempt } else { Now::Is(State::Absent) };
        }
        let Some(environment) = environment.filter(|_| self.sight == Sight::Everything) else {
            return Now::Exempt;
        };
        let mut known = self.installations.lock().unwrap_or_else(PoisonError::into_inner);
        let found =
            known.entry(environment.clone()).or_insert_with(|| environment.find(scope.root()));
        match (found, input) {
            (None, _) => Now::Unchecked("the Python environment".to_owned()),
            (Some(found), Input::Distribution(name)) => Now::Is(found.version(name)),
            (Some(found), Input::Module(name)) => {
                Now::Is(State::present_if(found.has_module(name)))
            }
            (Some(found), _) => found.python().map_or(Now::Exempt, Now::Is),
        }
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The name of the root of a path that is absent, if that root is absent as a whole.
fn missing_root(scope: &Scope, root: &Root, path: &Path) -> Option<String> {
    let is_missing = |folder: Option<PathBuf>| !folder.is_some_and(|folder| folder.exists());
    match scope.downloads_folder(path) {
        Some((name, folder)) if !folder.exists() => Some(name.to_owned()),
        _ => is_missing(root.locate(scope.root())).then(|| root.to_string()),
    }
}

/// By its path from the registry where it stays in the project, so that it holds in every checkout.
fn link_target(scope: &Scope, link: &Path) -> io::Result<State> {
    if !link.symlink_metadata()?.is_symlink() {
        return Ok(State::Present);
    }
    let target = link.read_link()?;
    let inside = target.starts_with(scope.top()).then(|| scope.relative(&target));
    Ok(State::of(&spelled(&inside.unwrap_or(target))))
}
