//! Copies to the store. A record goes last, after its files and its retraction, so that whoever
//! sees it can judge it. What is damaged stays behind, since nothing in a store can be mended.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::connection::Store;
use super::inventory::Inventory;
use super::transfer::{BATCH, Transfer};
use crate::project::{limits, text};
use crate::record::results::{
    Damaged, FileKind, Retraction, Stored, TOMBSTONE_SUFFIX, has_digest_in_name,
};
use crate::record::{artifacts, attachments};

impl Inventory<'_> {
    pub(crate) fn push(&self) -> Result<Transfer> {
        self.push_all().with_context(|| self.store.cannot("push to"))
    }

    fn push_all(&self) -> Result<Transfer> {
        let Self { store, here, there, .. } = self;
        let (root, mut damaged) = (store.results.root(), Vec::new());
        let mut pushed = Transfer::of_all(here.not_in(there, FileKind::Attachment), |name| {
            // If a record needs one that cannot be read, it is that record which is found damaged.
            let path = root.join(name);
            read_attachment(&path)
                .map_or(Ok(Transfer::default()), |it| store.send(&path, FileKind::Attachment, it))
        })?;

        let mut tombstones = Vec::new();
        for (name, size) in here.not_in(there, FileKind::Retraction) {
            match Retraction::of(&root.join(name.strip_suffix(TOMBSTONE_SUFFIX).unwrap_or(name))) {
                Ok(_) => tombstones.push((root.join(name), size)),
                Err(unreadable) => damaged.push(unreadable),
            }
        }
        pushed +=
            Transfer::of_all(tombstones, |path| store.send_file(&path, FileKind::Retraction))?;

        for batch in here.records_due_to(there).chunks(BATCH) {
            let files =
                store.results.load_named(&Vec::from_iter(batch.iter().map(|(name, _)| *name)));
            pushed += Transfer::of_all(files.records.iter().map(|it| (it, 0)), |it| {
                store.send_record(it)
            })?;
            // A damaged record that was retracted is sent, so that the retraction stays in sight. A file
            // of another name may be the user's own, and hold anything.
            let is_record =
                |path: &&PathBuf| has_digest_in_name(&path.to_string_lossy()) && !path.is_symlink();
            let set_aside = files.set_aside.iter().map(|(path, _)| path).filter(is_record);
            pushed += Transfer::of_all(set_aside.map(|path| (path, 0)), |path| {
                let bytes = limits::read(path, limits::RECORD_BYTES);
                bytes.map_or(Ok(Transfer::default()), |bytes| {
                    store.send(path, FileKind::Record, bytes)
                })
            })?;
            let is_lacking = |it: &Damaged| !there.has(&store.results.name_of(&it.path));
            damaged.extend(files.damaged.into_iter().filter(is_lacking));
        }
        self.require_whole(&damaged)?;
        Ok(pushed)
    }
}

impl Store<'_> {
    /// Pushes the record of a run that has just ended, with no need of an inventory.
    pub(crate) fn push_record(&self, stored: &Stored) -> Result<Transfer> {
        self.send_record(stored).with_context(|| self.cannot("push to"))
    }

    fn send_record(&self, stored: &Stored) -> Result<Transfer> {
        let mut sent = Transfer::default();
        for path in self.results.attachments_of(stored)? {
            // A retracted record may have lost its table of examples, and is still worth showing.
            if self.lacks(&path) && (stored.retraction.is_none() || read_attachment(&path).is_ok())
            {
                sent += self.send(&path, FileKind::Attachment, read_attachment(&path)?)?;
            }
        }
        for path in
            artifacts::files(self.results, &stored.record).into_iter().filter_map(|(_, it)| it)
        {
            match self.bucket.can_hold(&self.results.name_of(&path)) {
                true => sent += self.send_file(&path, FileKind::Artifact)?,
                false => warn!(
                    "the store cannot hold the name of {}, so it stays here",
                    text::path(&path)
                ),
            }
        }
        sent += self.send_file(&stored.path, FileKind::Record)?;
        Ok(sent)
    }

    fn send_file(&self, path: &Path, kind: FileKind) -> Result<Transfer> {
        if !self.lacks(path) {
            return Ok(Transfer::default());
        }
        let bytes = limits::read(path, kind.limit());
        self.send(path, kind, bytes.with_context(|| format!("cannot read {}", text::path(path)))?)
    }

    fn send(&self, path: &Path, kind: FileKind, bytes: Vec<u8>) -> Result<Transfer> {
        let name = self.results.name_of(path);
        let is_new = self.lacks(path) && self.bucket.add(&name, bytes)?;
        self.known().insert(name);
        Ok(if is_new { Transfer::of_one(kind) } else { Transfer::default() })
    }

    fn lacks(&self, path: &Path) -> bool {
        !self.known().contains(&self.results.name_of(path))
    }
}

fn read_attachment(path: &Path) -> Result<Vec<u8>> {
    let bytes = attachments::read(path, attachments::digest_in(path).unwrap_or_default());
    bytes.with_context(|| format!("cannot read {}", text::path(path)))
}
