//! The one rule for which of a project's files the site may show the contents of.
//!
//! Only a file that the registry names is ever asked about. What a run was merely seen to read is
//! not, since nobody has chosen it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::project::limits;
use crate::record::ancestry::offline_git;

/// A larger file is taken to be data.
const SOURCE_BYTES: u64 = 256 << 10;

pub(super) struct Publishable {
    root: PathBuf,
    /// `None` outside a repository.
    listed: Option<Listed>,
}

/// The files that git neither ignores nor keeps behind a filter, as git-crypt and LFS do. There are
/// none if git does not answer.
struct Listed {
    tracked: HashSet<PathBuf>,
    untracked: HashSet<PathBuf>,
}

impl Publishable {
    pub(super) fn of(root: &Path) -> Self {
        let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
        Self { root: root.to_owned(), listed: in_repository.then(|| Listed::of(root)) }
    }

    /// The text of a file, unless it may be private, or is large or binary. A script that the
    /// proof's command names is shown before its first commit too.
    pub(super) fn text(&self, name: &Path, is_script: bool) -> Option<String> {
        let path = self.root.join(name).canonicalize().ok()?;
        let real = path.strip_prefix(self.root.canonicalize().ok()?).ok()?;
        let is_public = |name: &Path| is_in_sight(name) && self.is_shared(name, is_script);
        (is_public(name) && is_public(real)).then_some(())?;
        limits::read_text(&path, SOURCE_BYTES).ok().filter(|text| !text.contains('\0'))
    }

    fn is_shared(&self, name: &Path, is_script: bool) -> bool {
        match &self.listed {
            Some(listed) => {
                listed.tracked.contains(name) || is_script && listed.untracked.contains(name)
            }
            // A copy of a repository still says that some files are private, but not which.
            None => {
                let path = self.root.join(name);
                is_script || !path.ancestors().any(|folder| folder.join(".gitignore").exists())
            }
        }
    }
}

/// Whether a path stays inside the project, and is neither hidden nor a file of variables.
fn is_in_sight(name: &Path) -> bool {
    let is_visible = |part| match part {
        Component::Normal(name) => !name.as_bytes().starts_with(b"."),
        _ => false,
    };
    name.components().all(is_visible)
        && !name.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("env"))
}

impl Listed {
    fn of(root: &Path) -> Self {
        let list = |flags: &[&str]| {
            let mut git = offline_git(root);
            git.args(["ls-files", "-z", "--exclude-standard"]).args(flags);
            let output = git.output().ok().filter(|output| output.status.success())?;
            let paths = output.stdout.split(|byte| *byte == 0);
            Some(HashSet::<PathBuf>::from_iter(paths.map(|it| OsStr::from_bytes(it).into())))
        };
        let unfiltered = |kind| list(&[kind, "--", ":(attr:!filter)"]);
        let tracked = unfiltered("--cached").zip(list(&["--cached", "--ignored"]));
        Self {
            tracked: tracked.map(|(all, ignored)| &all - &ignored).unwrap_or_default(),
            untracked: unfiltered("--others").unwrap_or_default(),
        }
    }
}
