//! Finds and removes the files that no verdict needs. What still counts, a miss, and what was
//! retracted stay.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::load;
use super::worker::{self, Outdated};
use crate::project::cell::Mode;
use crate::project::exit::Fault;
use crate::project::registry::Proof;
use crate::project::text;
use crate::record::artifacts::removable;
use crate::record::fingerprint;
use crate::record::project::Project;
use crate::record::store::Damaged;

pub(crate) struct Pruning {
    pub stale: Vec<PathBuf>,
    pub smoke: Vec<PathBuf>,
    pub drafts: Vec<PathBuf>,
    /// The folders of those stale and smoke records.
    pub artifacts: Vec<PathBuf>,
    pub fixtures: Vec<Outdated>,
    /// They might hold a miss, and so stay.
    pub damaged: Vec<Damaged>,
    pub kept: usize,
    /// How many of those kept are stale misses. An undone edit would make them current again.
    pub stale_misses: usize,
}

impl Pruning {
    pub(crate) fn find(project: &Project, proofs: &[&Proof], with_misses: bool) -> Result<Self> {
        let (mut stale, mut smoke, mut damaged, mut kept) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let (mut drafts, mut artifacts, mut stale_misses) = (Vec::new(), BTreeSet::new(), 0);
        for proof in proofs {
            drafts.extend(project.store.abandoned_drafts(&proof.id));
            let mut files = project.store.load(&proof.id);
            files.records.extend(project.store.load_smoke(&proof.id).records);
            damaged.append(&mut files.damaged);
            if files.records.is_empty() {
                continue;
            }
            let evidence = load::evidence_from(project, proof, files)?;
            for stored in evidence.records.iter().chain(&evidence.emulated) {
                let record = &stored.record;
                let from_newer_runner = record.fingerprint.scheme > fingerprint::SCHEME;
                if stored.retraction.is_some() || from_newer_runner {
                    kept += 1;
                } else if record.mode == Mode::Smoke {
                    smoke.push(stored.path.clone());
                    artifacts.extend(removable(&project.store, record));
                } else if evidence.is_current(record) {
                    kept += 1;
                } else if !with_misses && evidence.holds_miss(record) {
                    kept += 1;
                    stale_misses += 1;
                } else {
                    stale.push(stored.path.clone());
                    artifacts.extend(removable(&project.store, record));
                }
            }
        }
        let (artifacts, fixtures) = (Vec::from_iter(artifacts), worker::outdated_fixtures(project));
        Ok(Self { stale, smoke, drafts, artifacts, fixtures, damaged, kept, stale_misses })
    }

    pub(crate) fn remove(&self) -> Result<()> {
        self.fixtures.iter().for_each(Outdated::remove);
        // Before their records, which are all that leads to them.
        self.artifacts.iter().try_for_each(|path| removed(path, fs::remove_dir_all(path)))?;
        let mut files = self.stale.iter().chain(&self.smoke).chain(&self.drafts);
        files.try_for_each(|path| removed(path, fs::remove_file(path)))
    }
}

fn removed(path: &Path, result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| Fault(format!("cannot remove {}", text::path(path)))),
    }
}
