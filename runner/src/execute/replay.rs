//! Which record an argument of `replay` means, where its cell is to run, and what it comes to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::events::Reporter;
use super::{load, worker};
use crate::inputs::{Change, Comparison, Sight};
use crate::project::cell::{Cell, Mode, Target};
use crate::project::device::Accelerator;
use crate::project::exit::Exit;
use crate::project::registry::{BASE_VARIANT, Proof};
use crate::project::text::{self, some_of};
use crate::record::difference::Difference;
use crate::record::project::Project;
use crate::record::results::Stored;
use crate::record::{Record, fingerprint};

/// The device that was asked for. What is left out is as recorded.
#[derive(Clone, Copy)]
pub(crate) struct Wish<'a> {
    pub accelerator: Option<Accelerator>,
    pub backend: Option<&'a str>,
}

/// A replay that is ready to run.
pub(crate) struct Replay<'p> {
    pub proof: &'p Proof,
    /// The record's file, as it is shown.
    pub path: String,
    pub record: Record,
    pub cell: Cell,
}

impl<'p> Replay<'p> {
    pub(crate) fn plan(project: &'p Project, name: &str, wish: Wish) -> Result<Self> {
        let is_path = name.contains('/') || name.ends_with(".json");
        let Stored { path, record, .. } = match is_path {
            true => Stored::open(Path::new(name))?,
            false => choose(project, project.registry.proof(name)?, wish)?,
        };
        let path = text::path(&path);
        ensure!(
            record.has_result(),
            "{path} is the record of an error, with no measurements to compare"
        );
        let proof = project.registry.proof(&record.proof)?;
        let changed = changed_code(project, proof, &record)?;
        if record.fingerprint.manifest.entries.is_empty() {
            warn!("{path} has no manifest beside it, so this may run other code");
        } else if !changed.is_empty() {
            warn!("{path} is stale ({} changed), so this runs other code", some_of(&changed));
        }
        let target = wish.target(project, proof, &record.environment.target())?;
        Ok(Self { proof, path, cell: Cell { target, ..record.cell() }, record })
    }

    /// The threads that the replay needs: those of the record, unless they cannot have mattered.
    pub(crate) fn threads(&self, project: &Project) -> usize {
        let recorded = &self.record.environment;
        let takes_any = |target| project.suite.takes_any_threads(target);
        let target = recorded.target();
        if takes_any(&target) || takes_any(&self.cell.target) { 1 } else { recorded.threads }
    }

    /// Runs the cell again, and stores nothing.
    pub(crate) fn run(
        &self,
        project: &Project,
        options: &worker::Options,
        cancel: &AtomicBool,
        reporter: &dyn Reporter,
    ) -> Finding {
        let Self { cell, record, .. } = self;
        let python_hash_seed = record.environment.python_hash_seed.clone();
        let options =
            &worker::Options { python_hash_seed, rebuilds_fixtures: true, ..options.clone() };
        match worker::execute(project, cell, &record.params, options, cancel, reporter) {
            Ok(Some(again)) => match again.error.as_ref().filter(|_| !again.has_result()) {
                Some(error) => Finding::Error(format!("the replay failed: {error}")),
                None => Finding::Compared(Box::new(Difference::between(record, &again))),
            },
            Ok(None) => Finding::Interrupted("the replay was interrupted"),
            Err(error) => Finding::Error(format!("the replay could not run: {error:#}")),
        }
    }
}

impl Wish<'_> {
    fn applies_to(self, proof: &Proof) -> bool {
        self.accelerator.is_some() || (self.backend.is_some() && proof.module().is_some())
    }

    fn target(self, project: &Project, proof: &Proof, recorded: &Target) -> Result<Target> {
        let accelerator = self.accelerator.unwrap_or(recorded.accelerator);
        if proof.module().is_none() {
            return project.target(proof, accelerator, None);
        }
        let kept = (accelerator == recorded.accelerator).then_some(&*recorded.backend);
        let asked = project.suite.probe(Some(accelerator), self.backend.or(kept));
        // `--backend cuda` alone is enough to move a CPU record, since cuda has no CPU.
        let may_move =
            self.accelerator.is_none() && self.backend.is_some_and(|name| name != recorded.backend);
        match asked {
            Err(_) if may_move => project.suite.probe(None, self.backend),
            asked => asked,
        }
    }
}

/// The full record of a proof that is most worth replaying.
fn choose(project: &Project, proof: &Proof, wish: Wish) -> Result<Stored> {
    let evidence = load::evidence(project, proof)?;
    evidence.damaged.iter().for_each(|damaged| warn!("{damaged}"));
    let usable = |stored: &&Stored| {
        stored.retraction.is_none()
            && stored.record.mode == Mode::Full
            && stored.record.has_result()
    };
    let (moved, reference) = (wish.applies_to(proof), project.default_cell(proof)?.target);
    let mut devices = BTreeMap::new();
    // Of equals the last is taken, which is the newest.
    let best = evidence.records.iter().filter(usable).max_by_key(|stored| {
        let (record, target) = (&stored.record, stored.record.environment.target());
        // A device that is named is to confirm the CPU, and not an earlier run of its own.
        let confirms = moved.then_some((
            target.accelerator == Accelerator::Cpu,
            target == reference,
            record.variant == BASE_VARIANT,
        ));
        // Committed evidence may come from a GPU that this machine lacks.
        let can_run = moved
            || proof.module().is_none()
            || *devices
                .entry(target)
                .or_insert_with_key(|target| project.suite.open(target).is_ok());
        let same_code = changed_code(project, proof, record).is_ok_and(|names| names.is_empty());
        (can_run, same_code, evidence.is_current(record), confirms)
    });
    best.cloned().with_context(|| {
        format!("{0} has no complete full record to replay; start with `run {0}`", proof.id)
    })
}

/// The inputs in which this binary differs from the one that made the record.
fn changed_code(project: &Project, proof: &Proof, record: &Record) -> Result<Vec<String>> {
    if record.fingerprint.scheme != fingerprint::SCHEME {
        return Ok(vec!["scheme".to_owned()]);
    }
    let declared = project.declared(proof, Some(&record.environment.backend))?;
    let pair = (&*record.fingerprint.manifest, &declared);
    let Comparison { changed, suspected, .. } =
        project.compare(proof, Sight::Everything, [pair])?.remove(0);
    Ok(Change::names(changed.iter().chain(&suspected)))
}

/// What one replay came to.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Finding {
    Error(String),
    #[serde(rename = "error")]
    Interrupted(&'static str),
    #[serde(untagged)]
    Compared(Box<Difference>),
}

impl Finding {
    pub(crate) fn exit(&self) -> Exit {
        match self {
            Self::Compared(difference) if difference.is_identical => Exit::Pass,
            Self::Compared(_) => Exit::Miss,
            Self::Error(_) => Exit::Incomplete,
            Self::Interrupted(_) => Exit::Interrupted,
        }
    }
}
