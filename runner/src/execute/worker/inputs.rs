//! Establishes what a command ran on, once it has ended.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::end::End;
use super::protocol::Report;
use super::written;
use crate::evidence::{changes_unseen_by, counts_against};
use crate::inputs::capture::{self, Captured, Fault, SourceStamps};
use crate::inputs::made::Maker;
use crate::inputs::{Manifest, Sight};
use crate::project::cell::{COMMAND_BACKEND, Cell, Mode};
use crate::project::name::ProofId;
use crate::project::registry::{Params, Proof, is_untrained};
use crate::record::Record;
use crate::record::project::Project;

/// A command's run, as far as it is known before it starts.
pub(super) struct Started<'a> {
    pub project: &'a Project<'a>,
    pub proof: &'a Proof,
    pub command: &'a [String],
    pub maker: Maker,
    pub stamps: SourceStamps,
    pub scratch: &'a Path,
    pub params: &'a Params,
}

/// For each proof, the manifests of the misses that each cell had when this command first asked.
#[derive(Clone, Debug, Default)]
pub(crate) struct EarlierMisses(Arc<Mutex<BTreeMap<ProofId, MissesByCell>>>);

type MissesByCell = BTreeMap<Cell, Vec<Arc<Manifest>>>;

impl Started<'_> {
    /// The run's manifest, given what it had `before` it started. Its faults go into the report.
    pub(super) fn capture(&self, before: Manifest, report: &mut Report) -> Manifest {
        match self.try_capture(&before, report) {
            Ok(Captured { manifest, versions, faults, notes, asked_for_steps, params_read }) => {
                for Fault { cause, miss_stands } in faults {
                    report.end.worsen(End::of_fault(cause, miss_stands));
                }
                report.versions.extend(versions);
                report.notes.extend(notes);
                report.asked_for_steps = asked_for_steps;
                report.params_read = params_read;
                manifest
            }
            Err(error) => {
                report.end.worsen(End::Invalid(format!("{error:#}")));
                before
            }
        }
    }

    fn try_capture(&self, before: &Manifest, report: &Report) -> Result<Captured> {
        let Self { project, proof, command, maker, stamps, scratch, params } = self;
        project.digests().look_again();
        Ok(capture::capture(&capture::Run {
            scope: &project.scope(proof)?.ignoring(scratch),
            fixture_scopes: &project.fixture_scopes(proof)?,
            digests: project.digests(),
            maker,
            command,
            scratch,
            before,
            stamps,
            after: &project.declared(proof, None)?,
            inputs: &report.inputs,
            versions: &report.versions,
            is_untrained: is_untrained(params),
            has_params: !params.is_empty(),
            result_time: written::result_time(scratch),
        }))
    }
}

impl EarlierMisses {
    /// Adds to a new record, as they are now, the changed inputs that only an earlier miss of its
    /// cell read. Without them it could not be told from a pass that was made before they changed.
    pub(super) fn inherit(&self, project: &Project, record: &mut Record) -> Result<()> {
        if record.mode == Mode::Smoke || record.environment.backend != COMMAND_BACKEND {
            return Ok(());
        }
        let proof = project.registry.proof(&record.proof)?;
        let misses = {
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let by_cell = known.entry(proof.id.clone()).or_insert_with(|| misses(project, proof));
            by_cell.get(&record.cell()).cloned().unwrap_or_default()
        };
        // A miss needs nothing of the kind, and must not gain a new way to go stale.
        if misses.is_empty() || counts_against(proof, record) {
            return Ok(());
        }
        let (declared, own) = (project.declared(proof, None)?, &record.fingerprint.manifest);
        let pairs = misses.iter().map(|miss| (&**miss, &declared));
        let mut manifest = Manifest::clone(own);
        for (miss, comparison) in
            misses.iter().zip(project.compare(proof, Sight::Everything, pairs)?)
        {
            for change in changes_unseen_by(own, miss, &comparison) {
                change
                    .now
                    .clone()
                    .into_iter()
                    .for_each(|now| manifest.add(change.input.clone(), now));
            }
        }
        record.fingerprint.set_manifest(manifest);
        Ok(())
    }
}

fn misses(project: &Project, proof: &Proof) -> MissesByCell {
    let (mut files, mut by_cell) = (project.results.load(&proof.id), MissesByCell::new());
    files.break_down_examples(&proof.checks);
    let kept = files.records.into_iter().filter(|stored| stored.retraction.is_none());
    for record in kept.map(|stored| stored.record).filter(|record| counts_against(proof, record)) {
        by_cell.entry(record.cell()).or_default().push(record.fingerprint.manifest);
    }
    by_cell
}
