//! Whether a command asked for its budget of steps.
//!
//! A lookup of a variable makes no system call. Python reports its own, and any other program must
//! at least spell the variable's name somewhere.

use std::path::{Path, PathBuf};

use super::Capture;
use crate::inputs::scope::Kind;
use crate::inputs::tools::is_code;
use crate::project::limits;
use crate::project::registry::STEPS_VARIABLE;

/// Enough for most compiled programs. A larger file is taken to be data.
const SEARCHED_BYTES: u64 = 256 << 20;

pub(super) fn were_asked_for(capture: &Capture) -> bool {
    capture.reports.looked_up_steps
        || capture.run.command.iter().any(|word| word.contains(STEPS_VARIABLE))
        || own_files(capture).iter().any(|path| spells_the_variable(path))
}

/// The user's files that the run read, or may have read unseen. Code comes first.
fn own_files(capture: &Capture) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(capture.touches.read_files().map(Path::to_owned));
    if !capture.touches.unwatched.is_empty() {
        let places = capture.out.manifest.entries.keys().filter_map(|input| input.place());
        files.extend(places.filter_map(|place| place.locate(capture.scope.root())));
    }
    // Our own package spells it whether or not the script calls `run.steps`.
    let is_ours = |path: &Path| path.parent().is_some_and(|it| it.ends_with("proof_runner"));
    files.retain(|path| capture.scope.kind(path, false) == Kind::Plain && !is_ours(path));
    files.sort_by_key(|path| !is_code(path));
    files
}

fn spells_the_variable(path: &Path) -> bool {
    let bytes = limits::read(path, SEARCHED_BYTES);
    bytes.is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(STEPS_VARIABLE))
}
