//! The packages of a Python environment, read from their metadata with no Python started.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;

use super::caches::is_library;
use super::manifest::{Environment, State};
use super::place::Place;
use super::scope::{SITE_FOLDERS, real};
use crate::project::git;
use crate::project::lock::{Installed, normalised};

/// An [`Environment`] on this machine.
pub(super) struct Installation {
    /// Folders such as `site-packages`, in the order of search.
    sites: Vec<PathBuf>,
    pub distributions: Vec<Distribution>,
}

pub(super) struct Distribution {
    /// Normalised.
    pub name: String,
    /// Its `.dist-info` or `.egg-info`.
    metadata: PathBuf,
}

/// `direct_url.json`, which says where a distribution came from if not from an index.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Origin {
    url: String,
    vcs_info: Option<VcsInfo>,
    archive_info: ArchiveInfo,
    dir_info: Option<DirInfo>,
}

#[derive(Deserialize)]
struct VcsInfo {
    commit_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ArchiveInfo {
    hashes: BTreeMap<String, String>,
    hash: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DirInfo {
    editable: bool,
}

impl Environment {
    /// `None` if this machine does not have it.
    pub(super) fn find(&self, project: &Path) -> Option<Installation> {
        let locate = |places: &[Place]| {
            Vec::from_iter(places.iter().filter_map(|it| it.locate(project)?.canonicalize().ok()))
        };
        let (recorded, others) = (locate(&self.of_program), locate(&self.others));
        let mut sites = others.clone();
        sites.extend(
            self.program
                .as_deref()
                .and_then(|it| sites_of(it, project))
                .unwrap_or(recorded.clone()),
        );
        let is_the_same = sites.iter().any(|site| recorded.contains(site) || others.contains(site));
        let found = Installation::of(sites);
        let has_main = |name: &String| found.distributions.iter().any(|it| it.name == *name);
        (is_the_same || !found.sites.is_empty() && self.main.as_ref().is_none_or(has_main))
            .then_some(found)
    }
}

/// The folders that a program on `PATH` takes packages from. `None` unless it lies in an environment.
pub(super) fn sites_of(program: &str, project: &Path) -> Option<Vec<PathBuf>> {
    let path = which::which_in(program, env::var_os("PATH"), project).ok()?;
    let libraries = fs::read_dir(path.parent()?.parent()?.join("lib")).ok()?.flatten();
    let mut libraries = Vec::from_iter(libraries.map(|it| it.path()).filter(|it| is_library(it)));
    // A system has a folder for each of its versions, and `python3` is a link to one of them.
    let own = real(&path).file_name().map(ToOwned::to_owned);
    if libraries.iter().any(|it| it.file_name() == own.as_deref()) {
        libraries.retain(|it| it.file_name() == own.as_deref() || it.ends_with("python3"));
    }
    let sites = libraries.iter().flat_map(|library| SITE_FOLDERS.map(|name| library.join(name)));
    let sites = BTreeSet::from_iter(sites.filter_map(|site| site.canonicalize().ok()));
    let added = env::var_os("PYTHONPATH").unwrap_or_default();
    let added = env::split_paths(&added).filter_map(|it| project.join(it).canonicalize().ok());
    let added = added.filter(|it| SITE_FOLDERS.iter().any(|name| it.ends_with(name)));
    (!sites.is_empty()).then(|| added.chain(sites).collect())
}

/// Python's minor version, as in `3.12`, for a path within its library.
pub(super) fn python_of(path: &Path) -> Option<String> {
    let names = path.ancestors().filter(|it| is_library(it)).filter_map(Path::file_name);
    let version = names.filter_map(|name| name.to_str()?.strip_prefix("python")).next()?;
    version.contains('.').then(|| version.to_owned())
}

impl Installation {
    pub(super) fn of(sites: Vec<PathBuf>) -> Self {
        let distribution = |metadata: PathBuf| {
            let name = metadata.file_name()?.to_str()?;
            let name = name.strip_suffix(".dist-info").or(name.strip_suffix(".egg-info"))?;
            Some(Distribution { name: normalised(name.split('-').next()?), metadata })
        };
        let in_site = |site: &PathBuf| {
            let entries = fs::read_dir(site).into_iter().flatten().flatten();
            BTreeSet::from_iter(entries.map(|entry| entry.path()))
                .into_iter()
                .filter_map(distribution)
        };
        Self { distributions: sites.iter().flat_map(in_site).collect(), sites }
    }

    /// Every version of it that is installed, with its commit or its archive if it has one.
    pub(super) fn version(&self, name: &str) -> State {
        let describe = |distribution: &Distribution| {
            let Installed { version, commit, archive_hashes, .. } = distribution.installed();
            match commit.or(archive_hashes.into_values().next()) {
                Some(build) => format!("{version} ({build})"),
                None => version,
            }
        };
        let named = self.distributions.iter().filter(|it| it.name == name);
        match Vec::from_iter(BTreeSet::from_iter(named.map(describe))).join(" and ") {
            versions if versions.is_empty() => State::Absent,
            versions => State::Version(versions),
        }
    }

    pub(super) fn has_module(&self, name: &str) -> bool {
        let is_in =
            |site: &PathBuf| site.join(name).is_dir() || site.join(format!("{name}.py")).exists();
        self.sites.iter().any(is_in)
            || self.distributions.iter().any(|it| it.name == normalised(name))
    }

    pub(super) fn python(&self) -> Option<State> {
        self.sites.iter().find_map(|site| python_of(site)).map(State::Version)
    }
}

impl Distribution {
    pub(super) fn site(&self) -> &Path {
        self.metadata.parent().unwrap_or(&self.metadata)
    }

    pub(super) fn installed(&self) -> Installed {
        let files =
            [self.metadata.join("METADATA"), self.metadata.join("PKG-INFO"), self.metadata.clone()];
        let text = files.iter().find_map(|file| fs::read(file).ok()).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let version =
            text.lines().find_map(|line| line.strip_prefix("Version:")).unwrap_or_default();
        let Origin { vcs_info, archive_info: ArchiveInfo { mut hashes, hash }, .. } = self.origin();
        hashes.extend(
            hash.split_once('=').map(|(kind, digest)| (kind.to_owned(), digest.to_owned())),
        );
        let clone = self
            .folder()
            .filter(|(folder, is_editable)| *is_editable && folder.join(".git").exists());
        let python = python_of(self.site()).and_then(|version| {
            let (major, minor) = version.trim_end_matches('t').split_once('.')?;
            Some((major.parse().ok()?, minor.parse().ok()?))
        });
        Installed {
            version: version.trim().to_owned(),
            commit: vcs_info
                .map(|it| it.commit_id)
                .or_else(|| git::answer(&clone?.0, &["rev-parse", "HEAD"])),
            archive_hashes: hashes,
            python,
        }
    }

    /// The folder that it was installed from, and whether it is imported from there.
    pub(super) fn folder(&self) -> Option<(PathBuf, bool)> {
        let Origin { url, dir_info, .. } = self.origin();
        Some((real(&url::Url::parse(&url).ok()?.to_file_path().ok()?), dir_info?.editable))
    }

    /// Those of `files` that it installed. They are given from its site folder.
    pub(super) fn owned<'f>(&self, files: &BTreeSet<&'f str>) -> Vec<&'f str> {
        if let Ok(record) = fs::read_to_string(self.metadata.join("RECORD")) {
            let paths = record.lines().filter_map(|line| line.rsplitn(3, ',').nth(2));
            return paths.filter_map(|path| files.get(path.trim_matches('"')).copied()).collect();
        }
        // Debian and conda leave out the list of files.
        let tops = fs::read_to_string(self.metadata.join("top_level.txt")).unwrap_or_default();
        let is_own = |file: &&str| {
            let top = file.split(['/', '.']).next().unwrap_or_default();
            normalised(top) == self.name || tops.lines().any(|name| name == top)
        };
        files.iter().copied().filter(is_own).collect()
    }

    fn origin(&self) -> Origin {
        let text = fs::read(self.metadata.join("direct_url.json")).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }
}
