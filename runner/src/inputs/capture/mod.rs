//! Turns what a run touched into its manifest, and says what kept it from having a sound one.

mod asked;
mod files;
mod folders;
mod libraries;
mod naming;
mod reported;
mod scripts;
mod touched;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

pub(crate) use self::asked::ParamsRead;
use self::naming::Namer;
use self::reported::Reports;
use self::touched::Touches;
use super::compare::{Change, Now, compare};
use super::digests::{Digests, Stamp, changed_at};
use super::machine::{Machine, Sight};
use super::made::{Ledger, Maker};
use super::manifest::{Input, Manifest, State};
use super::place::Place;
use super::scope::{Kind, Scope, real};
use super::variables;
use crate::project::secrets::Secrets;
use crate::project::{sources, text};

const EXCLUDE: &str = "if the command writes them, use PROOF_DIRECTORY, or exclude them with a `!pattern` in `sources`";

/// A run that has just ended.
pub(crate) struct Run<'a> {
    pub scope: &'a Scope,
    /// Of each fixture that it rested on.
    pub fixture_scopes: &'a [(&'a str, Scope)],
    pub digests: &'a Digests,
    pub maker: &'a Maker,
    pub command: &'a [String],
    pub scratch: &'a Path,
    /// What the registry gave it before it started, and the manifests of its fixtures' builds.
    pub before: &'a Manifest,
    pub stamps: &'a SourceStamps,
    /// What the registry would give it now.
    pub after: &'a Manifest,
    /// The `inputs` and `versions` of `PROOF_META`.
    pub inputs: &'a [String],
    pub versions: &'a BTreeMap<String, String>,
    /// When it last wrote its result.
    pub result_time: Option<SystemTime>,
    /// Only then does it matter whether it asked for its steps.
    pub is_untrained: bool,
    /// Only then does it matter which parameters it read.
    pub has_params: bool,
}

/// The listed sources as they were just before the run.
pub(crate) struct SourceStamps(Vec<(Place, [Option<Stamp>; 2])>);

impl SourceStamps {
    pub(crate) fn take(root: &Path, declared: &Manifest) -> Self {
        let places = declared.entries.keys().filter_map(Input::place);
        Self(places.map(|it| (it.clone(), stamps(&it.within(root.to_owned())))).collect())
    }
}

/// Of a name, which may be a link, and of the file that it leads to.
fn stamps(path: &Path) -> [Option<Stamp>; 2] {
    [path.symlink_metadata(), path.metadata()].map(|file| file.ok().as_ref().map(Stamp::of))
}

#[derive(Default)]
pub(crate) struct Captured {
    pub manifest: Manifest,
    /// Of the distributions that it imported.
    pub versions: BTreeMap<String, String>,
    pub faults: Vec<Fault>,
    /// For the user. They are not recorded.
    pub notes: Vec<String>,
    pub asked_for_steps: bool,
    pub params_read: ParamsRead,
}

/// Why a run cannot pass.
pub(crate) struct Fault {
    pub cause: String,
    /// Whether its measurements are known to be of the inputs in its manifest.
    pub miss_stands: bool,
}

/// The work in progress, which each module of this one adds to.
struct Capture<'a> {
    run: &'a Run<'a>,
    scope: &'a Scope,
    ledger: &'a Ledger<'a>,
    machine: &'a Machine<'a>,
    touches: &'a Touches,
    reports: &'a Reports,
    namer: &'a Namer<'a>,
    secrets: Secrets,
    /// The user's own scripts that the run read, with their text.
    scripts: OnceLock<Vec<(PathBuf, String)>>,
    out: Captured,
    /// The names of the inputs that did not hold still.
    disturbed: BTreeSet<String>,
    /// Whether one of those may have been read both as it was and as it became.
    is_in_doubt: bool,
}

pub(crate) fn capture(run: &Run) -> Captured {
    let (scope, ledger) = (run.scope, Ledger::new(run.scope.root(), run.digests));
    let fixtures = run.fixture_scopes.iter().map(|(name, scope)| (Some(*name), scope));
    let machine =
        Machine::new(fixtures.chain([(None, scope)]), run.digests, &ledger, Sight::Everything);
    let mut touches = Touches::read(scope, run.scratch);
    let reports = Reports::read(run, &ledger, &mut touches);
    let namer = Namer::new(scope, &ledger, &touches, &reports);
    let mut capture = Capture {
        run,
        scope,
        ledger: &ledger,
        machine: &machine,
        touches: &touches,
        reports: &reports,
        namer: &namer,
        secrets: Secrets::of(scope.root()),
        scripts: OnceLock::new(),
        out: Captured { manifest: run.before.clone(), ..Captured::default() },
        disturbed: BTreeSet::new(),
        is_in_doubt: false,
    };
    reports.faults.iter().for_each(|cause| capture.flaw(cause.clone()));
    capture.check_declared();
    capture.add_files();
    capture.add_links();
    capture.add_listings();
    capture.add_searched_stores();
    capture.add_hub_models();
    capture.add_libraries();
    capture.add_variables();
    capture.add_module_path();
    capture.add_suspects();
    capture.out.asked_for_steps = run.is_untrained && asked::for_steps(&capture);
    if run.has_params {
        capture.out.params_read = asked::for_params(&capture);
    }
    capture.finish()
}

impl Capture<'_> {
    /// The run is no pass, and a miss stands.
    fn flaw(&mut self, cause: String) {
        self.out.faults.push(Fault { cause, miss_stands: true });
    }

    /// The run says nothing about today's inputs, and so is not even a miss.
    fn invalidate(&mut self, cause: String) {
        self.out.faults.push(Fault { cause, miss_stands: false });
    }

    fn add(&mut self, input: Input, state: State) {
        self.out.manifest.add(input, state);
    }

    /// Adds an input as it is now.
    fn add_now(&mut self, input: Input) {
        match self.machine.look(self.scope, &input) {
            Now::Is(state) => self.add(input, state),
            Now::Unreadable => self.flaw(format!("cannot read the input {input}")),
            Now::Exempt | Now::Unchecked(_) => {}
        }
    }

    /// Notes that a file was edited during the run. A miss stands only if it was written first.
    fn note_edit(&mut self, name: String, path: &Path, was_undone: bool) {
        let edited = path.metadata().ok().map(|file| changed_at(&file));
        let came_later =
            edited.zip(self.run.result_time).is_some_and(|(edit, result)| edit > result);
        self.is_in_doubt |= !self.touches.was_altered_by_run(path) && (was_undone || !came_later);
        self.disturbed.insert(name);
    }

    /// Holds the listed sources, and what the fixtures were built from, to how they are now.
    fn check_declared(&mut self) {
        let Run { before, after, .. } = self.run;
        for change in compare(before, after, &self.machine.survey(before)).changed {
            let name = Change::names([&change]).concat();
            let path = change
                .input
                .place()
                .and_then(|it| it.locate(self.scope.root()))
                .map(|it| real(&it));
            let is_edit = matches!(change.input, Input::File(_)) && before.has(&change.input);
            match &path {
                // A build has read its inputs already, so no edit since can put its result in doubt.
                Some(path) if is_edit && change.fixture.is_none() => {
                    self.note_edit(name, path, false)
                }
                _ => drop(self.disturbed.insert(name)),
            }
            // Neither what the run did nor a stray file may make its miss stale.
            if path.is_some_and(|path| !is_edit || self.touches.was_altered_by_run(&path)) {
                let manifest = &mut self.out.manifest;
                match change.fixture.and_then(|name| manifest.fixtures.get_mut(&name)) {
                    Some(build) => Arc::make_mut(build).disturb(change.input),
                    None => manifest.disturb(change.input),
                }
            }
        }
        // An edit that was undone leaves the digest as it was.
        for (place, then) in &self.run.stamps.0 {
            let named = place.within(self.scope.root().to_owned());
            let (path, name) = (real(&named), place.to_string());
            let is_linked = self.touches.paths.get(&path).is_some_and(|it| it.is_linked);
            if [&named, &path].iter().any(|it| self.touches.was_altered_by_run(it)) {
                self.out.manifest.disturb(Input::File(place.clone()));
                self.disturbed.insert(name);
            } else if stamps(&named) != *then && !is_linked && !self.disturbed.contains(&name) {
                self.note_edit(name, &path, true);
            }
        }
    }

    fn add_variables(&mut self) {
        for name in &self.reports.variables | &scripts::variables(self) {
            let is_left_out = self.namer.is_root(&name)
                || variables::is_of_machine_or_secret(&name)
                || self.scope.excludes_variable(&name);
            if !is_left_out {
                let state = variables::state(&name, self.scope.root());
                let is_used =
                    self.reports.variables.contains(&name) || self.scope.reads.env.contains(&name);
                self.add(
                    if is_used { Input::Variable(name) } else { Input::MentionedVariable(name) },
                    state,
                );
            }
        }
    }

    /// `PYTHONPATH` describes the machine, until it chooses among the user's own modules.
    fn add_module_path(&mut self) {
        const NAME: &str = "PYTHONPATH";
        let Some(list) = env::var_os(NAME) else { return };
        let folders =
            Vec::from_iter(env::split_paths(&list).map(|it| real(&self.scope.root().join(it))));
        let is_chosen = |modules: &PathBuf| {
            self.scope.kind(modules, true) == Kind::Plain
                && folders
                    .iter()
                    .any(|it| modules.starts_with(it) && !self.scope.root().starts_with(it))
        };
        if self.touches.module_folders().iter().any(is_chosen)
            && !self.scope.excludes_variable(NAME)
        {
            let state = variables::state(NAME, self.scope.root());
            self.add(Input::MentionedVariable(NAME.to_owned()), state);
        }
    }

    /// A run that was not seen whole may have read any file of the project.
    fn add_suspects(&mut self) {
        let Some(reason) = self.touches.unwatched.first() else {
            return;
        };
        self.out.manifest.unwatched = Some(reason.clone());
        let (root, mut files) =
            (self.scope.root(), BTreeSet::from_iter(self.ledger.tracked().clone()));
        if !files.iter().any(|file| file.starts_with(root)) {
            let all = sources::files(root, &[".".to_owned()], &[]).unwrap_or_default();
            files.extend(all.into_iter().map(|file| root.join(file)));
        }
        for path in files {
            let place = self.namer.in_project(&path);
            let counts = matches!(self.scope.kind(&path, false), Kind::Plain | Kind::Download)
                && !self.touches.was_altered_by_run(&path)
                && self.ledger.maker(&path).is_none()
                && !self.out.manifest.has(&Input::File(place.clone()));
            let is_new = path.metadata().is_ok_and(|it| changed_at(&it) > self.run.maker.started);
            if counts && is_new {
                self.disturbed.insert(place.to_string());
            } else if counts {
                self.add_now(Input::SuspectedFile(place));
            }
        }
    }

    fn finish(mut self) -> Captured {
        if !self.disturbed.is_empty() {
            let names = text::some_of(&Vec::from_iter(self.disturbed.iter().cloned()));
            let cause = format!("inputs changed while the command ran: {names}; {EXCLUDE}");
            self.out.faults.push(Fault { cause, miss_stands: !self.is_in_doubt });
        }
        let made: Vec<PathBuf> = self.touches.made(self.scope).map(Path::to_owned).collect();
        if let Err(error) = self.ledger.settle(&made, self.run.maker, &self.out.manifest) {
            self.flaw(format!(
                "cannot note in {} which files the run made: {error}; write them to PROOF_DIRECTORY",
                super::OWN_FOLDER
            ));
        }
        self.touches.unwritten().for_each(|path| self.ledger.release(path, self.run.maker));
        self.out
    }
}
