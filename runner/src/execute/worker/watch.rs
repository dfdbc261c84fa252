//! Notices files that change while a command runs, which leaves it unknown what ran. Digests alone
//! would not show an edit that was undone in time.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use crate::record::digests::{self, Stamp};

pub(super) struct Watch<'a> {
    root: &'a Path,
    started: SystemTime,
    /// Of the files that were known beforehand.
    stamps: BTreeMap<String, Stamp>,
}

impl<'a> Watch<'a> {
    pub(super) fn start<'n>(root: &'a Path, names: impl Iterator<Item = &'n String>) -> Self {
        let stamp = |name: &String| {
            let file = root.join(name).metadata().ok().filter(|file| file.is_file())?;
            Some((name.clone(), Stamp::of(&file)))
        };
        Self { root, stamps: names.filter_map(stamp).collect(), started: SystemTime::now() }
    }

    /// Whether a file was written, replaced or removed since the start. For one that was not known
    /// then, this rests on the file system's clock.
    pub(super) fn has_changed(&self, name: &str) -> bool {
        let file = self.root.join(name).metadata().ok();
        let is_new = |file: &_| digests::changed_at(file) > self.started;
        let mut way = Path::new(name).ancestors().filter(|part| *part != Path::new(""));
        let relinked = way.any(|part| {
            let link = self.root.join(part).symlink_metadata();
            link.is_ok_and(|link| link.is_symlink() && is_new(&link))
        });
        relinked
            || match self.stamps.get(name) {
                Some(before) => file.as_ref().map(Stamp::of) != Some(*before),
                None => file.is_some_and(|file| file.is_file() && is_new(&file)),
            }
    }
}
