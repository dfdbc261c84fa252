//! The commit that a run was made at, and the one way in which git is started.

use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Git {
    pub revision: String,
    /// Something in the project, other than its results, differs from the revision.
    pub dirty: bool,
}

impl Git {
    /// `git`, in the repository that holds `folder`. A hook's variables would point it elsewhere.
    pub(crate) fn command(folder: &Path) -> Command {
        let mut git = Command::new("git");
        for name in ["DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "PREFIX"] {
            git.env_remove(format!("GIT_{name}"));
        }
        git.env_remove("GIT_LITERAL_PATHSPECS").current_dir(folder).stdin(Stdio::null());
        git
    }

    /// `None` without git, a repository or a first commit.
    pub(crate) fn of(root: &Path, results: &Path) -> Option<Self> {
        root.ancestors().find(|folder| folder.join(".git").exists())?;
        let mut git = Self::command(root);
        git.args([
            "--no-optional-locks",
            "status",
            "--porcelain=v2",
            "--branch",
            "--",
            ".",
            ":(exclude)results",
        ]);
        if let Ok(inside) = results.strip_prefix(root) {
            git.arg(format!(":(exclude,literal){}", inside.display()));
        }
        let output = git.output().ok()?;
        let status = String::from_utf8_lossy(&output.stdout);
        let revision = status.lines().find_map(|line| line.strip_prefix("# branch.oid "))?;
        let dirty = status.lines().any(|line| !line.starts_with('#'));
        (revision != "(initial)").then(|| Self { revision: revision.to_owned(), dirty })
    }
}
