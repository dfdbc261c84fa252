//! What a command asked the runner for: its budget of steps, and its parameters.
//!
//! A lookup of a variable makes no system call. Python reports its own, and any other program must
//! at least spell the variable's name somewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Capture;
use crate::inputs::scope::Kind;
use crate::inputs::tools::{is_code, is_our_package, is_recipe};
use crate::project::limits;
use crate::project::registry::{PARAMS_VARIABLE, STEPS_VARIABLE};

/// Enough for most compiled programs. A larger file is taken to be data.
const SEARCHED_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ParamsRead {
    /// Whether it is a Python, or another program that says which parameters it reads.
    pub is_reported: bool,
    /// Those that it looked up, whether or not the variant sets them.
    pub names: BTreeSet<String>,
    /// Whether it may have read the variable itself, and so any of them.
    pub has_all: bool,
}

pub(super) fn for_steps(capture: &Capture) -> bool {
    capture.reports.looked_up_steps || spells(capture, STEPS_VARIABLE, |_| true)
}

pub(super) fn for_params(capture: &Capture) -> ParamsRead {
    let reports = capture.reports;
    // This is asked of every run of a variant, so its data is not searched.
    let is_program = |path: &Path| is_code(path) || is_recipe(path) || path.extension().is_none();
    ParamsRead {
        is_reported: reports.params.is_some() || reports.is_from_start.is_some(),
        names: reports.params.clone().unwrap_or_default(),
        has_all: reports.looked_up_params || spells(capture, PARAMS_VARIABLE, is_program),
    }
}

fn spells(capture: &Capture, variable: &str, is_searched: impl Fn(&Path) -> bool) -> bool {
    let is_in = |path: &PathBuf| {
        let bytes = limits::read(path, SEARCHED_BYTES);
        bytes.is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(variable))
    };
    capture.run.command.iter().any(|word| word.contains(variable))
        || own_files(capture).iter().filter(|path| is_searched(path)).any(is_in)
}

/// The user's files that the run read, or may have read unseen. Code comes first.
fn own_files(capture: &Capture) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(capture.touches.read_files().map(Path::to_owned));
    if !capture.touches.unwatched.is_empty() {
        let places = capture.out.manifest.entries.keys().filter_map(|input| input.place());
        files.extend(places.filter_map(|place| place.locate(capture.scope.root())));
    }
    files.retain(|path| capture.scope.kind(path, false) == Kind::Plain && !is_our_package(path));
    files.sort_by_key(|path| !is_code(path));
    files
}
