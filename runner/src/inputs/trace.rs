//! The trace of a run: the first time that it touched each path in each way, and what it found.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::digests::Stamp;
use super::made::{Ledger, Maker};
use super::place::{any_path, unspelled};
use super::resolve::{Resolver, Step};
use super::scope::{Kind, SITE_FOLDERS, Scope};
use super::{caches, listing};
use crate::project::{limits, sources};

/// In a run's scratch folder, with an [`Event`] on each line.
pub(crate) const FILE: &str = "trace.jsonl";
/// Beside it, for `PROOF_INPUTS`.
pub(crate) const REPORTS_FILE: &str = "inputs.jsonl";
/// So many files of at most [`SMALL_BYTES`] are hashed as they are opened, which covers any
/// project's code. A miss can then be held to a file as it was, though the file is edited next.
const HASHED_AT_ONCE: usize = 1000;
const SMALL_BYTES: u64 = 1 << 20;

/// What a command is about to do to a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Access {
    Read,
    /// With `stat` or `access`, as a cache does.
    Examine,
    /// The same, but a link is not followed.
    ExamineName,
    ReadLink,
    /// Python lists folders merely to import from them, which other programs do not.
    List {
        by_python: bool,
    },
    /// Open it for writing, and empty it if `truncates`.
    Write {
        truncates: bool,
        reads: bool,
    },
    /// Make something new under this name, which fails if it is taken.
    Create,
    Remove,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Found {
    Nothing,
    Folder,
    /// The stamp is unknown for what a command only reported.
    File {
        stamp: Option<Stamp>,
        digest: Option<String>,
    },
    /// A pipe, a socket, a device or a link.
    Other,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Event {
    At(#[serde(with = "any_path")] PathBuf, Touch),
    /// Some of the run's reads cannot be seen, for this reason.
    Unwatched(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Touch {
    Read(Found),
    Examined(Found),
    /// `claimed` has the names that runs seemed to have made, and `names` the others.
    Listed {
        by_python: bool,
        names: Vec<String>,
        claimed: Vec<String>,
    },
    Followed {
        stamp: Stamp,
        #[serde(with = "any_path")]
        target: PathBuf,
    },
    /// It was reached from the project by `..`.
    Beside,
    /// With `keeps`, what was there before may still be part of it. `reported` is how many bytes
    /// of reports came before the write.
    Wrote {
        found: Found,
        keeps: bool,
        was_made: bool,
        reported: u64,
    },
    /// It was opened to be read and written, as a database is even by a run that only reads it.
    Writable,
    /// It was given a second name, which changes its `ctime`.
    Linked,
    Removed,
}

/// Turns accesses into events, each once.
pub(super) struct Recorder<'a> {
    scope: &'a Scope,
    ledger: &'a Ledger<'a>,
    maker: &'a Maker,
    resolver: Resolver,
    seen: HashMap<PathBuf, Seen>,
    /// How many of the paths in `seen` could be inputs.
    counted: usize,
    limit: usize,
    hashed: usize,
    /// The file of the command's reports while it runs. `None` once it has ended, when what is at
    /// a path is no longer what it found there.
    reports: Option<&'a Path>,
    /// Since they were last taken.
    pub events: Vec<Event>,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    read: bool,
    examined: bool,
    listed: [bool; 2],
    followed: bool,
    wrote: bool,
    is_writable: bool,
    /// Nothing of what it holds is older than the run.
    is_own: bool,
    is_counted: bool,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(
        scope: &'a Scope,
        ledger: &'a Ledger,
        maker: &'a Maker,
        reports: Option<&'a Path>,
    ) -> Self {
        let (resolver, limit) = (Resolver::new(scope.top()), limits::INPUTS);
        let (seen, events) = Default::default();
        Self { scope, ledger, maker, resolver, seen, counted: 0, limit, hashed: 0, reports, events }
    }

    /// Why the run must be stopped, once it has touched too many paths.
    pub(super) fn excess(&self) -> Option<String> {
        (self.counted > self.limit).then(|| {
            format!(
                "the run touched more than the limit of {} files; exclude a large folder with a \
                 `!pattern` in `sources`, and list a file that names its version",
                self.limit
            )
        })
    }

    /// Whether a path is bytecode that the command should not find. See [`caches`].
    pub(super) fn hides(&mut self, path: &Path) -> bool {
        caches::source_of(path).is_some_and(|source| {
            let source = self.resolver.name(&source);
            let is_source = matches!(
                self.scope.kind(&source, false),
                Kind::Plain | Kind::Download | Kind::System
            );
            is_source && !source.ancestors().any(caches::is_library)
        })
    }

    /// Notes an access to an absolute path, and gives the real path that it comes to.
    pub(super) fn see(&mut self, access: Access, path: &Path) -> PathBuf {
        let source = (access == Access::Read).then(|| caches::source_of(path)).flatten();
        let named = self.resolver.name(source.as_deref().unwrap_or(path));
        let seen = self.seen.get(&named).copied().unwrap_or_default();
        let is_repeated = match access {
            Access::Read => seen.read,
            Access::Examine | Access::ExamineName => seen.read || seen.examined,
            Access::List { by_python } => seen.listed[usize::from(by_python)],
            _ => false,
        };
        // Python examines thousands of installed files as it imports, and only its reads matter.
        let is_idle = matches!(access, Access::Examine | Access::ExamineName | Access::ReadLink)
            && self.scope.kind(&named, false) == Kind::Installed;
        if is_repeated || is_idle {
            self.note_steps();
            return named;
        }
        let (real, file) = match access {
            Access::Create | Access::Remove => {
                let file = named.symlink_metadata().ok();
                (named, file)
            }
            _ => self.resolver.follow(named.clone()),
        };
        let is_link = !self.resolver.steps.is_empty() && named_a_link(&self.resolver.steps, path);
        self.note_steps();
        if !(access == Access::ReadLink || access == Access::ExamineName && is_link) {
            self.note(access, &real, file.as_ref());
        }
        real
    }

    /// Notes that `from` is about to be renamed to `to`, with all that is in it.
    pub(super) fn see_move(&mut self, from: &Path, to: &Path) {
        let (from, to) = (self.resolver.name(from), self.resolver.name(to));
        self.note_steps();
        for entry in WalkDir::new(&from).follow_root_links(false).into_iter().flatten() {
            let old = entry.path();
            let new = PathBuf::from_iter(to.iter().chain(old.strip_prefix(&from).unwrap_or(old)));
            let is_own = self.seen.get(old).is_some_and(|seen| seen.is_own)
                || self.scope.kind(old, false) == Kind::Ignored;
            self.note_write(&new, new.symlink_metadata().ok().as_ref(), !is_own);
            self.note(Access::Remove, old, old.symlink_metadata().ok().as_ref());
        }
    }

    /// Notes that `from` is about to get the second name `to`, under which it would seem to be new.
    pub(super) fn see_hard_link(&mut self, from: &Path, to: &Path) {
        let from = self.see(Access::Read, from);
        self.events.push(Event::At(from, Touch::Linked));
        self.see(Access::Create, to);
    }

    fn note_steps(&mut self) {
        for step in std::mem::take(&mut self.resolver.steps) {
            let (path, touch) = match step {
                Step::Beside(path) => {
                    self.events.push(Event::At(path, Touch::Beside));
                    continue;
                }
                Step::Link { link, found, target } => {
                    (link, Touch::Followed { stamp: Stamp::of(&found), target })
                }
            };
            if !std::mem::replace(&mut self.entry(&path, false).followed, true) {
                self.events.push(Event::At(path, touch));
            }
        }
    }

    fn note(&mut self, access: Access, path: &Path, file: Option<&Metadata>) {
        let kind = self.scope.kind(path, file.is_some_and(Metadata::is_dir));
        if access == Access::Remove && file.is_some_and(|file| !file.is_file()) {
            self.resolver.forget();
        }
        if kind == Kind::Ignored || ["/proc", "/sys"].iter().any(|it| path.starts_with(it)) {
            return;
        }
        let is_data = matches!(kind, Kind::Plain | Kind::Download | Kind::TrackedArtifact);
        let is_live = self.reports.is_some();
        let seen = self.entry(path, is_data);
        let touch = match access {
            Access::Read if seen.read => return,
            Access::Read => {
                // A file that was not there may have come by the next try.
                seen.read = file.is_some();
                if file.is_none() && std::mem::replace(&mut seen.examined, true) {
                    return;
                }
                let hashes = is_data && !seen.is_own;
                Touch::Read(self.found(path, file, hashes))
            }
            Access::Examine | Access::ExamineName | Access::ReadLink => {
                if std::mem::replace(&mut seen.examined, true) {
                    return;
                }
                Touch::Examined(self.found(path, file, false))
            }
            Access::List { by_python } => {
                seen.listed[usize::from(by_python)] = true;
                let is_site = SITE_FOLDERS.iter().any(|site| path.ends_with(site));
                let names = match kind {
                    Kind::Installed if !is_site => return,
                    Kind::Plain | Kind::Download => {
                        listing::names(self.scope, path).unwrap_or_default()
                    }
                    _ => Default::default(),
                };
                let is_claimed =
                    |name: &String| self.ledger.is_claimed(&path.join(unspelled(name)));
                let (claimed, names) = names.into_iter().partition(is_claimed);
                Touch::Listed { by_python, names, claimed }
            }
            Access::Create if file.is_some() && is_live => {
                // `mkdir` is tried on folders that are there, and tells the command nothing new.
                let is_file = file.is_some_and(Metadata::is_file);
                if is_file {
                    self.note(Access::Examine, path, file);
                }
                return;
            }
            Access::Create => return self.note_write(path, None, false),
            Access::Write { truncates, reads } => {
                if reads && !truncates {
                    self.note(Access::Read, path, file);
                }
                if truncates || !reads || file.is_none() {
                    return self.note_write(path, file, !truncates && file.is_some());
                } else if std::mem::replace(&mut self.entry(path, false).is_writable, true) {
                    return;
                }
                Touch::Writable
            }
            Access::Remove if file.is_none() => return,
            Access::Remove => {
                if std::mem::take(&mut seen.wrote) {
                    self.ledger.release(path, self.maker);
                }
                Touch::Removed
            }
        };
        self.events.push(Event::At(path.to_owned(), touch));
    }

    fn note_write(&mut self, path: &Path, file: Option<&Metadata>, keeps: bool) {
        let kind = self.scope.kind(path, false);
        if file.is_some_and(|file| !file.is_file()) {
            self.resolver.forget();
        }
        let is_device = file.is_some_and(|it| !(it.is_file() || it.is_dir() || it.is_symlink()));
        if matches!(kind, Kind::Ignored | Kind::Installed | Kind::Hub) || is_device {
            return;
        }
        let seen = self.entry(path, false);
        if seen.wrote && (keeps || seen.is_own) {
            return;
        }
        (seen.wrote, seen.is_own, seen.read) = (true, !keeps, false);
        let was_made = file.is_some() && self.ledger.maker(path).is_some();
        if matches!(kind, Kind::Plain | Kind::TrackedArtifact) && self.reports.is_some() {
            // A failure shows when the claim is settled, if the file is still there by then.
            let _: io::Result<()> = self.ledger.claim(path, self.maker);
        }
        let found = self.found(path, file, false);
        let reported = self.reports.and_then(|file| file.metadata().ok()).map_or(0, |it| it.len());
        self.events
            .push(Event::At(path.to_owned(), Touch::Wrote { found, keeps, was_made, reported }));
    }

    fn entry(&mut self, path: &Path, counts: bool) -> &mut Seen {
        let seen = self.seen.entry(path.to_owned()).or_default();
        if counts && !seen.is_own && !std::mem::replace(&mut seen.is_counted, true) {
            self.counted += 1;
        }
        seen
    }

    fn found(&mut self, path: &Path, file: Option<&Metadata>, hashes: bool) -> Found {
        match file {
            None => Found::Nothing,
            Some(file) if file.is_dir() => Found::Folder,
            Some(file) if !file.is_file() => Found::Other,
            Some(_) if self.reports.is_none() => Found::File { stamp: None, digest: None },
            Some(file) => {
                let hashes = hashes && file.len() <= SMALL_BYTES && self.hashed < HASHED_AT_ONCE;
                self.hashed += usize::from(hashes);
                let digest = hashes.then(|| sources::digest(path).ok()).flatten();
                Found::File {
                    stamp: Some(Stamp::of(file)),
                    digest: digest.map(|it| it.to_string()),
                }
            }
        }
    }
}

/// Whether the last link that was followed has the name that the path ends in.
fn named_a_link(steps: &[Step], path: &Path) -> bool {
    matches!(steps.last(), Some(Step::Link { link, .. }) if link.file_name() == path.file_name())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::inputs::Layout;
    use crate::inputs::digests::Digests;
    use crate::project::registry::Reads;

    #[test]
    fn only_paths_that_could_be_inputs_count_towards_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let layout =
            Layout { results: root.join("results"), root: root.clone(), proofs: [].into() };
        let reads = Reads { sources: vec!["!large".into()], ..Reads::default() };
        let (scope, digests) = (Scope::new(layout, reads, None).unwrap(), Digests::default());
        let cell = r#"{"proof":"X","variant":"base","accelerator":"cpu","backend":"command","budget":"full","seed":1}"#;
        let maker = Maker { cell: serde_json::from_str(cell).unwrap(), started: SystemTime::now() };
        let ledger = Ledger::new(&root, &digests);
        let mut recorder =
            Recorder { limit: 3, ..Recorder::new(&scope, &ledger, &maker, Some(&root)) };
        for name in ["a", "b", "a", "large/1", "large/2", "/usr/lib/x", "c"] {
            recorder.see(Access::Read, &root.join(name));
        }
        assert_eq!(recorder.excess(), None);
        recorder.see(Access::Examine, &root.join("d"));
        assert!(recorder.excess().unwrap().contains("limit of 3 files"));
    }
}
