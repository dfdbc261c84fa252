//! Reads the records and today's fingerprints, so that counting them needs no I/O.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use crate::evidence::{Attempts, Ending, Evidence, EvidenceByProof, InputsToday, counts_against};
use crate::inputs::{Manifest, Sight};
use crate::project::cell::{Cell, Target};
use crate::project::plan::Plan;
use crate::project::registry::Proof;
use crate::project::text;
use crate::record::Outcome;
use crate::record::project::Project;
use crate::record::results::{Damaged, ProofFiles, Stored};

/// The full and ladder records of a proof. Fails if it cannot be fingerprinted.
pub(crate) fn evidence<'a>(project: &'a Project, proof: &'a Proof) -> Result<Evidence<'a>> {
    let mut files = project.results.load(&proof.id);
    files.damaged.extend(misses_under_other_ids(project, proof)?);
    evidence_from(project, proof, files, Sight::Everything)
}

pub(crate) fn evidence_from<'a>(
    project: &'a Project,
    proof: &'a Proof,
    mut files: ProofFiles,
    sight: Sight,
) -> Result<Evidence<'a>> {
    files.break_down_examples(&proof.checks);
    let today = today(project, proof, &files.records, sight)?;
    Ok(Evidence::new(&project.registry, project.suite, proof, files, today))
}

fn today(
    project: &Project,
    proof: &Proof,
    records: &[Stored],
    sight: Sight,
) -> Result<InputsToday> {
    let mut manifests = BTreeMap::<&String, BTreeMap<&str, &Manifest>>::new();
    for Stored { record, .. } in records {
        let manifest = &record.fingerprint.manifest;
        manifests.entry(&record.environment.backend).or_default().insert(manifest.id(), manifest);
    }
    let declared = Arc::new(project.declared_in_checkout(proof, None)?);
    let mut today = InputsToday { declared, ..InputsToday::default() };
    for (backend, manifests) in manifests {
        let declared = match proof.module() {
            Some(_) => Arc::new(project.declared_in_checkout(proof, Some(backend))?),
            None => Arc::clone(&today.declared),
        };
        let comparisons =
            project.compare(proof, sight, manifests.values().map(|it| (*it, &*declared)))?;
        let ids = manifests.keys().map(|id| (*id).to_owned());
        today.comparisons.insert(backend.clone(), ids.zip(comparisons).collect());
    }
    Ok(today)
}

/// The misses that this proof's code made under an ID that the registry no longer has. A new name
/// must not wash them away, so each stands in the way of a verdict as a damaged record does.
fn misses_under_other_ids(project: &Project, proof: &Proof) -> Result<Vec<Damaged>> {
    let mut found = Vec::new();
    for orphans in project.orphaned_misses() {
        let old = &orphans[0].record.proof;
        warn_once!(
            "{} holds a miss of {old}, which is not in the registry; if it was renamed, give it its \
             old ID again, and otherwise retract the record",
            text::path(orphans[0].path.parent().unwrap_or(&orphans[0].path))
        );
        let files = ProofFiles { records: orphans.clone(), ..ProofFiles::default() };
        let evidence = evidence_from(project, proof, files, Sight::Everything)?;
        let stands =
            |it: &&Stored| evidence.is_current(&it.record) && counts_against(proof, &it.record);
        found.extend(evidence.records.iter().filter(stands).map(|stored| Damaged {
            path: stored.path.clone(),
            problem: format!(
                "it is a miss of the code that {} runs, under the ID {old}, which is not in the \
                 registry; give the proof its old ID again, or retract the record",
                proof.id
            ),
        }));
    }
    Ok(found)
}

/// The stored evidence of each proof of a plan.
pub(crate) fn plan_evidence<'a>(
    project: &'a Project,
    plan: &Plan<'a>,
) -> Result<EvidenceByProof<'a>> {
    plan.proofs().map(|proof| Ok((&proof.id, evidence(project, proof)?))).collect()
}

/// A smoke sweep answers for the runs that it has just made, and for no others.
pub(crate) fn smoke_evidence<'a>(
    project: &'a Project,
    plan: &Plan<'a>,
    attempts: &Attempts,
) -> Result<EvidenceByProof<'a>> {
    let mut by_proof = BTreeMap::<_, ProofFiles>::new();
    for (cell, ending) in attempts {
        if let Ending::Recorded(stored) = ending {
            by_proof.entry(&cell.proof).or_default().records.push((**stored).clone());
        }
    }
    plan.proofs()
        .map(|proof| {
            Ok((
                &proof.id,
                evidence_from(
                    project,
                    proof,
                    by_proof.remove(&proof.id).unwrap_or_default(),
                    Sight::Everything,
                )?,
            ))
        })
        .collect()
}

/// As [`evidence`], but with no record to compare it to, a module need not be in this binary.
pub(crate) fn evidence_if_any<'a>(project: &'a Project, proof: &'a Proof) -> Result<Evidence<'a>> {
    if proof.module().is_some_and(|module| project.suite.module(module).is_err()) {
        let files = project.results.load(&proof.id);
        if files.records.is_empty() {
            return Ok(Evidence::new(
                &project.registry,
                project.suite,
                proof,
                files,
                InputsToday::default(),
            ));
        }
    }
    evidence(project, proof)
}

/// What the default seed of the proof that this one builds on comes to, on the same device.
pub(crate) fn primitive_outcome(
    project: &Project,
    proof: &Proof,
    target: &Target,
) -> Option<Outcome> {
    let primitive = project.registry.proof(proof.builds_on.as_ref()?).ok()?;
    let backend = Some(target.backend.as_str())
        .filter(|backend| project.suite.backends.names().contains(backend));
    let target = project.target(primitive, target.accelerator, backend).ok()?;
    let cell = Cell { target, ..project.default_cell(primitive).ok()? };
    let evidence = evidence(project, primitive).ok()?;
    evidence.status(&cell).outcome.filter(|_| evidence.damaged.is_empty())
}
