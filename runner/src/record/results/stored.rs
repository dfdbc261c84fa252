//! A record that has been read from its file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::damaged::Damaged;
use super::retraction::Retraction;
use crate::project::exit::Fault;
use crate::project::limits;
use crate::record::attachments::{self, Kind};
use crate::record::manifests::Manifests;
use crate::record::{Record, seal};

/// Tells one run from another, wherever its record lies and however often it has been copied.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RecordId(String);

#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub id: RecordId,
    /// Where this copy lies, to show to the user. Only the results folder opens it.
    pub path: PathBuf,
    pub record: Record,
    pub retraction: Option<Retraction>,
}

impl Stored {
    pub(super) fn new(path: PathBuf, record: Record, retraction: Option<Retraction>) -> Self {
        Self { id: RecordId::of(&record), path, record, retraction }
    }

    /// Reads a record that the user named. No such file is bad usage, and a damaged one is a fault.
    /// One that was copied without its manifest can still be compared and replayed, and has an
    /// empty one.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        ensure!(path.is_file(), "there is no record at {}", path.display());
        let fault = |damaged: Damaged| Fault(damaged.to_string());
        let mut record = read_record(path).map_err(fault)?;
        let locate =
            |digest: &str| attachments::path(path.parent().unwrap_or(path), Kind::Manifest, digest);
        record.fingerprint.manifest = Manifests::default().of(&record, &locate).unwrap_or_default();
        Ok(Self::new(path.to_owned(), record, Retraction::of(path).map_err(fault)?))
    }
}

impl RecordId {
    fn of(record: &Record) -> Self {
        Self(record.digest.clone().unwrap_or_else(|| crate::inputs::digest(record)))
    }

    /// That of the record in a file's bytes, unless it is damaged.
    pub(crate) fn in_file(bytes: &[u8], path: &Path) -> Option<Self> {
        parse(bytes, path).ok().as_ref().map(Self::of)
    }
}

pub(super) fn read_record(path: &Path) -> Result<Record, Damaged> {
    let read = || parse(&limits::read(path, limits::RECORD_BYTES)?, path);
    read().map_err(|error| Damaged::new(path, error))
}

fn parse(bytes: &[u8], path: &Path) -> Result<Record> {
    let record = Record::from_json(bytes)?;
    seal::verify(&record, bytes, &path.file_name().unwrap_or_default().to_string_lossy())?;
    Ok(record)
}
