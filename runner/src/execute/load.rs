//! Reads the records and today's fingerprints, so that counting them needs no I/O.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::evidence::{Attempts, Ending, Evidence, EvidenceByProof};
use crate::project::cell::{Cell, Target};
use crate::project::plan::Plan;
use crate::project::registry::Proof;
use crate::record::fingerprint::{Code, CurrentCode, Inputs, Today};
use crate::record::project::Project;
use crate::record::store::ProofFiles;
use crate::record::{Outcome, observed};

/// The full and ladder records of a proof. Fails if it cannot be fingerprinted.
pub(crate) fn evidence<'a>(project: &'a Project, proof: &'a Proof) -> Result<Evidence<'a>> {
    evidence_from(project, proof, project.store.load(&proof.id))
}

pub(crate) fn evidence_from<'a>(
    project: &'a Project,
    proof: &'a Proof,
    mut files: ProofFiles,
) -> Result<Evidence<'a>> {
    files.break_down_examples(&proof.checks);
    let backends =
        BTreeSet::from_iter(files.records.iter().map(|stored| &stored.record.environment.backend));
    let code_on =
        |backend: &String| Ok((backend.clone(), project.current_code(proof, Some(backend))?));
    let today = CurrentCode {
        by_backend: backends.into_iter().map(code_on).collect::<Result<_>>()?,
        on_any_backend: project.current_code(proof, None)?,
        observed: observed::today(
            project,
            proof,
            files.records.iter().map(|stored| &stored.record),
        )?,
    };
    Ok(Evidence::new(&project.registry, project.suite, proof, files, today))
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
                evidence_from(project, proof, by_proof.remove(&proof.id).unwrap_or_default())?,
            ))
        })
        .collect()
}

/// As [`evidence`], but with no record to compare it to, a module need not be in this binary.
pub(crate) fn evidence_if_any<'a>(project: &'a Project, proof: &'a Proof) -> Result<Evidence<'a>> {
    let files = project.store.load(&proof.id);
    if proof.module().is_none() || !files.records.is_empty() {
        return evidence_from(project, proof, files);
    }
    let unknown = CurrentCode {
        on_any_backend: Code::new(Inputs::new()).into(),
        by_backend: BTreeMap::new(),
        observed: Today::default(),
    };
    Ok(Evidence::new(&project.registry, project.suite, proof, files, unknown))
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
    evidence.standing(&cell).outcome.filter(|_| evidence.damaged.is_empty())
}
