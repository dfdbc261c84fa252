//! Finds and removes the files that no verdict needs. What still counts, a miss, and what was
//! retracted stay.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::load;
use super::worker::{self, Outdated};
use crate::evidence::{Evidence, Misses};
use crate::inputs::Sight;
use crate::project::cell::Mode;
use crate::project::exit::Fault;
use crate::project::registry::Proof;
use crate::project::text;
use crate::record::artifacts::{Removable, removable};
use crate::record::fingerprint;
use crate::record::project::Project;
use crate::record::results::{Damaged, Stored};

pub(crate) struct Pruning {
    pub stale: Vec<PathBuf>,
    pub smoke: Vec<PathBuf>,
    pub drafts: Vec<PathBuf>,
    /// The folders of those stale and smoke records.
    pub artifacts: Vec<Removable>,
    pub fixtures: Vec<Outdated>,
    /// The manifests and tables of examples that only those records need.
    attachments: Vec<PathBuf>,
    /// Claims on files that runs made, and that have since been removed.
    claims: Vec<PathBuf>,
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
        let mut attachments = Vec::new();
        for proof in proofs {
            drafts.extend(project.results.abandoned_drafts(&proof.id));
            let mut files = project.results.load(&proof.id);
            files.records.extend(project.results.load_smoke(&proof.id).records);
            if files.records.is_empty() {
                damaged.append(&mut files.damaged);
                continue;
            }
            let has_unread = !(files.damaged.is_empty() && files.set_aside.is_empty());
            // Another machine may have the libraries, variables and outside data that this one lacks.
            let evidence = load::evidence_from(project, proof, files, Sight::ProjectFiles)?;
            damaged.extend(evidence.damaged.iter().cloned());
            let fates = fates(project, &evidence, with_misses);
            let [going, staying] = [true, false].map(|goes| {
                Vec::from_iter(
                    fates.iter().filter(|it| (it.1 == Fate::Removed) == goes).map(|it| it.0),
                )
            });
            // A record that cannot be read may need any of them.
            if !has_unread && evidence.damaged.is_empty() {
                attachments.extend(project.results.attachments_only_of(&going, &staying));
            }
            for (Stored { path, record, .. }, fate) in fates {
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
        let claims = project.ledger().spent();
        Ok(Self {
            stale,
            smoke,
            drafts,
            artifacts,
            fixtures,
            attachments,
            claims,
            damaged,
            kept,
            stale_misses,
        })
    }

    pub(crate) fn remove(&self, project: &Project) -> Result<()> {
        self.fixtures.iter().for_each(Outdated::remove);
        self.claims.iter().for_each(|claim| drop(fs::remove_file(claim)));
        // Before their records, which are all that leads to them.
        for artifacts in &self.artifacts {
            let cannot = || Fault(format!("cannot remove {}", text::path(&artifacts.folder)));
            artifacts.remove().with_context(cannot)?;
        }
        // Attachments go last, since a record without them would be damaged.
        let mut files =
            self.stale.iter().chain(&self.smoke).chain(&self.drafts).chain(&self.attachments);
        files.try_for_each(|path| project.results.remove(path))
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
        if retraction.is_some() || from_newer_runner || !project.results.is_in_place(stored) {
            Fate::Kept
        } else if record.mode == Mode::Smoke {
            Fate::Removed
        } else if evidence.is_current(record) || !evidence.is_superseded(record) {
            Fate::Kept
        } else if !with_misses && misses.include(record) {
            Fate::KeptAsStaleMiss
        } else {
            Fate::Removed
        }
    };
    let all = evidence.records.iter().chain(&evidence.emulated);
    all.map(|stored| (stored, fate(stored))).collect()
}
