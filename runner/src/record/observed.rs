//! Holds the inputs that runs reported to the project as it is now.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::Record;
use super::fingerprint::Today;
use super::input::Input;
use super::project::Project;
use super::scope::Scope;
use crate::project::cell::Mode;
use crate::project::registry::Proof;
use crate::project::sources::is_installed;

/// The observed inputs of these records, as they are now.
pub(crate) fn today<'r>(
    project: &Project,
    proof: &Proof,
    records: impl Iterator<Item = &'r Record>,
) -> Result<Today> {
    let (mut names, mut created, mut codes) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut installed = BTreeSet::new();
    for Record { fingerprint, digest, .. } in records {
        created.extend(fingerprint.created.iter().cloned());
        let is_older = digest.is_none() && proof.module().is_none();
        if codes.insert((&fingerprint.code, &fingerprint.observed, is_older)) {
            names.extend(&fingerprint.observed);
            let listed = fingerprint.inputs.keys().filter(|_| is_older);
            installed.extend(listed.filter(|name| is_installed(&project.root, Path::new(name))));
        }
    }
    let today = digests(project, proof, &names | &installed, created)?;
    Ok(Today { installed: installed.into_iter().cloned().collect(), ..today })
}

fn digests(
    project: &Project,
    proof: &Proof,
    names: BTreeSet<&String>,
    created: BTreeSet<String>,
) -> Result<Today> {
    let (mut today, mut scopes) =
        (Today { created, ..Today::default() }, BTreeMap::<&str, Scope>::new());
    for name in names {
        let (key, owner, input) = match Input::named(name) {
            Input::OfFixture { fixture, input } => {
                (fixture, project.fixture(fixture), Input::named(input))
            }
            input => ("", Some(proof), input),
        };
        let scope = match (scopes.entry(key), owner) {
            (Entry::Occupied(entry), _) => entry.into_mut(),
            (Entry::Vacant(entry), Some(owner)) => entry.insert(project.scope(owner)?),
            (Entry::Vacant(_), None) => continue,
        };
        match scope.digest(input, &today.created) {
            Ok(digest) => drop(today.digests.insert(name.clone(), digest)),
            Err(error) => {
                warn_once!("cannot read the input {name}, so it counts as changed: {error}")
            }
        }
    }
    Ok(today)
}

/// The inputs of one build of a fixture, listed or observed, that are not as it found them.
pub(crate) fn changed_now(
    project: &Project,
    fixture: &Proof,
    record: &Record,
) -> Result<Vec<String>> {
    let code = project.code_now(fixture, Some(&record.environment.backend))?;
    let created = &project.earlier(fixture).created() | &record.fingerprint.created;
    let today = digests(project, fixture, record.fingerprint.observed.iter().collect(), created)?;
    Ok(record.fingerprint.changed_code(&code, &today))
}

/// Notes in a new record the inputs that only earlier runs of its cell had, as they are now.
/// Without that it could not be told from a record that was made before they changed.
pub(crate) fn inherit(project: &Project, record: &mut Record) -> Result<()> {
    if record.mode == Mode::Smoke {
        return Ok(());
    }
    let proof = project.registry.proof(&record.proof)?;
    let earlier = project.earlier(proof);
    let (cell, own) = (record.cell(), &record.fingerprint);
    let others = earlier.by_cell.get(&cell).into_iter().flatten().filter(|it| it.agrees_with(own));
    let names = others.flat_map(|other| &other.observed);
    let names = names.filter(|name| !own.inputs.contains_key(*name)).collect();
    let today = digests(project, proof, names, &earlier.created() | &own.created)?.digests;
    let known = today.into_iter().filter_map(|(name, digest)| Some((name, digest?)));
    record.fingerprint.inherited = known.collect();
    Ok(())
}
