//! The files of an earlier commit, in a temporary folder. The repository is only read, except that a
//! partial clone fetches the files that it lacks, all in one request.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::Git;
use super::project::{Project, RESULTS_FOLDER};
use crate::project::git;
use crate::project::{limits, registry, shell, text};

/// The specification of Git LFS allows no larger pointer.
const LFS_POINTER_BYTES: u64 = 1024;
/// They keep the user's settings from leaving files out, running hooks or downloading LFS objects.
const SETTINGS: [&str; 8] = [
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
    "filter.lfs.process=",
    "filter.lfs.smudge=",
    "filter.lfs.required=false",
];

pub(crate) struct Revision {
    /// The project's folder as it was.
    pub root: PathBuf,
    /// Where the commit has its records, if it has any.
    pub results: PathBuf,
    /// The parts of the commit that this machine does not have, each with the way to get it.
    pub lacking: Vec<String>,
    /// The repository's own folder, and its twin for the commit.
    top: PathBuf,
    tree: PathBuf,
    /// Stands for the root of the file system, so that paths may lead out of the tree.
    mirror: PathBuf,
    folder: TempDir,
}

/// The commit that `name` stands for, in the repository that holds `root`. It is an error if git
/// refuses to look, as it does in another user's checkout.
pub(crate) fn commit(root: &Path, name: &OsStr) -> Result<Option<String>> {
    if Git::top(root).is_none() {
        return Ok(None);
    }
    let mut spelled = name.to_owned();
    spelled.push("^{commit}");
    let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
    let output = git::command(root).args(verify).arg(spelled).output().context("cannot run git")?;
    let found = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    match output.status.code() {
        // `^main` verifies too, as a commit to exclude.
        Some(0) => Ok(found.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(found)),
        code if code == Some(1) || output.stderr.is_empty() => Ok(None),
        _ => bail!("git: {}", Git::complaint(&output.stderr)),
    }
}

impl Revision {
    pub(crate) fn check_out(project: &Project, commit: &str) -> Result<Self> {
        let top = locate(&project.root, "--show-toplevel")?;
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mirror = folder.path().canonicalize()?.join("mirror");
        let tree = mirror.join(top.strip_prefix("/")?);
        let as_it_was = |today: &Path| {
            let today = today.canonicalize().unwrap_or(today.to_owned());
            today.strip_prefix(&top).map(|below| tree.join(below))
        };
        let root = as_it_was(&project.root)?;
        let own = as_it_was(project.results.root()).ok();
        let results = root.join(RESULTS_FOLDER);
        let mut revision = Self { root, results, lacking: Vec::new(), top, tree, mirror, folder };
        let repositories = revision.unpack(Path::new(""), commit)?;
        ensure!(
            revision.root.join(registry::FILE_NAME).is_file(),
            "it has no {} in the project's folder",
            registry::FILE_NAME
        );
        // With --results, today's records may be in a scratch folder and the commit's in the usual one.
        if let Some(own) = own.filter(|results| results.is_dir()) {
            revision.results = own;
        }
        fs::create_dir_all(&revision.results)?;
        repositories.iter().try_for_each(|repository| revision.borrow_ignored(repository))?;
        Ok(revision)
    }

    /// Writes out a commit of the repository at `place` below the top, and then the commits that it
    /// names for its submodules. Returns the places of all these repositories.
    fn unpack(&mut self, place: &Path, commit: &str) -> Result<Vec<PathBuf>> {
        let (today, tree) = (self.top.join(place), self.tree.join(place));
        fs::create_dir_all(&tree)?;
        let git_folder = locate(&today, "--git-dir")?;
        let index = tempfile::tempdir_in(self.folder.path())?;
        // With a working tree of its own, the commit is unpacked by its own `.gitattributes`.
        let git = |arguments: &[&str]| {
            let mut git = git::command(&tree);
            git.env("GIT_DIR", &git_folder).env("GIT_WORK_TREE", &tree);
            git.env("GIT_INDEX_FILE", index.path().join("index"));
            Git::output(git.args(SETTINGS.iter().flat_map(|it| ["-c", it])).args(arguments))
        };
        git(&["read-tree", "--reset", "-u", commit])?;

        let objects = locate(&today, "--git-common-dir")?.join("lfs/objects");
        let mut is_whole = true;
        for name in entries(&git(&["ls-files", "-z", ":(attr:filter=lfs)"])?) {
            is_whole &= link_lfs_object(&tree.join(path(name)), &objects)?;
        }
        self.lacking.extend((!is_whole).then(|| {
            let folder = shell::word(&text::path(&today));
            format!(
                "some of its LFS files are not here: `git -C {folder} lfs fetch origin {commit}`"
            )
        }));

        let mut places = vec![place.to_owned()];
        for (commit, name) in entries(&git(&["ls-files", "-z", "--stage"])?).filter_map(submodule) {
            let place = place.join(name);
            let today = self.top.join(&place);
            let is_here = Git::top(&today) == Some(&today)
                && self::commit(&today, OsStr::new(commit))?.is_some();
            if is_here {
                places.extend(self.unpack(&place, commit)?);
            } else {
                self.lacking.push(format!(
                    "its submodule {} is not here at {commit:.12}: initialise it, and fetch that commit",
                    place.display()
                ));
            }
        }
        Ok(places)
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

    /// Links in the files, such as data, that the repository at `place` ignores today.
    fn borrow_ignored(&self, place: &Path) -> Result<()> {
        let today = self.top.join(place);
        let flags = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        for name in entries(&Git::output(git::command(&today).arg("ls-files").args(flags))?) {
            let name = path(name.strip_suffix(b"/").unwrap_or(name));
            let link = self.tree.join(place).join(name);
            // Nothing may be written through a link, whether it is ours or the commit's.
            let parent = link.parent().unwrap_or(&self.tree);
            let is_ours = parent.canonicalize().is_ok_and(|real| real == parent);
            if is_ours && !link.starts_with(&self.results) && link.symlink_metadata().is_err() {
                symlink(today.join(name), link)?;
            }
        }
        Ok(())
    }
}

/// Puts a link to its object in the place of an LFS pointer. False if the object is not here.
fn link_lfs_object(file: &Path, objects: &Path) -> Result<bool> {
    let pointer = limits::read_text(file, LFS_POINTER_BYTES).unwrap_or_default();
    let digest = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"));
    let is_digest = |text: &&str| text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let Some(digest) = digest.filter(is_digest) else { return Ok(true) };
    let object = objects.join(&digest[..2]).join(&digest[2..4]).join(digest);
    if !object.is_file() {
        return Ok(false);
    }
    fs::remove_file(file)?;
    symlink(object, file)?;
    Ok(true)
}

/// The commit and the path in an entry of `git ls-files --stage`, if it is of a submodule.
fn submodule(entry: &[u8]) -> Option<(&str, &Path)> {
    let mut fields = entry.strip_prefix(b"160000 ")?.splitn(2, |&byte| byte == b'\t');
    let (commit, _stage) = str::from_utf8(fields.next()?).ok()?.split_once(' ')?;
    Some((commit, path(fields.next()?)))
}

/// The folder that `git rev-parse` gives for a flag such as `--git-dir`.
fn locate(folder: &Path, flag: &str) -> Result<PathBuf> {
    let found = Git::output(git::command(folder).args(["rev-parse", flag]))?;
    Ok(folder.join(path(found.strip_suffix(b"\n").unwrap_or(&found))).canonicalize()?)
}

fn entries(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|entry| !entry.is_empty())
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
