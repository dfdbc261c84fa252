//! The order of commits in a project's history, which need not be the order in which they were run.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::Git;

/// The place of each of `revisions` that git knows: an ancestor's is lower. A shallow clone, or a
/// folder outside any repository, knows few or none.
pub(crate) fn places<'r>(root: &Path, revisions: &BTreeSet<&'r str>) -> HashMap<&'r str, usize> {
    // Records are the user's files, and git must not take their text for a flag.
    let is_hash = |text: &&&str| text.len() >= 40 && text.bytes().all(|b| b.is_ascii_hexdigit());
    let hashes = Vec::from_iter(revisions.iter().filter(is_hash));
    if hashes.len() < 2 {
        return HashMap::new();
    }
    let mut git = Git::command(root);
    git.args(["rev-list", "--date-order", "--reverse", "--ignore-missing"]).args(hashes).arg("--");
    let listed = git.output().map(|output| output.stdout).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let place = |(place, hash)| Some((*revisions.get::<str>(hash)?, place));
    listed.lines().enumerate().filter_map(place).collect()
}
