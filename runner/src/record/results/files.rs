//! Reads the files of one proof, and sorts them into records and damage.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use super::damaged::Damaged;
use super::layout::{is_json, tombstone};
use super::retraction::Retraction;
use super::stored::{Stored, read_record};
use crate::project::name::ProofId;
use crate::project::registry::Check;

/// What one folder holds.
#[derive(Debug, Default)]
pub(crate) struct ProofFiles {
    /// Oldest first.
    pub records: Vec<Stored>,
    pub damaged: Vec<Damaged>,
    /// Damaged files that were retracted.
    pub set_aside: Vec<(PathBuf, Retraction)>,
}

/// What one file of a folder turns out to be.
enum Found {
    Record(Box<Stored>),
    SetAside(PathBuf, Retraction),
}

impl ProofFiles {
    pub(super) fn load(folder: &Path, misplaced: Vec<PathBuf>, proof: &ProofId) -> Self {
        let names = match file_names(folder) {
            Ok(names) => names,
            Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeSet::new(),
            Err(error) => {
                return Self {
                    damaged: vec![Damaged::new(folder, error.into())],
                    ..Self::default()
                };
            }
        };
        // Each path, and whether it may have a tombstone.
        let own = names.iter().filter(|name| is_json(name));
        let own = own.map(|name| (folder.join(name), names.contains(&tombstone(name))));
        let paths = Vec::from_iter(own.chain(misplaced.into_iter().map(|path| (path, true))));
        Self::read(paths, |_| Some(proof))
    }

    /// Each path comes with whether it may have a tombstone. `owner` gives the proof whose record
    /// a file has to be, if there is one.
    pub(super) fn read<'a>(
        paths: Vec<(PathBuf, bool)>,
        owner: impl Fn(&Path) -> Option<&'a str> + Sync,
    ) -> Self {
        let read = |(path, has_tombstone): (PathBuf, bool)| {
            let retraction = match has_tombstone {
                true => Retraction::of(&path)?,
                false => None,
            };
            let record = read_record(&path).and_then(|record| match owner(&path) {
                Some(proof) if *record.proof != *proof => Err(Damaged::new(
                    &path,
                    anyhow!("it is a record of {}, not of {proof}", record.proof),
                )),
                _ => Ok(record),
            });
            match (record, retraction) {
                (Ok(record), retraction) => {
                    Ok(Found::Record(Box::new(Stored::new(path, record, retraction))))
                }
                (Err(_), Some(retraction)) => Ok(Found::SetAside(path, retraction)),
                (Err(damaged), None) => Err(damaged),
            }
        };
        let mut files = Self::default();
        for result in paths.into_par_iter().with_min_len(32).map(read).collect::<Vec<_>>() {
            match result {
                Ok(Found::Record(stored)) => files.records.push(*stored),
                Ok(Found::SetAside(path, retraction)) => files.set_aside.push((path, retraction)),
                Err(damaged) => files.damaged.push(damaged),
            }
        }
        files.records.sort_by_cached_key(|stored| stored.record.started_at);
        files.retract_copies();
        files
    }

    /// Works out what `checks` ask of each table of examples, so that judging needs no I/O.
    pub(crate) fn break_down_examples(&mut self, checks: &[Check]) {
        self.vet(|stored| {
            stored.record.examples.iter_mut().try_for_each(|it| it.break_down(checks))
        });
    }

    /// Counts as damaged each record with examples that fails `test`, unless it was retracted.
    pub(super) fn vet(&mut self, test: impl Fn(&mut Stored) -> Result<()> + Sync) {
        let with_examples = self.records.iter_mut().filter(|it| it.record.examples.is_some());
        let failure = |stored: &mut Stored| {
            let error = test(stored).err().filter(|_| stored.retraction.is_none())?;
            Some(Damaged::new(&stored.path, error))
        };
        let damaged: Vec<Damaged> =
            Vec::from_iter(with_examples).into_par_iter().filter_map(failure).collect();
        let paths = BTreeSet::from_iter(damaged.iter().map(|damaged| &damaged.path));
        self.records.retain(|stored| !paths.contains(&stored.path));
        self.damaged.extend(damaged);
    }

    /// A tombstone withdraws a run, under whatever other names it was copied.
    fn retract_copies(&mut self) {
        let retracted =
            self.records.iter().filter_map(|it| Some((it.id.clone(), it.retraction.clone()?)));
        let retracted = BTreeMap::from_iter(retracted);
        for stored in self.records.iter_mut().filter(|stored| stored.retraction.is_none()) {
            stored.retraction = retracted.get(&stored.id).cloned();
        }
    }
}

/// Leaves out dotfiles, which is what drafts are.
fn file_names(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            names.insert(name.into());
        }
    }
    Ok(names)
}
