//! Copies from the store. A record comes last, after its files and its retraction. One that is
//! damaged is copied all the same, because it might hold a miss and must stand in a verdict's way.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};

use super::inventory::{Inventory, Listing};
use super::transfer::{BATCH, Transfer};
use crate::record::results::{Damaged, FileKind, TOMBSTONE_SUFFIX};
use crate::record::{Record, artifacts, attachments};

impl Inventory<'_> {
    pub(crate) fn pull(&mut self) -> Result<Transfer> {
        self.pull_all().with_context(|| self.store.cannot("pull from"))
    }

    /// After [`Self::pull`], those of the records that it brought which cannot be read.
    pub(crate) fn damaged_arrivals(&self) -> Vec<Damaged> {
        let new =
            Vec::from_iter(self.there.not_in(&self.here, FileKind::Record).map(|(name, _)| name));
        new.chunks(BATCH).flat_map(|names| self.store.results.load_named(names).damaged).collect()
    }

    fn pull_all(&mut self) -> Result<Transfer> {
        self.list_attachments_again()?;
        let Self { store, here, there, .. } = &*self;
        let mut pulled = Transfer::default();
        for kind in [FileKind::Attachment, FileKind::Retraction] {
            pulled += Transfer::of_all(there.not_in(here, kind), |name| self.copy(name, kind))?;
        }
        let (records, too_large): (Vec<_>, Vec<_>) = there
            .records_due_to(here)
            .into_iter()
            .partition(|(_, size)| *size <= FileKind::Record.limit());
        pulled += Transfer::of_all(records, |name| self.copy_record(name))?;

        let counts = too_large
            .into_iter()
            .filter(|(name, _)| !there.has(&format!("{name}{TOMBSTONE_SUFFIX}")));
        let left = |(name, _)| {
            let problem =
                anyhow!("the store's file is larger than any record can be; remove it there");
            Damaged::new(&store.results.root().join(name), problem)
        };
        self.require_whole(&Vec::from_iter(counts.map(left)))?;
        Ok(pulled)
    }

    /// A listing takes time, so it can show a record that was pushed meanwhile and miss its files.
    /// They were pushed before the record, and so a later listing has them.
    fn list_attachments_again(&mut self) -> Result<()> {
        let new = self.there.not_in(&self.here, FileKind::Record);
        let folders = BTreeSet::from_iter(
            new.map(|(name, _)| Path::new(name).with_file_name(attachments::FOLDER)),
        );
        let files = Mutex::new(Vec::new());
        Transfer::of_all(folders.iter().map(|it| (it, 0)), |folder| {
            let listed = self.store.bucket.list(&folder.to_string_lossy())?;
            files.lock().unwrap_or_else(PoisonError::into_inner).extend(listed);
            Ok(Transfer::default())
        })?;
        let files = files.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.there.extend(Listing::new(self.store.results, files));
        Ok(())
    }

    fn copy_record(&self, name: &str) -> Result<Transfer> {
        let (results, bytes) = (self.store.results, self.fetch(name)?);
        let mut pulled = Transfer::default();
        if let Ok(record) = Record::from_json(&bytes) {
            let folder = results.name_of(&artifacts::folder(results, &record));
            let listed = record.artifacts.keys().map(|artifact| format!("{folder}/{artifact}"));
            for artifact in listed.filter(|it| self.there.has(it) && !self.here.has(it)) {
                pulled += self.copy(&artifact, FileKind::Artifact)?;
            }
        }
        if !self.here.has(name) {
            results.receive(name, &bytes)?;
            pulled += Transfer::of_one(FileKind::Record);
        }
        Ok(pulled)
    }

    /// An attachment that is left out makes its records damaged, and an artifact decides nothing.
    fn copy(&self, name: &str, kind: FileKind) -> Result<Transfer> {
        let fits = self.there.size(name).is_some_and(|size| size <= kind.limit());
        let bytes = fits.then(|| self.fetch(name)).transpose()?;
        let promised =
            attachments::digest_in(Path::new(name)).filter(|_| kind == FileKind::Attachment);
        match bytes.filter(|bytes| promised.is_none_or(|it| it == attachments::digest(bytes))) {
            Some(bytes) => {
                self.store.results.receive(name, &bytes).map(|()| Transfer::of_one(kind))
            }
            None if kind == FileKind::Retraction => {
                Err(anyhow!("{name} is too large to be a retraction"))
            }
            None => {
                warn!(
                    "the store's {name} is damaged, and was not pulled; remove it there, and push it again"
                );
                Ok(Transfer::default())
            }
        }
    }

    fn fetch(&self, name: &str) -> Result<Vec<u8>> {
        let bytes = self.store.bucket.get(name, self.there.size(name).unwrap_or_default())?;
        bytes.with_context(|| format!("it lists {name}, and then does not have it"))
    }
}
