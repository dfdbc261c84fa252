//! Which names of a listed folder count.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::made::Ledger;
use super::manifest::State;
use super::place::spelled;
use super::scope::Scope;
use super::tools::is_code;

/// Python lists a whole folder to import one module from it. These are the names that matter there.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Filter {
    /// A module or package of one of these names would change an import.
    pub modules: BTreeSet<String>,
    /// The extensions of the data that was read from the folder.
    pub extensions: BTreeSet<String>,
    /// Whether pytest collected the folder's tests.
    pub tests: bool,
    /// Whether the script also listed the folder for data, so that all but code and notes counts.
    pub data: bool,
}

impl Filter {
    pub(super) fn admits(&self, name: &str) -> bool {
        let (stem, extension) = match name.split_once('.') {
            Some((stem, rest)) => (stem, rest.rsplit('.').next()),
            None => (name, None),
        };
        let is_importable = extension.is_none_or(|it| ["py", "pyc", "so"].contains(&it));
        let is_test = stem.starts_with("test") || stem.ends_with("_test");
        is_importable && (self.modules.contains(stem) || self.tests && is_test)
            || extension.is_some_and(|it| self.extensions.contains(it))
            || self.data && !is_code(Path::new(name)) && extension != Some("md")
    }
}

/// The names in a real folder that could be inputs. As in `sources`, dotfiles are left out.
pub(super) fn names(scope: &Scope, folder: &Path) -> io::Result<BTreeSet<String>> {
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
