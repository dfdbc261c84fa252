//! Moves many files at once, and counts what was moved.

use std::fmt;
use std::ops::AddAssign;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::project::text::count;
use crate::record::results::FileKind;

/// How many parsed records are held in memory at once.
pub(super) const BATCH: usize = 2000;
/// Enough to hide the time that a small request spends on the way.
const REQUESTS_AT_ONCE: usize = 16;
/// A file is held in memory while it moves, so larger ones go one by one.
const SMALL_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Transfer {
    pub records: usize,
    pub retractions: usize,
    /// Manifests, tables of examples and artifacts.
    pub files: usize,
}

impl Transfer {
    pub(super) fn of_one(kind: FileKind) -> Self {
        let is = |it| usize::from(kind == it);
        let files = is(FileKind::Attachment) + is(FileKind::Artifact);
        Self { records: is(FileKind::Record), retractions: is(FileKind::Retraction), files }
    }

    /// Copies each item, which comes with its size in bytes. It stops at the first error.
    pub(super) fn of_all<T: Send>(
        items: impl IntoIterator<Item = (T, u64)>,
        copy: impl Fn(T) -> Result<Self> + Sync,
    ) -> Result<Self> {
        let (small, large): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|(_, size)| *size <= SMALL_BYTES);
        let mut moved = Vec::new();
        if !small.is_empty() {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(REQUESTS_AT_ONCE.min(small.len()))
                .build()?;
            let each = small.into_par_iter().with_max_len(1).map(|(item, _)| copy(item));
            moved = pool.install(|| each.collect::<Result<_>>())?;
        }
        let mut total = Self::default();
        for one in moved.into_iter().map(Ok).chain(large.into_iter().map(|(item, _)| copy(item))) {
            total += one?;
        }
        Ok(total)
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl AddAssign for Transfer {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.retractions += other.retractions;
        self.files += other.files;
    }
}

impl fmt::Display for Transfer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kinds = [
            (self.records, "record"),
            (self.retractions, "retraction"),
            (self.files, "other file"),
        ];
        let moved = kinds.into_iter().filter(|(number, _)| *number > 0);
        match &Vec::from_iter(moved.map(|(number, noun)| count(number, noun)))[..] {
            [] => write!(formatter, "nothing new"),
            [only] => write!(formatter, "{only}"),
            [first @ .., last] => write!(formatter, "{} and {last}", first.join(", ")),
        }
    }
}
