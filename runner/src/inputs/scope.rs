//! Which paths can be inputs of one command. This is the one list of what is left out.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::digests::Digests;
use super::manifest::{Input, Manifest, State};
use super::place::{Place, any_path, expand};
use super::{hub, tools, variables};
use crate::project::arithmetic;
use crate::project::lock::Lock;
use crate::project::registry::{self, Reads};
use crate::project::sources::{self, Pattern};

/// Beside the registry. It holds what the runner keeps for itself, and git ignores it.
pub(crate) const OWN_FOLDER: &str = ".proof-runner";
pub(super) const SITE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];

/// Where a project lies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The registry's folder, with no link in it.
    #[serde(with = "any_path")]
    pub root: PathBuf,
    #[serde(with = "any_path")]
    pub results: PathBuf,
    /// The IDs of the registry, in lower case.
    pub proofs: BTreeSet<String>,
}

/// What a real path is, for the purpose of inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Plain,
    /// Plain data, whichever run fetched it.
    Download,
    /// The runner's own, or a tool's. It is never an input.
    Ignored,
    /// Of the system or of a tool's settings. It is an input only where the project points to it.
    System,
    /// Of an environment, outside its packages.
    Environment,
    /// Below `site-packages`, where it counts by the version of its distribution.
    Installed,
    /// Of a repository in a hub's cache, where it counts by revision.
    Hub,
    /// The bookkeeping of an experiment tracker.
    Tracker,
    /// A model or the like that a tracker keeps. It is an input only if it is read.
    TrackedArtifact,
}

pub(crate) struct Scope {
    layout: Layout,
    /// The repository or the Python project around the registry, all of which is the project's.
    top: PathBuf,
    pub(super) reads: Reads,
    pub(super) lock: Option<Arc<Lock>>,
    /// Each `!pattern`, with the folders that its fixed part stands for.
    excluded: Vec<(Pattern, [PathBuf; 2])>,
    /// The paths whose kind is not that of their folder.
    fixed: HashMap<PathBuf, Kind>,
    results: [PathBuf; 2],
    folders: RwLock<HashMap<PathBuf, Kind>>,
}

impl Layout {
    pub(crate) fn default_results(&self) -> PathBuf {
        self.root.join("results")
    }
}

impl Scope {
    pub(crate) fn new(layout: Layout, reads: Reads, lock: Option<Arc<Lock>>) -> Result<Self> {
        let (root, home) = (&layout.root, env::home_dir());
        let (mut fixed, mut folders) = (HashMap::new(), HashMap::new());
        let mut fix = |kind, paths: &mut dyn Iterator<Item = PathBuf>| {
            fixed.extend(paths.map(|path| (real_among(&path, &mut folders), kind)));
        };
        let below = |folder: Option<PathBuf>, names: &'static str| {
            folder.into_iter().flat_map(move |it| names.split(' ').map(move |name| it.join(name)))
        };
        let caches = [
            home.as_ref().map(|it| it.join(".cache")),
            env::var_os("XDG_CACHE_HOME").map(Into::into),
        ];
        fix(Kind::System, &mut below(Some("/".into()), tools::SYSTEM));
        fix(Kind::Plain, &mut below(Some("/".into()), tools::NOT_SYSTEM));
        fix(Kind::System, &mut below(home.clone(), tools::TOOLS_IN_HOME));
        fix(Kind::System, &mut caches.into_iter().flat_map(|it| below(it, tools::TOOLS_IN_CACHE)));
        fix(
            Kind::System,
            &mut below(hub::home(), tools::TOOLS_IN_HF_HOME).chain(hub::usual_cache()),
        );

        // A repository of dotfiles does not make a project of the home folder.
        let home = home.as_deref().map(real);
        let above = || {
            root.ancestors().take_while(|it| it.parent().is_some() && home.as_deref() != Some(it))
        };
        let around = |mark: &str| above().find(|folder| folder.join(mark).exists());
        let top = around(".git").or(around("pyproject.toml")).unwrap_or(root).to_owned();
        fix(Kind::Plain, &mut [env::temp_dir(), top.clone(), root.clone()].into_iter());

        let downloads =
            tools::DOWNLOADS.split(' ').chain(reads.downloads.iter().map(String::as_str));
        fix(Kind::Download, &mut downloads.filter_map(|path| expand(path.as_ref(), root)));
        let own = [registry::FILE_NAME, OWN_FOLDER].map(|name| root.join(name));
        let builds = root.join(OWN_FOLDER).join("fixtures");
        let locks = lock.iter().flat_map(|lock| lock.files.iter().cloned());
        fix(Kind::Ignored, &mut own.into_iter().chain([builds]).chain(locks));
        // It counts by its version.
        let library = reads.same_bits.then(arithmetic::library).flatten();
        fix(Kind::Ignored, &mut library.into_iter().map(Path::to_owned));

        let mut excluded = Vec::new();
        for text in reads.sources.iter().filter(|text| sources::is_exclusion(text)) {
            let pattern = Pattern::new(text)?;
            let base = expand(pattern.base(), root);
            excluded.extend(base.map(|base| (pattern, [real(&base), base])));
        }
        let results = [&layout.results, &layout.default_results()].map(|folder| real(folder));
        Ok(Self { layout, top, reads, lock, excluded, fixed, results, folders: RwLock::default() })
    }

    /// Leaves out a folder that the runner has made for the command.
    pub(crate) fn ignoring(mut self, folder: &Path) -> Self {
        self.fixed.insert(real(folder), Kind::Ignored);
        self
    }

    pub(crate) fn root(&self) -> &Path {
        &self.layout.root
    }

    pub(super) fn top(&self) -> &Path {
        &self.top
    }

    /// The inputs that the registry gives a command before it runs.
    pub(crate) fn declared(
        &self,
        command: &[String],
        needs: &[String],
        digests: &Digests,
    ) -> Result<Manifest> {
        let (mut manifest, Layout { root, results, .. }) = (Manifest::default(), &self.layout);
        // The registry is left out because a changed check must not make records stale.
        let skipped =
            [results.clone(), self.layout.default_results(), root.join(registry::FILE_NAME)];
        for file in sources::files(root, &self.reads.sources, &skipped)? {
            let digest = digests.of_path(&root.join(&file));
            let digest =
                digest.with_context(|| format!("cannot read the source {}", file.display()))?;
            manifest.declare(Input::File(Place::in_project(file)), State::Digest(digest));
        }
        manifest.declare(Input::Command, State::of(&command));
        if !needs.is_empty() {
            manifest.declare(Input::Needs, State::of(&BTreeSet::from_iter(needs)));
        }
        for name in self.reads.env.iter().filter(|name| !name.starts_with('!')) {
            manifest.declare(Input::Variable(name.clone()), variables::state(name, root));
        }
        let paths = self.reads.sources.iter().filter(|it| sources::is_exclusion(it)).cloned();
        let names = self.reads.env.iter().filter_map(|name| name.strip_prefix('!'));
        let settings = (paths.map(Input::ExcludedPath))
            .chain(names.map(|name| Input::ExcludedVariable(name.to_owned())))
            .chain(self.reads.downloads.iter().cloned().map(Input::Downloads))
            .chain(self.lock.as_ref().map(|_| Input::HasLock));
        settings.for_each(|input| manifest.declare(input, State::of(&true)));
        if self.reads.same_bits {
            manifest.declare(Input::SameBits, State::Version(arithmetic::VERSION.to_string()));
        }
        Ok(manifest)
    }

    /// The way from the registry to an absolute path.
    pub(super) fn relative(&self, path: &Path) -> PathBuf {
        let root = self.root().components();
        let shared = root.clone().zip(path.components()).take_while(|(a, b)| a == b).count();
        let up = root.skip(shared).map(|_| Component::ParentDir);
        up.chain(path.components().skip(shared)).collect()
    }

    /// Whether a `!pattern` covers an absolute path, or a folder above it.
    pub(super) fn excludes(&self, path: &Path) -> bool {
        self.excluded.iter().any(|(pattern, bases)| {
            let mut below = bases.iter().filter_map(|base| path.strip_prefix(base).ok());
            below.any(|below| below.ancestors().any(|part| pattern.matches_below(part)))
        })
    }

    pub(super) fn excludes_variable(&self, name: &str) -> bool {
        self.reads.env.iter().any(|entry| entry.strip_prefix('!') == Some(name))
    }

    /// The entry of `downloads` that holds a path, and its folder.
    pub(super) fn downloads_folder(&self, path: &Path) -> Option<(&str, PathBuf)> {
        let folders = self.reads.downloads.iter();
        let mut folders =
            folders.filter_map(|it| Some((it.as_str(), expand(it.as_ref(), self.root())?)));
        folders.find(|(_, folder)| path.starts_with(folder))
    }

    /// Whether a real path is among the names that count in a listing of its folder.
    pub(super) fn lists(&self, path: &Path, is_folder: bool) -> bool {
        matches!(self.kind(path, is_folder), Kind::Plain | Kind::Download | Kind::System)
    }

    pub(super) fn kind(&self, path: &Path, is_folder: bool) -> Kind {
        match self.kind_by_place(path, is_folder) {
            _ if self.is_evidence(path) || self.excludes(path) => Kind::Ignored,
            kind => kind,
        }
    }

    /// Many projects had a folder named `results` before this one. Their own files there are inputs.
    fn is_evidence(&self, path: &Path) -> bool {
        let is_ours = |name: &str| {
            name.starts_with(['.', '_'])
                || name.contains("Z-seed")
                || self.layout.proofs.contains(&name.to_ascii_lowercase())
        };
        let others = self.results.iter().filter(|results| !self.root().starts_with(results));
        others.filter_map(|results| path.strip_prefix(results).ok()).any(|below| {
            below.as_os_str().is_empty() || below.iter().filter_map(|it| it.to_str()).any(is_ours)
        })
    }

    fn kind_by_place(&self, path: &Path, is_folder: bool) -> Kind {
        if !is_folder {
            return self.work_out(path, false);
        }
        let known = self.folders.read().unwrap_or_else(PoisonError::into_inner).get(path).copied();
        known.unwrap_or_else(|| {
            let kind = self.work_out(path, true);
            self.folders
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(path.to_owned(), kind);
            kind
        })
    }

    fn work_out(&self, path: &Path, is_folder: bool) -> Kind {
        if let Some(kind) = self.fixed.get(path) {
            return *kind;
        }
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Kind::Plain;
        };
        let (above, name) = (self.kind_by_place(folder, true), &*name.to_string_lossy());
        let holds_project = |folder: &Path| self.root().starts_with(folder);
        match above {
            Kind::Ignored | Kind::Installed | Kind::Hub | Kind::TrackedArtifact => above,
            _ if holds_project(path) => above,
            _ if SITE_FOLDERS.contains(&name) => Kind::Installed,
            _ if hub::is_repository(name) => Kind::Hub,
            // pip clones an editable dependency there, and it is as much source as the project is.
            Kind::Environment if name == "src" && tools::is_environment(folder) => Kind::Plain,
            Kind::Environment => above,
            Kind::System if is_folder && tools::is_environment(path) => Kind::Environment,
            Kind::System => above,
            Kind::Tracker if tools::holds_tracked_artifacts(name) => Kind::TrackedArtifact,
            Kind::Tracker => above,
            _ if tools::is_of_tool(name) || name == OWN_FOLDER => Kind::Ignored,
            _ if tools::is_tracker_store(path, name, is_folder) => Kind::Tracker,
            _ if is_folder && tools::is_environment(path) => Kind::Environment,
            _ if tools::is_part_of_environment(name)
                && holds_project(folder)
                && tools::is_environment(folder) =>
            {
                Kind::Environment
            }
            _ if !is_folder && name.starts_with('.') && is_home(folder) && name != ".env" => {
                Kind::System
            }
            _ => above,
        }
    }
}

fn is_home(folder: &Path) -> bool {
    env::home_dir().is_some_and(|home| real(&home) == folder)
}

/// As [`real`], for one of many paths in the same few folders, each of which is followed once.
fn real_among(path: &Path, folders: &mut HashMap<PathBuf, PathBuf>) -> PathBuf {
    let Some((folder, name)) = path.parent().zip(path.file_name()) else {
        return real(path);
    };
    if !folders.contains_key(folder) {
        let found = real_among(folder, folders);
        folders.insert(folder.to_owned(), found);
    }
    let path = folders[folder].join(name);
    if path.is_symlink() { real(&path) } else { path }
}

/// A path with no link in it, as far as it exists.
pub(super) fn real(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Ok(real), _) => real,
        (Err(_), Some((folder, name))) => real(folder).join(name),
        (Err(_), None) => path.to_owned(),
    }
}
