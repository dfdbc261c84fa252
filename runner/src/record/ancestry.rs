//! A project's commits: their order, which need not be the order in which they were run, and the
//! files that each one changed.

use std::collections::{BTreeSet, HashMap};
use std::iter;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Record;
use crate::inputs::{Input, Manifest, Place, State};
use crate::project::git;

/// Git compares the files of each commit that it lists, which takes long in a large repository.
const MOST_COMMITS: &str = "--max-count=5000";
/// A larger file is not read back from git.
const COMPARED_BYTES: u64 = 16 << 20;

/// A shallow clone, or a folder outside any repository, knows few commits or none.
pub(crate) struct Ancestry {
    root: PathBuf,
    commits: HashMap<String, Commit>,
}

pub(crate) struct Commit {
    pub hash: String,
    pub subject: String,
    /// An ancestor's place is lower.
    pub place: usize,
    /// The paths, from the project's folder, that differ from those of the first parent.
    pub changed: Vec<String>,
    parent: String,
}

impl Ancestry {
    /// Reads `revisions` and their ancestors.
    pub(crate) fn of(root: &Path, revisions: &BTreeSet<&str>) -> Self {
        // Records are the user's files, and git must not take their text for a flag.
        let is_hash =
            |text: &&&str| text.len() >= 40 && text.bytes().all(|b| b.is_ascii_hexdigit());
        let mut git = offline_git(root);
        git.args(["log", "--date-order", "--reverse", "--ignore-missing", MOST_COMMITS]);
        git.args(["--name-only", "--relative", "--no-renames", "--diff-merges=first-parent"]);
        // No path is empty, so an empty field marks the start of a commit.
        git.args(["--no-show-signature", "--no-color", "-z", "--format=%x00%H%x00%P%x00%s"]);
        git.args(revisions.iter().filter(is_hash)).arg("--");
        let listed = git.output().map(|output| output.stdout).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let (mut fields, mut commits) = (listed.split('\0').peekable(), HashMap::new());
        while let [_, Some(hash), Some(parents), Some(subject)] = [(); 4].map(|()| fields.next()) {
            let paths = iter::from_fn(|| fields.next_if(|field| !field.is_empty()));
            let commit = Commit {
                hash: hash.to_owned(),
                subject: subject.to_owned(),
                place: commits.len(),
                changed: paths.map(|path| path.trim_start_matches('\n').to_owned()).collect(),
                parent: parents.split(' ').next().unwrap_or_default().to_owned(),
            };
            commits.insert(hash.to_owned(), commit);
        }
        Self { root: root.to_owned(), commits }
    }

    pub(crate) fn commit(&self, hash: &str) -> Option<&Commit> {
        self.commits.get(hash)
    }

    /// A commit and its first parents, the newest first.
    pub(crate) fn line(&self, hash: &str) -> impl Iterator<Item = &Commit> {
        iter::successors(self.commit(hash), |commit| self.commit(&commit.parent))
    }

    /// Whether a commit has a file as one of these runs of a command proof saw it.
    pub(crate) fn has_input<'r>(
        &self,
        commit: &Commit,
        path: &str,
        mut runs: impl Iterator<Item = &'r Record>,
    ) -> bool {
        let object = format!("{}:./{path}", commit.hash);
        let ask = |what| {
            let output = offline_git(&self.root).args(["cat-file", what, &object]).output().ok()?;
            output.status.success().then_some(output.stdout)
        };
        let size = ask("-s").and_then(|size| String::from_utf8(size).ok()?.trim().parse().ok());
        let content = size.filter(|size: &u64| *size <= COMPARED_BYTES).and_then(|_| ask("blob"));
        let digest = content.map(|content| proof_runner_build::digest_data(&content).to_string());
        let input = Input::File(Place::in_project(path));
        digest.map(State::Digest).is_some_and(|state| {
            let saw =
                |part: &Manifest| part.entries.get(&input).is_some_and(|it| it.state == state);
            runs.any(|run| run.fingerprint.manifest.parts().any(|(_, part)| saw(part)))
        })
    }
}

/// In a partial clone, git would ask the remote for any object that it lacks.
pub(crate) fn offline_git(root: &Path) -> Command {
    let mut git = git::command(root);
    // Git knows the first of these only from version 2.44. The second allows no transport.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    git
}
