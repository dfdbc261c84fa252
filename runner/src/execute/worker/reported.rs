//! What a command says it read: the lines of `PROOF_INPUTS`, and `inputs` in `PROOF_META`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use super::watch::Watch;
use crate::project::limits;
use crate::record::scope::Scope;

pub(super) const INPUTS_FILE: &str = "inputs.jsonl";

/// One line of `PROOF_INPUTS`. Unknown keys are ignored.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    inputs: Vec<String>,
    listed: Vec<String>,
    absent: Vec<String>,
    created: Vec<String>,
    distributions: Option<BTreeMap<String, String>>,
}

/// Paths are from the registry, and only those that can be inputs.
#[derive(Default)]
pub(super) struct Reported {
    pub files: BTreeSet<String>,
    pub listed: BTreeSet<String>,
    pub absent: BTreeSet<String>,
    pub created: BTreeSet<String>,
    /// The files that only `PROOF_META` names, where the key used to have no meaning.
    pub only_in_meta: BTreeSet<String>,
    /// `None` if the command did not say.
    pub distributions: Option<BTreeSet<(String, String)>>,
    /// The first thing that is wrong with the report.
    pub fault: Option<String>,
}

pub(super) struct Reader<'a> {
    scope: &'a Scope<'a>,
    watch: &'a Watch<'a>,
    scratch: &'a Path,
    reported: Reported,
    name_bytes: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(scope: &'a Scope, watch: &'a Watch, scratch: &'a Path) -> Self {
        Self { scope, watch, scratch, reported: Reported::default(), name_bytes: 0 }
    }

    pub(super) fn read(mut self, in_meta: &[String]) -> Reported {
        match limits::read(&self.scratch.join(INPUTS_FILE), limits::INPUTS_FILE_BYTES) {
            Ok(bytes) => self.read_lines(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => self.fail(format!("cannot read PROOF_INPUTS: {error}")),
        }
        let before = self.reported.files.clone();
        in_meta.iter().for_each(|path| self.add_input(path));
        self.reported.only_in_meta = &self.reported.files - &before;
        let absent = std::mem::take(&mut self.reported.absent);
        self.reported.absent = absent.into_iter().filter(|path| !self.is_own(path)).collect();
        self.reported
    }

    fn read_lines(&mut self, bytes: &[u8]) {
        let lines = (1..).zip(bytes.split(|byte| *byte == b'\n'));
        for (number, line) in lines.filter(|(_, line)| !line.trim_ascii().is_empty()) {
            match serde_json::from_slice(line) {
                Ok(line) => self.add_line(line),
                Err(error) => {
                    self.fail(format!("cannot read line {number} of PROOF_INPUTS: {error}"))
                }
            }
        }
    }

    fn add_line(&mut self, Line { inputs, listed, absent, created, distributions }: Line) {
        for path in created {
            // It is reported before it is tried, and may have failed.
            let is_made = |path: &String| !self.watch.was_there(path);
            let path = self.name(&path).filter(is_made);
            self.reported.created.extend(path);
        }
        inputs.iter().for_each(|path| self.add_input(path));
        for path in listed {
            let path = self.name(&path);
            self.reported.listed.extend(path);
        }
        for path in absent {
            let path = self.name(&path);
            self.reported.absent.extend(path);
        }
        if let Some(distributions) = distributions {
            self.reported.distributions.get_or_insert_default().extend(distributions);
        }
    }

    /// A folder stands for everything below it.
    fn add_input(&mut self, given: &str) {
        let (mut pending, mut visited) = (Vec::from_iter(self.name(given)), BTreeSet::new());
        if pending.is_empty() {
            // The results folder is no input, but a user's own files in it are.
            let folder = relative(self.scope.root, &resolved(self.scope.root, given));
            let entries = self.scope.entries(&folder.to_string_lossy()).unwrap_or_default();
            pending.extend(entries.iter().filter_map(|entry| self.name(entry)));
        }
        while let Some(path) = pending.pop() {
            let Some(real) =
                self.scope.root.join(&path).canonicalize().ok().filter(|it| it.is_dir())
            else {
                self.reported.files.insert(path);
                continue;
            };
            // Links can make a loop.
            if visited.insert(real) {
                for entry in self.scope.entries(&path).unwrap_or_default() {
                    let is_there = self.scope.root.join(&entry).symlink_metadata().is_ok();
                    let dangles = is_there && !self.scope.root.join(&entry).exists();
                    pending.extend(self.name(&entry).filter(|_| !dangles));
                }
                self.reported.listed.insert(path);
            }
        }
    }

    /// The path from the registry, unless it can be no input or the run has made it.
    fn name(&mut self, given: &str) -> Option<String> {
        if self.name_bytes > limits::INPUT_NAMES_BYTES {
            let limit = limits::INPUT_NAMES_BYTES >> 20;
            self.fail(format!(
                "the paths of the inputs pass the limit of {limit} MiB; exclude a large folder with \
                 a `!pattern` in `sources`, and list a file that names its version"
            ));
            return None;
        }
        let whole = resolved(self.scope.root, given);
        let path = relative(self.scope.root, &whole);
        let name = path.to_string_lossy().into_owned();
        let counts =
            !whole.starts_with(self.scratch) && !self.is_own(&name) && self.scope.admits(&path);
        let Reported { files, listed, absent, .. } = &self.reported;
        if counts && ![files, listed, absent].iter().any(|known| known.contains(&name)) {
            self.name_bytes += name.len().max(limits::INPUT_NAME_FLOOR);
        }
        counts.then_some(name)
    }

    fn is_own(&self, path: &str) -> bool {
        let mut way = Path::new(path).ancestors().filter_map(Path::to_str);
        way.any(|part| self.reported.created.contains(part))
    }

    fn fail(&mut self, why: String) {
        self.reported.fault.get_or_insert(why);
    }
}

/// What the links in a fixture's folder lead to, within the project or its repository. Nobody else
/// would report it: the fixture need not open it, and a proof opens only the link.
pub(super) fn linked(root: &Path, folder: &Path) -> Vec<String> {
    let home = root.ancestors().find(|it| it.join(".git").exists()).unwrap_or(root);
    let target = |entry: walkdir::DirEntry| {
        let target = entry.path().parent()?.join(entry.path().read_link().ok()?);
        let target = resolved(root, &target.to_string_lossy());
        (target.starts_with(home) && target.exists()).then(|| target.to_string_lossy().into_owned())
    };
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten();
    entries.filter(walkdir::DirEntry::path_is_symlink).filter_map(target).collect()
}

/// Absolute, and with no `..`. Links are kept, since they may be pointed elsewhere later.
fn resolved(root: &Path, given: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in root.join(given).components() {
        if part != Component::ParentDir {
            path.push(part);
            continue;
        }
        if path.is_symlink() {
            path = path.canonicalize().unwrap_or(path);
        }
        path.pop();
    }
    // The project may be reached through a link.
    let is_root =
        |part: &&Path| *part == root || part.canonicalize().is_ok_and(|real| real == root);
    let alias = (!path.starts_with(root)).then(|| path.ancestors().find(is_root)).flatten();
    alias
        .and_then(|alias| path.strip_prefix(alias).ok())
        .map_or(path.clone(), |rest| root.join(rest))
}

fn relative(root: &Path, path: &Path) -> PathBuf {
    let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    let path = PathBuf::from_iter(up.chain(path.components().skip(shared)));
    if path.as_os_str().is_empty() { ".".into() } else { path }
}
