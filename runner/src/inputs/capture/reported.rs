//! What a command says of its own inputs: the lines of `PROOF_INPUTS`, and `inputs` in `PROOF_META`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Run;
use super::touched::Touches;
use crate::inputs::digests::changed_at;
use crate::inputs::listing;
use crate::inputs::made::Ledger;
use crate::inputs::place::unspelled;
use crate::inputs::scope::{Kind, Scope, real};
use crate::inputs::tools::is_our_package;
use crate::inputs::trace::{Access, Event, Found, REPORTS_FILE, Recorder, Touch};
use crate::project::limits;
use crate::project::registry::{PARAMS_VARIABLE, STEPS_VARIABLE};

/// One line of `PROOF_INPUTS`. Unknown keys are ignored.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    inputs: Vec<String>,
    opened: Vec<String>,
    listed: Vec<String>,
    absent: Vec<String>,
    created: Vec<String>,
    variables: Vec<String>,
    not_imported: Vec<String>,
    params: Option<Vec<String>>,
    distributions: Option<BTreeMap<String, String>>,
    /// The file of the code that did it. Without one, it was the proof's own.
    by: Option<String>,
    /// Whether a Python has reported from before its script began.
    from_start: Option<bool>,
}

/// Who listed a folder. The later ones want more of its names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lister {
    Import,
    Pytest,
    Library,
    Proof,
}

#[derive(Default)]
pub(super) struct Reports {
    /// By real path.
    pub listers: BTreeMap<PathBuf, Lister>,
    /// Those that the proof's own code looked up.
    pub variables: BTreeSet<String>,
    /// Whether any code, a library's too, looked up the budget of steps.
    pub looked_up_steps: bool,
    /// Whether any code but our package looked up the variable of the parameters.
    pub looked_up_params: bool,
    /// The parameters that it asked for. `None` if it did not say.
    pub params: Option<BTreeSet<String>>,
    /// The modules that could not be imported, and whether the proof's own code asked for them.
    pub not_imported: BTreeMap<String, bool>,
    /// `None` if the command did not say.
    pub distributions: Option<BTreeMap<String, String>>,
    /// Whether Python's lookups and failed imports were all reported. `None` if none was.
    pub is_from_start: Option<bool>,
    pub faults: Vec<String>,
}

struct Reader<'a> {
    run: &'a Run<'a>,
    recorder: Recorder<'a>,
    touches: &'a mut Touches,
    /// What the command said that it made. All that is below such a folder is its own too.
    created: BTreeSet<PathBuf>,
    reports: Reports,
    /// Where in the reports the line at hand begins.
    offset: u64,
}

impl Reports {
    /// Adds the paths among the reports to `touches`, and returns the rest.
    pub(super) fn read(run: &Run, ledger: &Ledger, touches: &mut Touches) -> Self {
        let recorder = Recorder::new(run.scope, ledger, run.maker, None);
        let mut reader = Reader {
            run,
            recorder,
            touches,
            created: BTreeSet::new(),
            reports: Self::default(),
            offset: 0,
        };
        match limits::read(&run.scratch.join(REPORTS_FILE), limits::INPUTS_FILE_BYTES) {
            Ok(bytes) => reader.read_lines(&bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => reader.reports.faults.push(format!("cannot read PROOF_INPUTS: {error}")),
        }
        reader.offset = u64::MAX;
        run.inputs.iter().for_each(|path| reader.declare(path));
        if !reader.touches.unwatched.is_empty() {
            // Nobody has seen the interpreter open its script.
            let words = run.command.iter().map(|word| run.scope.root().join(word));
            let is_script = |path: &PathBuf| {
                path.metadata().is_ok_and(|it| it.is_file() && changed_at(&it) < run.maker.started)
            };
            words.filter(is_script).for_each(|path| drop(reader.see(Access::Read, &path)));
        }
        reader.reports.faults.extend(reader.recorder.excess());
        reader.reports
    }
}

impl Reader<'_> {
    fn read_lines(&mut self, bytes: &[u8]) {
        let lines = (1..).zip(bytes.split(|byte| *byte == b'\n'));
        for (number, line) in lines.filter(|(_, line)| !line.trim_ascii().is_empty()) {
            self.offset = (line.as_ptr().addr() - bytes.as_ptr().addr()) as u64;
            match serde_json::from_slice(line) {
                Ok(line) => self.add(line),
                Err(error) => {
                    return self
                        .reports
                        .faults
                        .push(format!("cannot read line {number} of PROOF_INPUTS: {error}"));
                }
            }
        }
    }

    fn add(&mut self, line: Line) {
        let lister = lister(self.run.scope, line.by.as_deref());
        for path in &line.created {
            let path = self.absolute(path);
            // It is reported before it is tried, and may have failed.
            let tick = std::time::Duration::from_millis(10);
            if !path
                .symlink_metadata()
                .is_ok_and(|it| changed_at(&it) + tick < self.run.maker.started)
            {
                let real = self.see(Access::Create, &path);
                self.created.insert(real);
            }
        }
        line.inputs.iter().for_each(|path| self.declare(path));
        for path in &line.opened {
            self.open(&self.absolute(path));
        }
        for path in &line.listed {
            let real =
                self.see(Access::List { by_python: line.by.is_some() }, &self.absolute(path));
            let known = self.reports.listers.entry(real).or_insert(lister);
            *known = lister.max(*known);
        }
        for path in &line.absent {
            let real = self.see(Access::ReadLink, &self.absolute(path));
            self.touches.add(Event::At(real, Touch::Examined(Found::Nothing)), false);
        }
        self.reports.looked_up_steps |= line.variables.iter().any(|name| name == STEPS_VARIABLE);
        self.reports.looked_up_params |= line.variables.iter().any(|name| name == PARAMS_VARIABLE)
            && !line.by.as_deref().is_some_and(|by| is_our_package(Path::new(by)));
        if let Some(names) = line.params {
            self.reports.params.get_or_insert_default().extend(names);
        }
        let Reports { variables, not_imported, distributions, is_from_start, .. } =
            &mut self.reports;
        let is_own = lister == Lister::Proof;
        variables.extend(
            line.variables.into_iter().filter(|name| is_own && !name.contains(['=', '\0'])),
        );
        line.not_imported
            .into_iter()
            .for_each(|name| *not_imported.entry(name).or_default() |= is_own);
        line.distributions
            .into_iter()
            .for_each(|named| distributions.get_or_insert_default().extend(named));
        if let Some(from_start) = line.from_start {
            *is_from_start.get_or_insert(true) &= from_start;
        }
    }

    /// A folder stands for everything below it.
    fn declare(&mut self, given: &str) {
        let (mut pending, mut visited) = (vec![self.absolute(given)], BTreeSet::new());
        while let Some(path) = pending.pop().filter(|_| self.recorder.excess().is_none()) {
            let real = match path.is_dir() {
                true => self.see(Access::List { by_python: false }, &path),
                false => self.open(&path),
            };
            let kind = self.run.scope.kind(&real, path.is_dir());
            match self.touches.paths.get_mut(&real) {
                Some(it) if !path.exists() && it.written.is_none() && kind != Kind::Ignored => {
                    it.missed = false;
                    self.reports
                        .faults
                        .push(format!("the command names an input that is not there: {given}"));
                }
                Some(it) => it.is_declared = true,
                None => {}
            }
            // Links can make a loop. The results folder is no input, but a user's own files in it are.
            if path.is_dir() && visited.insert(real.clone()) {
                let names = match kind {
                    Kind::Tracker | Kind::TrackedArtifact => all_names(&real),
                    _ => listing::names(self.run.scope, &real).unwrap_or_default(),
                };
                pending.extend(
                    names.iter().map(|name| path.join(unspelled(name))).filter(|it| it.exists()),
                );
            }
        }
    }

    fn open(&mut self, path: &Path) -> PathBuf {
        if !self.created.is_empty()
            && real(path).ancestors().any(|part| self.created.contains(part))
        {
            self.see(Access::Create, path);
        }
        let real = self.see(Access::Read, path);
        self.touches
            .paths
            .get_mut(&real)
            .into_iter()
            .for_each(|it| it.order_reported_read(self.offset));
        real
    }

    fn see(&mut self, access: Access, path: &Path) -> PathBuf {
        let real = self.recorder.see(access, path);
        self.recorder.events.drain(..).for_each(|event| self.touches.add(event, false));
        real
    }

    fn absolute(&self, given: &str) -> PathBuf {
        self.run.scope.root().join(unspelled(given))
    }
}

fn all_names(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

/// Whose code a file is.
fn lister(scope: &Scope, by: Option<&str>) -> Lister {
    let Some(by) = by else {
        return Lister::Proof;
    };
    let path = real(&scope.root().join(by));
    let is_in = |packages: &[&str]| packages.iter().any(|name| by.contains(name));
    match scope.kind(&path, false) {
        // A script that is given with `-c`, or typed into a notebook, has a name such as `<string>`.
        Kind::Plain if !by.starts_with("<frozen ") => Lister::Proof,
        _ if is_in(&["importlib", "/pkg_resources/"]) => Lister::Import,
        _ if is_in(&["/_pytest/"]) => Lister::Pytest,
        _ => Lister::Library,
    }
}
