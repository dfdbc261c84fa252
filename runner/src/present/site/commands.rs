//! The commands that reproduce a proof's page, ready for a shell.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::analysis::remedy::Sweep;
use crate::evidence::{CellStatus, JudgedRecord, ProofStatus, SeedState};
use crate::project::cell::COMMAND_BACKEND;
use crate::project::shell;
use crate::project::text::{self, operand};
use crate::record::project::{Project, RESULTS_FOLDER};

/// Where the project and its records are. It holds no absolute path that the user did not type.
pub(crate) struct Location {
    /// `--root` and `--results`, each with its value.
    pub(super) flags: Vec<String>,
    results: PathBuf,
    has_root: bool,
}

#[derive(Serialize)]
pub(super) struct Commands {
    /// Otherwise they are for the folder that `report` ran in, and have a `--root`.
    in_project: bool,
    /// Each with its purpose.
    lines: Vec<(String, String)>,
}

impl Location {
    /// From the flags as they were given.
    pub(crate) fn of(project: &Project, root: Option<&Path>, results: Option<&Path>) -> Self {
        // `report` may have run in a subfolder, of which a reader knows nothing.
        let here = std::env::current_dir().unwrap_or_default();
        let subfolder = here.strip_prefix(&project.root).ok().filter(|_| root.is_none());
        let results = results.map(|path| operand(&subfolder.unwrap_or(Path::new("")).join(path)));
        let root = root.map(operand);
        let given = [("--root", &root), ("--results", &results)].into_iter();
        let flags = given.filter_map(|(flag, path)| {
            Some([flag.to_owned(), path.as_ref()?.display().to_string()])
        });
        Self {
            flags: flags.flatten().collect(),
            has_root: root.is_some(),
            results: results.unwrap_or_else(|| root.unwrap_or_default().join(RESULTS_FOLDER)),
        }
    }

    fn command(&self, arguments: &str) -> String {
        format!("{} {arguments}{}", text::program(), shell::words(&self.flags))
    }
}

impl Commands {
    /// `shown` is the seed whose run the page shows.
    pub(super) fn of(
        project: &Project,
        location: &Location,
        judged: &ProofStatus,
        shown: &CellStatus,
    ) -> Self {
        let run = location.command(&judged.default_cell.rerun_arguments());
        let lines = [
            Some(("Run it".to_owned(), run)),
            failing_seed(location, judged),
            shown
                .counted()
                .or(judged.default_seed.counted())
                .and_then(|run| replay(project, location, run)),
            every_seed(location, judged),
            gate(project, location, judged),
        ];
        Self { in_project: !location.has_root, lines: lines.into_iter().flatten().collect() }
    }
}

/// The first seed that went wrong, other than the default one.
fn failing_seed(location: &Location, judged: &ProofStatus) -> Option<(String, String)> {
    let mut others = judged.base()?.cells.iter().filter(|(cell, _)| **cell != judged.default_cell);
    others.find_map(|(cell, status)| {
        let fate = match status.seed_state() {
            SeedState::Missed => "missed",
            SeedState::Unstable => "is unstable",
            SeedState::Crashed => "crashed",
            _ => return None,
        };
        let purpose = format!("Run seed {}, which {fate}", cell.seed);
        Some((purpose, location.command(&cell.rerun_arguments())))
    })
}

fn replay(
    project: &Project,
    location: &Location,
    JudgedRecord { stored, .. }: &JudgedRecord,
) -> Option<(String, String)> {
    let path = location.results.join(stored.path.strip_prefix(project.results.root()).ok()?);
    let command = location.command(&format!("replay {}", shell::word(&path.to_string_lossy())));
    let seed = stored.record.seed;
    Some((format!("Repeat the recorded run of seed {seed}, and compare it bit for bit"), command))
}

/// Stale and retracted seeds are among them, so that a rerun cannot quietly drop one.
fn every_seed(location: &Location, judged: &ProofStatus) -> Option<(String, String)> {
    let group = judged.base()?;
    let sweep = Sweep {
        proofs: vec![&judged.evidence.proof.id],
        variants: BTreeSet::new(),
        seeds: group.cells.iter().map(|(cell, _)| cell.seed).collect(),
        budgets: BTreeSet::new(),
        accelerator: group.target.accelerator,
        backend: Some(&group.target.backend),
        folders: &location.flags,
    };
    let has_others = sweep.seeds.iter().any(|seed| *seed != judged.default_cell.seed);
    has_others.then(|| ("Run every seed again".to_owned(), format!("{sweep} --force")))
}

fn gate(project: &Project, location: &Location, judged: &ProofStatus) -> Option<(String, String)> {
    // A gate that passes would mislead beside one that cannot.
    let lost = judged.matrices.iter().find(|matrix| matrix.is_lost() || matrix.tally.survived > 0);
    let lost = lost.map(|matrix| matrix.name);
    let matrix = lost.or(judged.promoted_by().pop().filter(|_| !judged.standing.is_failure()))?;
    let mut gate = format!("gate {} --matrix {matrix}", judged.evidence.proof.id);
    let (named, target) = (&project.registry.matrices[matrix], judged.target());
    if named.accelerators.is_empty() {
        gate += &format!(" --accelerator {}", target.accelerator);
        if named.backends.is_empty() && target.backend != COMMAND_BACKEND {
            gate += &format!(" --backend {}", target.backend);
        }
    }
    Some(("Check the stored evidence, without training".to_owned(), location.command(&gate)))
}
