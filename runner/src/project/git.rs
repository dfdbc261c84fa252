//! The one way in which git is started, and the plain questions that are put to it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// `git`, in the repository that holds `folder`. A hook's variables would point it elsewhere.
pub(crate) fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for name in ["DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "PREFIX"] {
        git.env_remove(format!("GIT_{name}"));
    }
    git.env_remove("GIT_LITERAL_PATHSPECS").current_dir(folder).stdin(Stdio::null());
    git
}

/// What git prints, if it succeeds.
pub(crate) fn answer(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = command(folder).args(arguments).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Every file that the repository around `folder` tracks, with those of its submodules.
pub(crate) fn tracked(folder: &Path) -> Vec<PathBuf> {
    let Some(top) = folder.ancestors().find(|it| it.join(".git").exists()) else {
        return Vec::new();
    };
    let listing = command(top).args(["ls-files", "-z", "--recurse-submodules"]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    names.map(|name| top.join(OsStr::from_bytes(name))).collect()
}

/// Whether a file of the repository around `folder` is one that a clone would not have.
pub(crate) fn ignores(folder: &Path, file: &Path) -> bool {
    let check = command(folder).args(["check-ignore", "--quiet", "--"]).arg(file).output();
    check.is_ok_and(|output| output.status.success())
}
