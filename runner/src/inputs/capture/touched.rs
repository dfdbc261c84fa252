//! All that a run did to each path, gathered from its trace.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::inputs::digests::Stamp;
use crate::inputs::scope::{Kind, Scope};
use crate::inputs::trace::{self, Event, Found, Touch};
use crate::project::limits;

/// A run that was stopped for its many inputs is no pass. So many are enough to tell when its miss
/// goes stale, and spare the time of hashing the rest.
const KEPT_OF_TOO_MANY: usize = 10_000;

#[derive(Default)]
pub(super) struct Touches {
    /// By real path.
    pub paths: BTreeMap<PathBuf, Touched>,
    /// Why some reads could not be seen.
    pub unwatched: Vec<String>,
    module_folders: OnceLock<HashSet<PathBuf>>,
}

#[derive(Default)]
pub(super) struct Touched {
    /// What the run opened, while it was not yet the run's own.
    pub read: Option<Found>,
    /// What it found there otherwise, before it wrote.
    pub examined: Option<Found>,
    /// It looked for this name, and found nothing.
    pub missed: bool,
    pub listed: Option<Listed>,
    pub link: Option<(Stamp, PathBuf)>,
    pub is_beside_project: bool,
    pub written: Option<Written>,
    /// It read the file after making it.
    pub read_back: bool,
    is_writable: bool,
    pub is_linked: bool,
    pub is_removed: bool,
    /// The command named it as an input, so that it counts wherever it lies.
    pub is_declared: bool,
}

pub(super) struct Listed {
    pub only_by_python: bool,
    /// `None` for a listing that the command only reported.
    pub names: Option<[BTreeSet<String>; 2]>,
}

pub(super) struct Written {
    /// What was there before the first write.
    found: Found,
    /// Nothing of what it holds is older than the run.
    pub is_own: bool,
    pub was_made: bool,
    /// How many bytes of reports came before it.
    reported: u64,
}

impl Touches {
    pub(super) fn read(scope: &Scope, scratch: &Path) -> Self {
        let mut touches = Self::default();
        let Ok(file) = File::open(scratch.join(trace::FILE)) else {
            touches.unwatched.push("its trace was lost".to_owned());
            return touches;
        };
        // A worker that was killed may have left half a line.
        let lines = BufReader::new(file).lines().map_while(Result::ok);
        lines
            .filter_map(|line| serde_json::from_str(&line).ok())
            .for_each(|event| touches.add(event, true));
        if touches.paths.len() > limits::INPUTS && touches.made(scope).count() < KEPT_OF_TOO_MANY {
            let is_code = |path: &Path| crate::inputs::tools::is_code(path);
            let mut count = 0..;
            touches.paths.retain(|path, it| {
                is_code(path) || it.written.is_some() || count.next() < Some(KEPT_OF_TOO_MANY)
            });
        }
        touches
    }

    /// `is_live` says that the event was noted before its access, and not after the run.
    pub(super) fn add(&mut self, event: Event, is_live: bool) {
        let (path, touch) = match event {
            Event::At(path, touch) => (path, touch),
            Event::Unwatched(reason) => return self.unwatched.push(reason),
        };
        let it = self.paths.entry(path).or_default();
        let is_own = it.written.as_ref().is_some_and(|written| written.is_own);
        match touch {
            Touch::Read(Found::Nothing) | Touch::Examined(Found::Nothing) => {
                it.missed |= it.written.is_none() && !it.is_removed;
            }
            Touch::Read(_) if is_own => it.read_back = true,
            Touch::Read(found @ Found::File { .. }) => {
                // What was appended to or moved here is not what the run found, whatever its stamp says.
                let before = it.written.as_ref().map(|written| written.found.clone());
                it.read.get_or_insert(before.unwrap_or(found));
            }
            Touch::Read(found) | Touch::Examined(found) => {
                if it.written.is_none() {
                    it.examined.get_or_insert(found);
                }
            }
            Touch::Listed { by_python, names, claimed } => {
                let names = is_live.then(|| [names, claimed].map(BTreeSet::from_iter));
                it.listed.get_or_insert(Listed { only_by_python: true, names }).only_by_python &=
                    by_python;
            }
            Touch::Followed { stamp, target } => drop(it.link.get_or_insert((stamp, target))),
            Touch::Beside => it.is_beside_project = true,
            Touch::Wrote { found, keeps, was_made, reported } => {
                it.written
                    .get_or_insert(Written { found, is_own: false, was_made, reported })
                    .is_own |= !keeps;
            }
            Touch::Writable => it.is_writable = true,
            Touch::Linked => it.is_linked = true,
            Touch::Removed => it.is_removed = true,
        }
    }

    /// Whether the run itself wrote or removed what is, or was, at a real path.
    pub(super) fn was_altered_by_run(&self, path: &Path) -> bool {
        self.paths
            .get(path)
            .is_some_and(|it| it.was_written(path) || it.is_removed && !path.exists())
    }

    /// What the run wrote, of which it matters who made it.
    pub(super) fn made<'t>(&'t self, scope: &'t Scope) -> impl Iterator<Item = &'t Path> {
        let is_claimed =
            |path| matches!(scope.kind(path, false), Kind::Plain | Kind::TrackedArtifact);
        let written = self.paths.iter().filter(|(path, it)| it.was_written(path));
        written.map(|(path, _)| path.as_path()).filter(move |path| is_claimed(path))
    }

    /// What the run set out to write, and left as it was.
    pub(super) fn unwritten(&self) -> impl Iterator<Item = &Path> {
        let failed =
            self.paths.iter().filter(|(path, it)| it.written.is_some() && !it.was_written(path));
        failed.map(|(path, _)| path.as_path())
    }

    /// The paths strictly below a folder.
    pub(super) fn below<'t>(
        &'t self,
        folder: &'t Path,
    ) -> impl Iterator<Item = (&'t PathBuf, &'t Touched)> {
        use std::ops::Bound::{Excluded, Unbounded};
        self.paths
            .range::<Path, _>((Excluded(folder), Unbounded))
            .take_while(move |it| it.0.starts_with(folder))
    }

    /// The folders from which Python source was read. Ask only once every touch has been added.
    pub(super) fn module_folders(&self) -> &HashSet<PathBuf> {
        self.module_folders.get_or_init(|| {
            let modules =
                self.read_files().filter(|path| path.extension().is_some_and(|it| it == "py"));
            modules.filter_map(Path::parent).map(Path::to_owned).collect()
        })
    }

    /// The files that the run read and had not made.
    pub(super) fn read_files(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(|(_, it)| it.read.is_some()).map(|(path, _)| path.as_path())
    }
}

impl Touched {
    /// For a read that was reported `at` this byte. If the run wrote the file only afterwards, it
    /// read what was there before.
    pub(super) fn order_reported_read(&mut self, at: u64) {
        if let Some(Written { found: found @ Found::File { .. }, reported, .. }) = &self.written
            && at < *reported
        {
            self.read.get_or_insert(found.clone());
        }
    }

    /// A call is heard before it is made, and may then have failed.
    pub(super) fn was_written(&self, path: &Path) -> bool {
        let opened = self.read.as_ref().filter(|_| self.is_writable);
        self.written.as_ref().map(|written| &written.found).or(opened).is_some_and(|found| {
            match found {
                Found::File { stamp: Some(before), .. } => {
                    !path.metadata().is_ok_and(|now| Stamp::of(&now) == *before)
                }
                _ => true,
            }
        })
    }
}
