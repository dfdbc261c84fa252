//! Cells that are counted together, though they ran on different versions of a library.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::counting::CellStatus;
use crate::project::text::some_of;

/// The versions of each library that has more than one.
#[derive(Default, Serialize)]
pub(crate) struct MixedVersions(BTreeMap<String, Vec<String>>);

impl MixedVersions {
    /// A run that does not name a library may not have used it, and so disagrees with none.
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a CellStatus<'a>>) -> Self {
        let mut seen = BTreeMap::<&String, BTreeSet<&String>>::new();
        for run in cells.filter_map(CellStatus::counted) {
            for (library, version) in &run.stored.record.environment.versions {
                seen.entry(library).or_default().insert(version);
            }
        }
        let mixed = seen.into_iter().filter(|(_, versions)| versions.len() > 1);
        Self(
            mixed
                .map(|(library, all)| (library.clone(), all.into_iter().cloned().collect()))
                .collect(),
        )
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for MixedVersions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let each = self.0.iter().map(|(library, all)| format!("{library} ({})", some_of(all)));
        write!(formatter, "its cells mix versions of {}", some_of(&Vec::from_iter(each)))
    }
}
