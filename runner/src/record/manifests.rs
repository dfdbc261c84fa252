//! Gives records that have been read their manifests. Records that have one manifest share it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{Record, attachments, schema_1};
use crate::inputs::Manifest;
use crate::project::text;

#[derive(Default)]
pub(super) struct Manifests {
    /// By the file that each was read from, since a copy in another folder may be damaged.
    stored: HashMap<PathBuf, Arc<Manifest>>,
    /// By `code`, and by which of its inputs were observed.
    of_schema_1: HashMap<(String, BTreeSet<String>), Arc<Manifest>>,
}

impl Manifests {
    /// `locate` gives the file of the manifest that has a digest.
    pub(super) fn of(
        &mut self,
        record: &Record,
        locate: &dyn Fn(&str) -> Result<PathBuf>,
    ) -> Result<Arc<Manifest>> {
        let fingerprint = &record.fingerprint;
        match &fingerprint.manifest_digest {
            Some(digest) => self.open(digest, locate),
            None if fingerprint.named.inputs.is_none() => {
                bail!("its fingerprint names no manifest")
            }
            None => {
                let key = (fingerprint.code.clone(), fingerprint.named.observed.clone());
                let read = || Arc::new(schema_1::manifest(record));
                Ok(Arc::clone(self.of_schema_1.entry(key).or_insert_with(read)))
            }
        }
    }

    fn open(
        &mut self,
        digest: &str,
        locate: &dyn Fn(&str) -> Result<PathBuf>,
    ) -> Result<Arc<Manifest>> {
        let path = locate(digest)?;
        if let Some(known) = self.stored.get(&path) {
            return Ok(Arc::clone(known));
        }
        let read = attachments::read(&path, digest).and_then(|bytes| {
            Manifest::from_lines(&bytes, digest, |build| self.open(build, locate))
        });
        let manifest =
            Arc::new(read.with_context(|| format!("its manifest {}", text::path(&path)))?);
        self.stored.insert(path, Arc::clone(&manifest));
        Ok(manifest)
    }
}
