//! Which names of a listed folder count.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

use super::filter::Filter;
use super::made::Ledger;
use super::manifest::State;
use super::place::spelled;
use super::scope::{Kind, Scope};

/// The names in a real folder that could be inputs. As in `sources`, dotfiles are left out.
pub(super) fn names(scope: &Scope, folder: &Path) -> io::Result<BTreeSet<String>> {
    if matches!(scope.kind(folder, true), Kind::Tracker | Kind::TrackedArtifact) {
        return Ok(tracked_artifacts(scope, folder));
    }
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = spelled(entry.file_name().as_ref());
        if !name.starts_with('.') && scope.lists(&entry.path(), entry.file_type()?.is_dir()) {
            names.insert(name);
        }
    }
    Ok(names)
}

/// A tracker's store gains a folder with every run. Only the models below it are worth searching for.
fn tracked_artifacts(scope: &Scope, results: &Path) -> BTreeSet<String> {
    let files = WalkDir::new(results).into_iter().flatten().filter(|it| !it.file_type().is_dir());
    let models = files.filter(|file| scope.kind(file.path(), false) == Kind::TrackedArtifact);
    models.filter_map(|file| Some(spelled(file.path().strip_prefix(results).ok()?))).collect()
}

/// The [`names`] that pass the filter, less those of files that runs made.
pub(super) fn counted(
    scope: &Scope,
    ledger: &Ledger,
    folder: &Path,
    only: Option<&Filter>,
) -> io::Result<BTreeSet<String>> {
    let real = folder.canonicalize()?;
    let mut names = names(scope, &real)?;
    names.retain(|name| {
        let name_on_disk = super::place::unspelled(name);
        only.is_none_or(|only| only.admits(name))
            && !scope.excludes(&folder.join(&name_on_disk))
            && ledger.maker(&real.join(name_on_disk)).is_none()
    });
    Ok(names)
}

pub(super) fn state(
    scope: &Scope,
    ledger: &Ledger,
    folder: &Path,
    only: Option<&Filter>,
) -> io::Result<State> {
    counted(scope, ledger, folder, only).map(|names| state_of(&names))
}

/// An empty folder is as good as none, since git does not carry it to a clone.
pub(super) fn state_of(names: &BTreeSet<String>) -> State {
    if names.is_empty() { State::Absent } else { State::of(names) }
}
