//! Finds and removes the files that no verdict needs. What still counts, a miss, and what was
//! retracted stay.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::load;
use super::worker::{self, Outdated};
use crate::evidence::{Evidence, Misses};
use crate::project::cell::Mode;
use crate::project::exit::Fault;
use crate::project::registry::Proof;
use crate::project::text;
use crate::record::artifacts::{Removable, removable};
use crate::record::fingerprint;
use crate::record::project::Project;
use crate::record::store::{Damaged, Stored};

pub(crate) struct Pruning {
    pub stale: Vec<PathBuf>,
    pub smoke: Vec<PathBuf>,
    pub drafts: Vec<PathBuf>,
    /// The folders of those stale and smoke records.
    pub artifacts: Vec<Removable>,
    pub fixtures: Vec<Outdated>,
    /// They might hold a miss, and so stay.
    pub damaged: Vec<Damaged>,
    pub kept: usize,
    /// How many of those kept are stale misses. An undone edit would make them current again.
    pub stale_misses: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    KeptAsStaleMiss,
    Removed,
}

impl Pruning {
    pub(crate) fn find(project: &Project, proofs: &[&Proof], with_misses: bool) -> Result<Self> {
        let (mut stale, mut smoke, mut damaged, mut kept) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let (mut drafts, mut artifacts, mut stale_misses) = (Vec::new(), Vec::new(), 0);
        for proof in proofs {
            drafts.extend(project.store.abandoned_drafts(&proof.id));
            let mut files = project.store.load(&proof.id);
            files.records.extend(project.store.load_smoke(&proof.id).records);
            damaged.append(&mut files.damaged);
            if files.records.is_empty() {
                continue;
            }
            let evidence = load::evidence_from(project, proof, files)?;
            for (Stored { path, record, .. }, fate) in fates(project, &evidence, with_misses) {
                if fate == Fate::Removed {
                    let kind = if record.mode == Mode::Smoke { &mut smoke } else { &mut stale };
                    kind.push(path.clone());
                    artifacts.extend(removable(project, record));
                } else {
                    kept += 1;
                    stale_misses += usize::from(fate == Fate::KeptAsStaleMiss);
                }
            }
        }
        let fixtures = worker::outdated_fixtures(project);
        Ok(Self { stale, smoke, drafts, artifacts, fixtures, damaged, kept, stale_misses })
    }

    pub(crate) fn remove(&self) -> Result<()> {
        self.fixtures.iter().for_each(Outdated::remove);
        // Before their records, which are all that leads to them.
        self.artifacts.iter().try_for_each(|it| removed(&it.folder, it.remove()))?;
        let mut files = self.stale.iter().chain(&self.smoke).chain(&self.drafts);
        files.try_for_each(|path| removed(path, fs::remove_file(path)))
    }
}

fn fates<'e>(
    project: &Project,
    evidence: &'e Evidence,
    with_misses: bool,
) -> Vec<(&'e Stored, Fate)> {
    let misses = Misses::of(evidence);
    let fate = |stored @ Stored { record, retraction, .. }: &Stored| {
        let from_newer_runner = record.fingerprint.scheme > fingerprint::SCHEME;
        if retraction.is_some() || from_newer_runner || !project.store.is_in_place(stored) {
            Fate::Kept
        } else if record.mode == Mode::Smoke {
            Fate::Removed
        } else if evidence.is_current(record) || misses.stands(record) {
            Fate::Kept
        } else if !with_misses && misses.include(record) {
            Fate::KeptAsStaleMiss
        } else {
            Fate::Removed
        }
    };
    let all = evidence.records.iter().chain(&evidence.emulated);
    let mut fates = Vec::from_iter(all.map(|stored| (stored, fate(stored))));
    spare_creators(&project.root, &mut fates);
    fates
}

/// Keeps a record that alone says that a run made some file. Without it, that file would be a
/// change to a folder that the others listed, and their misses would go stale.
fn spare_creators(root: &Path, fates: &mut [(&Stored, Fate)]) {
    let kept = fates.iter().filter(|(_, fate)| *fate != Fate::Removed);
    let kept = Vec::from_iter(kept.map(|&(stored, _)| &stored.record.fingerprint));
    if kept.iter().all(|fingerprint| fingerprint.observed.is_empty()) {
        return;
    }
    let mut known = BTreeSet::from_iter(kept.iter().flat_map(|fingerprint| &fingerprint.created));
    // The newest first, since a record takes in what those before it made.
    for (stored, fate) in fates.iter_mut().rev().filter(|(_, fate)| *fate == Fate::Removed) {
        let created = &stored.record.fingerprint.created;
        if created.iter().any(|path| !known.contains(path) && root.join(path).exists()) {
            known.extend(created);
            *fate = Fate::Kept;
        }
    }
}

fn removed(path: &Path, result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| Fault(format!("cannot remove {}", text::path(path)))),
    }
}
