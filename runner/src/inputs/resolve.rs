//! Follows a path as the kernel would, and notes each link on the way.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};

use super::scope::SITE_FOLDERS;

/// Linux gives up after as many.
const LINKS: usize = 40;

/// Something on the way to a file, on which it depends which file that is.
pub(super) enum Step {
    Link {
        link: PathBuf,
        found: Box<Metadata>,
        target: PathBuf,
    },
    /// The path left the project by `..`, and turned into this file or folder beside it.
    Beside(PathBuf),
}

/// A path with no link in it, and whether it was reached by climbing out of the project.
#[derive(Clone)]
struct Real(PathBuf, bool);

pub(super) struct Resolver {
    top: PathBuf,
    folders: HashMap<PathBuf, Real>,
    /// Since they were last taken.
    pub steps: Vec<Step>,
}

impl Resolver {
    pub(super) fn new(top: &Path) -> Self {
        Self { top: top.to_owned(), folders: HashMap::new(), steps: Vec::new() }
    }

    /// For when a folder or a link has been moved or removed.
    pub(super) fn forget(&mut self) {
        self.folders.clear();
    }

    /// An absolute path with every link followed but its last name, which is not looked at.
    pub(super) fn name(&mut self, path: &Path) -> PathBuf {
        self.named(path, LINKS).0
    }

    /// What a path from [`Self::name`] leads to, and what is there.
    pub(super) fn follow(&mut self, named: PathBuf) -> (PathBuf, Option<Metadata>) {
        let (Real(path, _), found) = self.followed(Real(named, false), LINKS);
        (path, found)
    }

    fn named(&mut self, path: &Path, links: usize) -> Real {
        let mut parts = path.components();
        match (parts.next_back(), parts.as_path()) {
            (Some(Component::Normal(name)), folder) => {
                let folder = self.folder(folder, links);
                self.enter(folder, name)
            }
            (Some(Component::ParentDir), folder) => {
                let Real(mut real, has_climbed) = self.folder(folder, links);
                let has_climbed = has_climbed || real == self.top;
                real.pop();
                Real(real, has_climbed)
            }
            _ => Real("/".into(), false),
        }
    }

    fn enter(&mut self, Real(folder, has_climbed): Real, name: &OsStr) -> Real {
        let path = folder.join(name);
        let is_on_the_way_back = has_climbed && self.top.starts_with(&path);
        if has_climbed && !is_on_the_way_back {
            self.steps.push(Step::Beside(path.clone()));
        }
        Real(path.clone(), is_on_the_way_back && path != self.top)
    }

    fn folder(&mut self, path: &Path, links: usize) -> Real {
        if let Some(known) = self.folders.get(path) {
            return known.clone();
        }
        let named = self.named(path, links);
        let (real, found) = self.followed(named, links);
        // A descriptor's name in /proc stands for another folder once it is closed.
        if found.is_some_and(|found| found.is_dir()) && !path.starts_with("/proc") {
            self.folders.insert(path.to_owned(), real.clone());
        }
        real
    }

    fn followed(&mut self, real: Real, links: usize) -> (Real, Option<Metadata>) {
        let link = &real.0;
        let found = match link.symlink_metadata() {
            Ok(found) if found.is_symlink() => found,
            found => return (real, found.ok()),
        };
        // Some installers fill an environment with links into their cache.
        if link.parent().is_some_and(is_installed) {
            let found = link.metadata().ok();
            return (real, found);
        }
        let (Ok(target), Some(links)) = (link.read_link(), links.checked_sub(1)) else {
            return (real, None);
        };
        let named = self.named(&link.with_file_name(target), links);
        let (end, at_end) = self.followed(named, links);
        self.steps.push(Step::Link { link: real.0, found: found.into(), target: end.0.clone() });
        (end, at_end)
    }
}

fn is_installed(folder: &Path) -> bool {
    folder.iter().any(|name| SITE_FOLDERS.iter().any(|site| name == *site))
}
