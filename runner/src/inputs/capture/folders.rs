//! The folders that a run listed, and which of their names it could have cared for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::naming::is_shared;
use super::reported::Lister;
use super::touched::{Listed, Touched};
use super::{Capture, scripts};
use crate::inputs::caches::is_library;
use crate::inputs::digests::changed_at;
use crate::inputs::filter::Filter;
use crate::inputs::listing;
use crate::inputs::manifest::Input;
use crate::inputs::place::unspelled;
use crate::inputs::scope::{Kind, SITE_FOLDERS};
use crate::inputs::tools::is_code;

impl Capture<'_> {
    pub(super) fn add_listings(&mut self) {
        let mut modules = None;
        for (path, it) in &self.touches.paths {
            let Some((listed, kind)) = it.listed.as_ref().zip(self.kind(path, it)) else {
                continue;
            };
            // A proof may make a folder only so that it is there to be searched for the user's files.
            let is_searched =
                path.starts_with(self.scope.top()) && self.lister(path, listed) == Lister::Proof;
            let is_own = it.is_removed && !path.exists()
                || it.was_written(path) && !it.missed && !is_searched;
            if is_own || kind == Kind::TrackedArtifact || is_shared(path, None) && !it.is_declared {
                continue;
            }
            let only = self.filter(path, listed, &mut modules);
            let folder = self.namer.place(path);
            let named = folder.locate(self.scope.root()).unwrap_or(path.clone());
            let is_made = |name: &String| self.is_made(&path.join(unspelled(name)));
            let mut names = listing::counted(self.scope, self.ledger, &named, only.as_ref())
                .unwrap_or_default();
            if kind != Kind::Download {
                // What was only reported has no claim until the run's claims are settled.
                names.retain(|name| {
                    !is_made(name) || self.is_rewritten(&path.join(unspelled(name)))
                });
            }
            let is_still =
                kind == Kind::Download || self.held_still(path, listed, only.as_ref(), &names);
            let input = Input::Listing { folder, only };
            if self.scope.excludes(&named) {
                continue;
            } else if is_still {
                self.add(input, listing::state_of(&names));
            } else {
                // It is left out, so that a miss is staled neither by a stray file nor by its going.
                self.disturbed.insert(input.to_string());
            }
        }
    }

    /// A proof that searches a tracker's store for the model that it loads would find a newer one.
    pub(super) fn add_searched_stores(&mut self) {
        for (folder, it) in &self.touches.paths {
            let Some(listed) = &it.listed else { continue };
            let is_loaded = |(path, it): (&PathBuf, &Touched)| {
                it.read.is_some() && self.scope.kind(path, false) == Kind::TrackedArtifact
            };
            if matches!(self.scope.kind(folder, true), Kind::Tracker | Kind::TrackedArtifact)
                && self.lister(folder, listed) == Lister::Proof
                && self.touches.below(folder).any(is_loaded)
            {
                self.add_now(Input::Listing { folder: self.namer.place(folder), only: None });
            }
        }
    }

    fn is_made(&self, path: &Path) -> bool {
        self.touches.paths.get(path).is_some_and(|it| it.was_written(path))
    }

    /// Whether a file that the run wrote stays the user's, as one that git tracks does.
    fn is_rewritten(&self, path: &Path) -> bool {
        self.ledger.is_tracked(path) || self.scope.kind(path, false) == Kind::Download
    }

    /// Whether a file lies in a folder that was listed for some other purpose than an import.
    pub(super) fn is_in_listing(&self, path: &Path) -> bool {
        let folder = path.parent().unwrap_or(path);
        let listed = self.touches.paths.get(folder).and_then(|it| it.listed.as_ref());
        listed.is_some_and(|listed| self.lister(folder, listed) > Lister::Import)
    }

    fn lister(&self, folder: &Path, listed: &Listed) -> Lister {
        match self.reports.listers.get(folder) {
            _ if !listed.only_by_python => Lister::Proof,
            Some(lister) => *lister,
            // Nobody has said, so it goes by what was read there.
            None if !self.has_modules(folder) => Lister::Proof,
            None if self.used_pytest() => Lister::Pytest,
            None => Lister::Import,
        }
    }

    fn has_modules(&self, folder: &Path) -> bool {
        self.touches.module_folders().contains(folder)
    }

    fn used_pytest(&self) -> bool {
        self.run.command.iter().any(|word| word.ends_with("pytest"))
    }

    /// `None` if every name counts.
    fn filter(
        &self,
        folder: &Path,
        listed: &Listed,
        modules: &mut Option<BTreeSet<String>>,
    ) -> Option<Filter> {
        let lister = self.lister(folder, listed);
        let is_searched = self.has_modules(folder)
            || self.reports.listers.get(folder) < Some(&Lister::Library)
                && lister < Lister::Library;
        if !is_searched {
            return None;
        }
        let read = self.touches.below(folder).filter(|(_, it)| it.read.is_some());
        let read = Vec::from_iter(read.filter_map(|(path, _)| path.strip_prefix(folder).ok()));
        let data = read.iter().filter(|path| path.iter().count() == 1 && !is_code(path));
        let extensions =
            BTreeSet::from_iter(data.filter_map(|it| Some(it.extension()?.to_str()?.to_owned())));
        let is_package = read.contains(&Path::new("__init__.py"));
        // A script that lists its own package, or a folder of nothing but code, looks for plugins.
        if lister == Lister::Proof && (is_package || extensions.is_empty()) {
            return None;
        }
        let own = read.iter().filter(|path| is_code(path)).filter_map(|path| first_name(path));
        let failed = self.reports.not_imported.keys().filter_map(|name| name.rsplit_once('.'));
        let failed = failed.filter(|(package, _)| {
            package.rsplit('.').next().is_some_and(|it| folder.ends_with(it))
        });
        let mut names = BTreeSet::from_iter(own.chain(failed.map(|(_, name)| name.to_owned())));
        names.insert("__init__".to_owned());
        if !is_package {
            names.extend(modules.get_or_insert_with(|| self.top_level_modules()).iter().cloned());
        } else if self.reports.is_from_start != Some(true) {
            names.extend(scripts::imports(self));
        }
        let names_a_file = self.run.command.iter().any(|word| word.contains(".py"));
        let tests = lister == Lister::Pytest && !names_a_file;
        Some(Filter { modules: names, extensions, tests, data: lister == Lister::Proof })
    }

    /// Every name that was imported or tried for, and that a new module would therefore shadow.
    fn top_level_modules(&self) -> BTreeSet<String> {
        let is_search_root = |folder: &Path| {
            is_library(folder)
                || SITE_FOLDERS.iter().chain(&["lib-dynload"]).any(|it| folder.ends_with(it))
        };
        let is_package = |folder: &Path| {
            self.touches.paths.get(&folder.join("__init__.py")).is_some_and(|it| it.read.is_some())
        };
        let top_name = |file: &Path| {
            let folders = || file.ancestors().skip(1);
            let root = folders()
                .find(|it| is_search_root(it))
                .or_else(|| folders().find(|it| !is_package(it)))?;
            first_name(file.strip_prefix(root).ok()?)
        };
        let is_module = |file: &&Path| {
            file.extension().is_some_and(|it| {
                it == "py" || it == "so" && file.to_string_lossy().contains("python")
            })
        };
        let mut names =
            BTreeSet::from_iter(self.touches.read_files().filter(is_module).filter_map(top_name));
        names.extend(self.reports.not_imported.keys().filter(|name| !name.contains('.')).cloned());
        if self.reports.is_from_start != Some(true) {
            names.extend(scripts::imports(self));
        }
        names
    }

    /// Whether the folder has gained or lost a name since it was listed, other than by this run.
    fn held_still(
        &self,
        folder: &Path,
        listed: &Listed,
        only: Option<&Filter>,
        now: &BTreeSet<String>,
    ) -> bool {
        let path = |name: &String| folder.join(unspelled(name));
        let Some([then, claimed]) = &listed.names else {
            let started = self.run.maker.started;
            let has_come = |name: &String| {
                path(name).symlink_metadata().is_ok_and(|it| {
                    let is_old = |time: std::io::Result<_>| time.is_ok_and(|time| time <= started);
                    changed_at(&it) > started && (!is_old(it.created()) || is_old(it.modified()))
                })
            };
            return !now.iter().any(|name| has_come(name) && !self.is_made(&path(name)));
        };
        let gained = now.iter().filter(|name| !then.contains(*name) && !claimed.contains(*name));
        let lost = then.difference(now).filter(|name| {
            only.is_none_or(|only| only.admits(name)) && path(name).symlink_metadata().is_err()
        });
        gained.chain(lost).all(|name| self.touches.was_altered_by_run(&path(name)))
    }
}

/// The module or package that a relative path begins with.
fn first_name(path: &Path) -> Option<String> {
    Some(path.iter().next()?.to_str()?.split('.').next()?.to_owned())
}
