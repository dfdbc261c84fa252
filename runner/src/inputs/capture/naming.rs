//! Gives each real path the root and the name under which it is recorded.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::env;
use std::path::{Path, PathBuf};

use super::reported::Reports;
use super::touched::Touches;
use crate::inputs::made::Ledger;
use crate::inputs::place::{Place, Root, spelled};
use crate::inputs::scope::{Kind, Scope, real};
use crate::inputs::{tools, variables};
use crate::project::git;

pub(super) struct Namer<'a> {
    scope: &'a Scope,
    home: Option<PathBuf>,
    /// What lies behind a link is named through it, so that it is still found when the link moves on.
    links: HashMap<&'a Path, &'a Path>,
    /// What the run reached by `..` stays beside the project when both are copied.
    beside: BTreeSet<&'a Path>,
    /// The variable that names each path, and whether the proof is known to use it.
    variables: HashMap<PathBuf, (bool, String)>,
    /// The folders, outside the project, in which the run read or listed something.
    folders: BTreeSet<&'a Path>,
    /// The variables that have become roots.
    roots: RefCell<BTreeSet<String>>,
}

impl<'a> Namer<'a> {
    pub(super) fn new(
        scope: &'a Scope,
        ledger: &Ledger,
        touches: &'a Touches,
        reports: &Reports,
    ) -> Self {
        let (mut links, mut beside, mut folders) =
            (HashMap::new(), BTreeSet::new(), BTreeSet::new());
        for (path, it) in &touches.paths {
            let is_users = || matches!(scope.kind(path, false), Kind::Plain | Kind::Download);
            match &it.link {
                Some((_, target))
                    if is_users() && it.written.is_none() && ledger.maker(path).is_none() =>
                {
                    let known: &mut &Path = links.entry(target.as_path()).or_insert(path.as_path());
                    if path.starts_with(scope.top()) && !known.starts_with(scope.top()) {
                        *known = path;
                    }
                }
                _ => {}
            }
            beside.extend(it.is_beside_project.then_some(path.as_path()));
            if !path.starts_with(scope.top())
                && (it.read.is_some() || it.listed.is_some())
                && is_users()
            {
                folders.extend(if it.listed.is_some() {
                    Some(path.as_path())
                } else {
                    path.parent()
                });
            }
        }
        let (home, mut named) = (env::home_dir().map(|it| real(&it)), HashMap::new());
        for (name, value) in BTreeMap::from_iter(env::vars_os()) {
            let (Some(name), path) = (name.to_str(), Path::new(&value)) else { continue };
            let is_used =
                scope.reads.env.iter().any(|it| it == name) || reports.variables.contains(name);
            if path.is_absolute()
                && !(variables::is_of_machine_or_secret(name) || scope.excludes_variable(name))
                && let Ok(path) = path.canonicalize()
                && (is_used || !is_shared(&path, home.as_deref()))
                && named.get(&path).is_none_or(|(was_used, _)| is_used && !was_used)
            {
                named.insert(path, (is_used, name.to_owned()));
            }
        }
        Self { scope, home, links, beside, variables: named, folders, roots: RefCell::default() }
    }

    pub(super) fn is_root(&self, variable: &str) -> bool {
        self.roots.borrow().contains(variable)
    }

    pub(super) fn in_project(&self, path: &Path) -> Place {
        Place::in_project(self.scope.relative(path))
    }

    /// Whether the project, or a variable that the proof uses, leads to a path of the system's.
    pub(super) fn is_pointed_to(&self, path: &Path) -> bool {
        path.ancestors().any(|part| {
            self.links.get(part).is_some_and(|link| link.starts_with(self.scope.top()))
                || self.variables.get(part).is_some_and(|(is_used, _)| *is_used)
        })
    }

    /// Whether a link has a target outside the project, for which it is the name.
    pub(super) fn names_target(&self, link: &Path, target: &Path) -> bool {
        !target.starts_with(self.scope.top()) && self.links.get(target) == Some(&link)
    }

    pub(super) fn place(&self, real: &Path) -> Place {
        let mut path = real.to_owned();
        // Each round takes one link back. Links can name each other's folders, so they are counted.
        for _ in 0..=self.links.len().min(40) {
            if path.starts_with(self.scope.top()) {
                return self.within_project(&path);
            }
            let nearest = path.ancestors().find_map(|part| {
                let link = self.links.get(part).filter(|link| !link.starts_with(part));
                let variable = self.variables.get(part).map(|(_, name)| name);
                (link.is_some() || variable.is_some()).then_some((part, link, variable))
            });
            match nearest {
                Some((part, link, Some(name)))
                    if !link.is_some_and(|it| it.starts_with(self.scope.top())) =>
                {
                    self.roots.borrow_mut().insert(name.clone());
                    return place(Root::Variable(name.clone()), part, &path);
                }
                Some((part, Some(link), _)) => {
                    path = link.iter().chain(rest(part, &path)).collect()
                }
                _ => break,
            }
        }
        self.outside(&path)
    }

    fn within_project(&self, path: &Path) -> Place {
        let is_settings = |name: &str| name == ".env" || name.starts_with(".env.");
        let is_secret = path.file_name().and_then(|it| it.to_str()).is_some_and(is_settings)
            && git::ignores(self.scope.root(), path);
        // What pip has cloned into an environment is not in a clone of the project either.
        let is_clones = |it: &&Path| {
            it.ends_with("src")
                && it.parent().is_some_and(|it| {
                    !self.scope.root().starts_with(it) && tools::is_environment(it)
                })
        };
        match is_secret.then_some(path).or_else(|| path.ancestors().find(is_clones)) {
            Some(root) => place(Root::folder(&self.scope.relative(root)), root, path),
            None => self.in_project(path),
        }
    }

    fn outside(&self, path: &Path) -> Place {
        let (top, home) = (self.scope.top(), self.home.as_deref());
        let folder = path.parent().unwrap_or(path);
        // Many tools look for their settings in each folder above the one that they are run in.
        let is_above =
            top.starts_with(folder) && !is_shared(folder, home) && !top.starts_with(path);
        let is_file = !self.folders.contains(path);
        let beside = path.ancestors().find(|part| self.beside.contains(part));
        if let Some(root) = beside.or((is_above && is_file && !path.is_dir()).then_some(path)) {
            return place(Root::folder(&self.scope.relative(root)), root, path);
        }
        if let Some((home, below)) =
            home.and_then(|home| Some((home, path.strip_prefix(home).ok()?)))
        {
            let depth = if below.starts_with(".local") {
                3
            } else {
                1 + usize::from(below.starts_with(".cache"))
            };
            let root = PathBuf::from_iter(below.iter().take(depth));
            return place(Root::Home(spelled(&root)), &home.join(root), path);
        }
        let used = path.ancestors().filter(|it| self.folders.contains(it) && !is_shared(it, home));
        let root = used.last().unwrap_or(folder);
        place(Root::folder(root), root, path)
    }
}

/// Whether a folder is on every machine, and holds all manner of things.
pub(super) fn is_shared(folder: &Path, home: Option<&Path>) -> bool {
    ["/", "/tmp", "/var/tmp", "/dev/shm"].iter().any(|it| folder == Path::new(it))
        || home.is_some_and(|home| home.starts_with(folder))
        || folder == env::temp_dir()
}

fn place(root: Root, located: &Path, path: &Path) -> Place {
    Place::new(root, rest(located, path))
}

fn rest<'p>(folder: &Path, path: &'p Path) -> &'p Path {
    path.strip_prefix(folder).unwrap_or(path)
}
