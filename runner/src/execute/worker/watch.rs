//! Notices files that change while a command runs, which leaves it unknown what ran. Digests alone
//! would not show an edit that was undone in time.
//!
//! What is known beforehand is compared with how it was. The rest goes by the file system's clock.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::record::digests::{self, Stamp};
use crate::record::input::Input;
use crate::record::scope::Scope;

/// How far a file's time may lag behind the clock.
pub(super) const CLOCK_TICK: Duration = Duration::from_millis(10);

pub(super) struct Watch<'a> {
    root: &'a Path,
    started: SystemTime,
    /// `None` for a file that was absent.
    stamps: BTreeMap<String, Option<Stamp>>,
    pub listings: BTreeMap<String, BTreeSet<String>>,
}

impl<'a> Watch<'a> {
    pub(super) fn start<'n>(scope: &Scope<'a>, known: impl Iterator<Item = Input<'n>>) -> Self {
        let (mut stamps, mut listings) = (BTreeMap::new(), BTreeMap::new());
        for input in known {
            if let Input::Listing(folder) = input.itself() {
                listings.extend(scope.entries(folder).map(|paths| (folder.to_owned(), paths)));
            } else if let Some(path) = input.file() {
                stamps.insert(path.to_owned(), stamp(&scope.root.join(path)));
            }
        }
        Self { root: scope.root, stamps, listings, started: SystemTime::now() }
    }

    /// Whether a file was written, replaced or removed since the start.
    pub(super) fn has_changed(&self, name: &str) -> bool {
        let path = self.root.join(name);
        match self.stamps.get(name) {
            Some(before) => stamp(&path) != *before || self.is_rerouted(name, Metadata::is_symlink),
            None => {
                // A folder that was moved into place is newer than any change to its entries.
                let is_moved = |part: &Metadata| {
                    part.is_dir()
                        && part.modified().is_ok_and(|time| time < digests::changed_at(part))
                };
                path.metadata().is_ok_and(|file| file.is_file() && self.is_new(&file))
                    || self.is_rerouted(name, |part| part.is_symlink() || is_moved(part))
            }
        }
    }

    fn is_rerouted(&self, name: &str, can_reroute: impl Fn(&Metadata) -> bool) -> bool {
        let way = Path::new(name).ancestors().filter(|part| part.file_name().is_some());
        let mut parts = way.filter_map(|part| self.root.join(part).symlink_metadata().ok());
        parts.any(|part| self.is_new(&part) && can_reroute(&part))
    }

    /// Whether a known input was no file at the start.
    pub(super) fn was_absent(&self, name: &str) -> bool {
        self.stamps.get(name) == Some(&None)
    }

    /// Whether a path has been left as it was before the start.
    pub(super) fn was_there(&self, name: &str) -> bool {
        let file = self.root.join(name).metadata();
        file.is_ok_and(|file| digests::changed_at(&file) + CLOCK_TICK < self.started)
    }

    /// Whether a folder has gained or lost any of its `entries`, but for those in `created`.
    pub(super) fn listing_has_changed(
        &self,
        folder: &str,
        entries: &BTreeSet<String>,
        created: &BTreeSet<String>,
    ) -> bool {
        if let Some(before) = self.listings.get(folder) {
            return before.symmetric_difference(entries).any(|path| !created.contains(path));
        }
        let whole = self.root.join(folder);
        if whole.metadata().is_ok_and(|folder| !self.is_new(&folder)) {
            return false;
        }
        // Born since the start, or moved here. One that was only written to is no change.
        let has_come = |entry: Metadata| {
            let is_old = |time: std::io::Result<_>| time.is_ok_and(|time| time <= self.started);
            self.is_new(&entry) && (!is_old(entry.created()) || is_old(entry.modified()))
        };
        let mut others = entries.difference(created).map(|path| self.root.join(path));
        let parent = if folder == "." { Path::new("") } else { Path::new(folder) };
        let mut all = fs::read_dir(&whole).into_iter().flatten().flatten();
        let explained = created.iter().any(|path| Path::new(path).parent() == Some(parent))
            || all.any(|entry| entry.metadata().is_ok_and(|entry| self.is_new(&entry)));
        !explained || others.any(|path| path.symlink_metadata().is_ok_and(has_come))
    }

    fn is_new(&self, file: &Metadata) -> bool {
        digests::changed_at(file) > self.started
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().filter(Metadata::is_file).as_ref().map(Stamp::of)
}
