//! What a submission freezes: a copy of the binary, the cells, and the fingerprints they were
//! planned under. It lies in the results folder, which every node must share anyway.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::execute::worker;
use crate::project::cell::Cell;
use crate::project::exit::Fault;
use crate::project::plan::Shard;
use crate::project::registry::Params;
use crate::project::store_address::StoreAddress;
use crate::project::{arithmetic, owned, text};
use crate::record::fingerprint::{self, Inputs};
use crate::record::project::Project;

const FOLDER: &str = ".slurm";
pub(super) const PLAN: &str = "plan.json";
pub(super) const SCRIPT: &str = "task.sh";
/// The hidden command that an array task runs.
pub(crate) const TASK_COMMAND: &str = "__slurm-task";

/// The work of a whole array.
#[derive(Serialize, Deserialize)]
pub(crate) struct Work {
    /// Longest first, so that dealing them out balances the tasks.
    pub cells: Vec<Cell>,
    pub force: bool,
    pub jobs: usize,
    pub options: worker::Options,
    /// Where each task pushes its records.
    pub store: Option<StoreAddress>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Frozen<W = Work> {
    work: W,
    tasks: usize,
    /// Of each cell.
    bundles: Vec<usize>,
    inputs: BTreeMap<String, Inputs>,
    variants: BTreeMap<String, Params>,
}

/// Makes the folder of a submission, which is removed again unless it is kept.
pub(super) fn freeze(
    project: &Project,
    work: &Work,
    bundles: &[usize],
    tasks: usize,
) -> Result<TempDir> {
    let mut frozen = Frozen {
        work,
        tasks,
        bundles: bundles.to_vec(),
        inputs: BTreeMap::new(),
        variants: BTreeMap::new(),
    };
    for cell in &work.cells {
        let params = project.registry.variants.params(&cell.variant)?;
        frozen.variants.entry(cell.variant.clone()).or_insert_with(|| params.into_owned());
        if !frozen.inputs.contains_key(&*cell.proof) {
            let declared = project.declared(project.registry.proof(&cell.proof)?, None)?;
            frozen.inputs.insert(cell.proof.to_string(), declared.digests());
        }
    }
    let parent = project.results.root().join(FOLDER);
    let write = || -> Result<TempDir> {
        owned::ignored_folder(&parent)?;
        let started = chrono::Utc::now().format("%Y-%m-%dT%H%M%SZ-").to_string();
        let folder = TempDir::with_prefix_in(started, &parent)?;
        let (binary, plan) = (binary(folder.path()), folder.path().join(PLAN));
        fs::copy(worker::own_binary()?, &binary)?;
        let has_same_bits = project.registry.proofs.iter().any(|proof| proof.has_same_bits());
        if let Some(library) = has_same_bits.then(arithmetic::library).flatten() {
            fs::copy(library, binary.with_file_name(arithmetic::LIBRARY))?;
        }
        fs::write(&plan, serde_json::to_vec(&frozen)?)?;
        fs::write(folder.path().join(SCRIPT), script(project, &binary, &plan)?)?;
        Ok(folder)
    };
    write().with_context(|| Fault(format!("cannot write to {}", text::path(&parent))))
}

pub(super) fn binary(folder: &Path) -> PathBuf {
    folder.join(text::program())
}

fn script(project: &Project, binary: &Path, plan: &Path) -> Result<Vec<u8>> {
    let quoted = |path: &Path| shlex::bytes::try_quote(path.as_os_str().as_bytes()).map(Vec::from);
    Ok([
        &b"#!/bin/sh\ncd "[..],
        &quoted(&project.root)?,
        b" && exec ",
        &quoted(binary)?,
        b" --results ",
        &quoted(project.results.root())?,
        format!(" {TASK_COMMAND} \"$SLURM_ARRAY_TASK_ID\" ").as_bytes(),
        &quoted(plan)?,
        b"\n",
    ]
    .concat())
}

impl Frozen {
    /// The share of task `index`, from 0, provided that its sources are still those it was planned for.
    /// The project is then held to them.
    pub(crate) fn thaw(path: &Path, index: usize, project: &Project) -> Result<Work> {
        let read = || Ok::<Self, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
        let Self { mut work, tasks, bundles, mut inputs, mut variants } =
            read().with_context(|| format!("cannot read {}", path.display()))?;
        let shard = Shard::new(index.saturating_add(1), tasks);
        let shard = shard.with_context(|| format!("the array has no task {index}"))?;
        let mut bundles = bundles.into_iter();
        work.cells.retain(|_| bundles.next().is_some_and(|bundle| shard.holds(bundle)));

        let (mut changed, mut held) = (Vec::from_iter(project.outdated()), BTreeMap::new());
        for cell in &work.cells {
            if let Some(then) = inputs.remove(&*cell.proof) {
                let now = project.declared(project.registry.proof(&cell.proof)?, None)?;
                changed.extend(fingerprint::differing(&then, &now.digests()));
                held.insert(cell.proof.clone(), then);
            }
            if variants.remove(&cell.variant).is_some_and(|then| {
                !project.registry.variants.params(&cell.variant).is_ok_and(|now| *now == then)
            }) {
                changed.push(format!("the variant {}", cell.variant));
            }
        }
        ensure!(
            changed.is_empty(),
            "refusing to run, as the sources have changed since submission: {}",
            text::some_of(&changed)
        );
        project.hold(held);
        Ok(work)
    }
}
