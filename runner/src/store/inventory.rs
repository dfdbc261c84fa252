//! What each side holds, and so what the other lacks.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result, anyhow, bail};

use super::connection::Store;
use super::transfer::Transfer;
use crate::project::limits;
use crate::record::results::{
    Damaged, FileKind, RecordId, ResultsFolder, TOMBSTONE_SUFFIX, has_digest_in_name, run_of,
};

pub(crate) struct Inventory<'a> {
    pub(super) store: &'a Store<'a>,
    pub(super) here: Listing,
    pub(super) there: Listing,
    /// The names under which the two sides hold different records. Neither can be copied.
    pub(super) conflicts: Vec<Damaged>,
}

/// The kind and the size of each file of one side, by name.
#[derive(Default)]
pub(super) struct Listing(BTreeMap<String, (FileKind, u64)>);

impl<'a> Inventory<'a> {
    pub(crate) fn take(store: &'a Store) -> Result<Self> {
        let (here, there) = thread::scope(|scope| {
            let here = scope.spawn(|| store.results.list());
            let there = store.bucket.list("");
            (here.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), there)
        });
        let here = Listing::new(store.results, here.with_context(|| store.cannot("sync with"))?);
        let there = Listing::new(store.results, there.with_context(|| store.cannot("read"))?);
        store.known().extend(there.0.keys().cloned());
        let mut inventory = Self { store, here, there, conflicts: Vec::new() };
        inventory.find_conflicts().with_context(|| store.cannot("read"))?;
        Ok(inventory)
    }

    pub(crate) fn records_in_store(&self) -> usize {
        self.there.of_kind(FileKind::Record).count()
    }

    /// A record's own name holds a digest of it. Only one that was renamed, edited or cut short
    /// can share a name with another, and then a miss could hide behind a pass.
    fn find_conflicts(&mut self) -> Result<()> {
        let Self { store, here, there, .. } = &*self;
        let is_retracted =
            |side: &Listing, name: &str| side.has(&format!("{name}{TOMBSTONE_SUFFIX}"));
        let doubtful =
            there.of_kind(FileKind::Record).filter(|&(name, size)| match here.size(name) {
                // Whoever retracted it may have seen only a damaged copy, and not the miss that it holds.
                Some(own) if has_digest_in_name(name) => {
                    !is_retracted(there, name) && (own != size || is_retracted(here, name))
                }
                Some(_) => true,
                None => false,
            });
        let conflicts = Mutex::new(Vec::new());
        Transfer::of_all(doubtful.map(|(name, size)| ((name, size), size)), |(name, size)| {
            let path = store.results.root().join(name);
            let theirs =
                if size <= limits::RECORD_BYTES { store.bucket.get(name, size)? } else { None };
            let ours = limits::read(&path, limits::RECORD_BYTES).ok();
            if let Some(problem) = difference(
                ours.as_deref(),
                theirs.as_deref(),
                &path,
                is_retracted(here, name) && has_digest_in_name(name),
            ) {
                conflicts
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(Damaged::new(&path, anyhow!(problem)));
            }
            Ok(Transfer::default())
        })?;
        self.conflicts = conflicts.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.conflicts.sort_by(|a, b| a.path.cmp(&b.path));
        // Which of the two records such a tombstone withdraws cannot be told.
        for Damaged { path, .. } in &self.conflicts {
            let tombstone = format!("{}{TOMBSTONE_SUFFIX}", self.store.results.name_of(path));
            self.here.0.remove(&tombstone);
            self.there.0.remove(&tombstone);
        }
        Ok(())
    }

    /// Fails if a record was left behind, for a conflict or for one of these `other` reasons.
    pub(super) fn require_whole(&self, other: &[Damaged]) -> Result<()> {
        let mut left = self.conflicts.iter().chain(other);
        let Some(Damaged { path, problem }) = left.next() else { return Ok(()) };
        let more = match left.count() {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        bail!("{}: {problem}{more}. All else was copied", crate::project::text::path(path))
    }
}

/// Two layouts of one record do not differ. One that `is_withdrawn` here may be damaged in the store.
fn difference(
    ours: Option<&[u8]>,
    theirs: Option<&[u8]>,
    path: &Path,
    is_withdrawn: bool,
) -> Option<&'static str> {
    if ours == theirs {
        return None;
    }
    match [ours, theirs].map(|bytes| RecordId::in_file(bytes?, path)) {
        [_, None] if is_withdrawn => None,
        [None, _] => Some(
            "it is damaged, and the store has its own copy; remove this one with any retraction of it, and pull",
        ),
        [_, None] => {
            Some("the store's copy of it is damaged; remove that from the store, and push")
        }
        [ours, theirs] => {
            (ours != theirs).then_some("the store has another record of that name; rename this one")
        }
    }
}

impl Listing {
    pub(super) fn new(
        results: &ResultsFolder,
        files: impl IntoIterator<Item = (String, u64)>,
    ) -> Self {
        let with_kind =
            |(name, size): (String, u64)| results.kind_of(&name).map(|kind| (name, (kind, size)));
        Self(files.into_iter().filter_map(with_kind).collect())
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn size(&self, name: &str) -> Option<u64> {
        self.0.get(name).map(|(_, size)| *size)
    }

    fn of_kind(&self, kind: FileKind) -> impl Iterator<Item = (&str, u64)> {
        let own = self.0.iter().filter(move |(_, (its, _))| *its == kind);
        own.map(|(name, (_, size))| (name.as_str(), *size))
    }

    /// The files of one kind that this side has and the `other` lacks.
    pub(super) fn not_in<'s>(
        &'s self,
        other: &'s Self,
        kind: FileKind,
    ) -> impl Iterator<Item = (&'s str, u64)> {
        self.of_kind(kind).filter(|(name, _)| !other.has(name))
    }

    /// The records that the `other` side lacks, or of which it may lack an artifact. Only a record
    /// can say which files in its folder are artifacts, and not somebody's own.
    pub(super) fn records_due_to(&self, other: &Self) -> Vec<(&str, u64)> {
        let runs = HashSet::<_>::from_iter(
            self.not_in(other, FileKind::Artifact).filter_map(|(name, _)| run_of(name)),
        );
        let is_due = |(name, _): &(&str, _)| {
            !other.has(name) || run_of(name).is_some_and(|run| runs.contains(&run))
        };
        self.of_kind(FileKind::Record).filter(is_due).collect()
    }
}
