//! The commit that a run was made at.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::project::git;
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Git {
    pub revision: String,
    /// Something in the repository, other than the project's results, differs from the revision.
    pub dirty: bool,
}

impl Git {
    /// What a command prints. If it fails, the error holds git's own words.
    pub(super) fn output(git: &mut Command) -> Result<Vec<u8>> {
        let output = git.output().context("cannot run git")?;
        ensure!(output.status.success(), "git: {}", Self::complaint(&output.stderr));
        Ok(output.stdout)
    }

    pub(super) fn complaint(stderr: &[u8]) -> String {
        Vec::from_iter(String::from_utf8_lossy(stderr).split_whitespace()).join(" ")
    }

    /// The top of the repository that holds `folder`, found without starting git.
    pub(super) fn top(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// `None` without git, a repository or a first commit.
    pub(crate) fn of(root: &Path, results: &Path) -> Option<Self> {
        let top = Self::top(root)?;
        let mut git = git::command(root);
        git.args(["--no-optional-locks", "status", "--porcelain=v2", "--branch"]);
        // The user's settings can hide both new files and changed submodules.
        git.args(["--untracked-files=normal", "--ignore-submodules=none"]);
        // An input may lie anywhere in the repository, and not only beside the registry.
        git.args(["--", ":/", ":(exclude)results"]);
        let spellings = [Some(results.to_owned()), results.canonicalize().ok()];
        for results in spellings.iter().flatten().filter(|results| !root.starts_with(results)) {
            let inside = results.strip_prefix(top).ok();
            git.args(inside.map(|inside| format!(":(top,exclude,literal){}", inside.display())));
        }
        let output = git.output().ok()?;
        if !output.status.success() {
            warn_once!("records will name no commit. git: {}", Self::complaint(&output.stderr));
        }
        let status = String::from_utf8_lossy(&output.stdout);
        let revision = status.lines().find_map(|line| line.strip_prefix("# branch.oid "))?;
        let dirty = status.lines().any(|line| !line.starts_with('#'));
        (revision != "(initial)").then(|| Self { revision: revision.to_owned(), dirty })
    }
}
