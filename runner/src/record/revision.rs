//! The files of an earlier commit, in a temporary folder. The repository is only read.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Git;
use super::project::{Project, RESULTS_FOLDER};
use crate::project::registry;

pub(crate) struct Revision {
    /// The project's folder as it was.
    pub root: PathBuf,
    /// Where the commit has its records, if it has any.
    pub results: PathBuf,
    /// The repository's own folder, and its twin for the commit.
    top: PathBuf,
    tree: PathBuf,
    /// Stands for the root of the file system, so that paths may lead out of the tree.
    mirror: PathBuf,
    _folder: TempDir,
}

/// The commit that `name` stands for, in the repository that holds `root`.
pub(crate) fn commit(root: &Path, name: &OsStr) -> Option<String> {
    let mut spelled = name.to_owned();
    spelled.push("^{commit}");
    let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
    let found = output(Git::command(root).args(verify).arg(spelled)).ok()?;
    let found = str::from_utf8(&found).ok()?.trim();
    // `^main` verifies too, as a commit to exclude.
    found.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| found.to_owned())
}

impl Revision {
    pub(crate) fn check_out(project: &Project, commit: &str) -> Result<Self> {
        let top = output(Git::command(&project.root).args(["rev-parse", "--show-toplevel"]))?;
        let top = path(top.strip_suffix(b"\n").unwrap_or(&top)).canonicalize()?;
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mirror = folder.path().canonicalize()?.join("mirror");
        let tree = mirror.join(top.strip_prefix("/")?);
        fs::create_dir_all(&tree)?;
        let git = || {
            let mut git = Git::command(&top);
            git.env("GIT_INDEX_FILE", mirror.with_file_name("index"));
            git.args(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]);
            git
        };
        output(git().args(["read-tree", commit]))?;
        output(git().args(["checkout-index", "--all", "--prefix"]).arg(tree.join("")))?;

        let as_it_was = |today: &Path| {
            let today = today.canonicalize().unwrap_or(today.to_owned());
            today.strip_prefix(&top).map(|below| tree.join(below))
        };
        let root = as_it_was(&project.root)?;
        ensure!(
            root.join(registry::FILE_NAME).is_file(),
            "it has no {} in the project's folder",
            registry::FILE_NAME
        );
        // With --results, today's records may be in a scratch folder and the commit's in the usual one.
        let own = as_it_was(project.store.root()).ok().filter(|results| results.is_dir());
        let results = own.unwrap_or(root.join(RESULTS_FOLDER));
        fs::create_dir_all(&results)?;
        let revision = Self { root, results, top, tree, mirror, _folder: folder };
        revision.borrow_unversioned()?;
        Ok(revision)
    }

    /// Whether the commit holds the crate of a compiled suite, which may instead have been installed.
    pub(crate) fn has_crate(&self) -> bool {
        let mut folders = self.root.ancestors().take_while(|folder| folder.starts_with(&self.tree));
        folders.any(|folder| folder.join("Cargo.toml").is_file())
    }

    /// Links in an input of today's project if it lies outside the repository, as a data set may.
    pub(crate) fn borrow_if_outside(&self, input: &Path) -> Result<()> {
        let Ok(real) = input.canonicalize() else { return Ok(()) };
        let fork = real.ancestors().take_while(|above| !self.top.starts_with(above)).last();
        if let Some(fork) = fork.filter(|fork| !fork.starts_with(&self.top)) {
            let link = self.mirror.join(fork.strip_prefix("/")?);
            if link.symlink_metadata().is_err() {
                symlink(fork, link)?;
            }
        }
        Ok(())
    }

    /// Links in today's ignored files and submodules, such as data, which a commit does not hold.
    fn borrow_unversioned(&self) -> Result<()> {
        let top = &self.top;
        let list = |flags: &[&str]| output(Git::command(top).args(["ls-files", "-z"]).args(flags));
        let ignored = list(&["--others", "--ignored", "--exclude-standard", "--directory"])?;
        let staged = list(&["--stage"])?;
        let submodules = entries(&staged)
            .filter(|entry| entry.starts_with(b"160000 "))
            .filter_map(|entry| entry.splitn(2, |&byte| byte == b'\t').nth(1));
        for name in entries(&ignored).chain(submodules) {
            let name = path(name.strip_suffix(b"/").unwrap_or(name));
            let link = self.tree.join(name);
            // Nothing may be written through a link, whether it is ours or the commit's.
            let parent = link.parent().unwrap_or(&self.tree);
            let is_ours = parent.canonicalize().is_ok_and(|real| real == parent);
            if is_ours && !link.starts_with(&self.results) {
                // A submodule is checked out as an empty folder.
                let _ = fs::remove_dir(&link);
                if link.symlink_metadata().is_err() {
                    symlink(top.join(name), link)?;
                }
            }
        }
        Ok(())
    }
}

fn entries(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|entry| !entry.is_empty())
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn output(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("cannot run git")?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
