//! Where a new Rust project gets `proof-runner` from. No registry has the crates.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use minijinja::{Value, context};

use super::origin::{BUILT_IN, installed_from_git};
use super::quoted;

pub(super) enum Dependency {
    Git {
        url: String,
        revision: Option<String>,
    },
    Folders {
        runner: PathBuf,
        build: PathBuf,
        /// Unpacked archives name each other by version, so the project has to patch them in.
        archives: bool,
        /// The archive of `proof-math`, where one is needed.
        math: Option<PathBuf>,
    },
}

impl Dependency {
    /// What the user named, or else the source that this binary was built from.
    pub(super) fn find(given: Option<&str>) -> Result<Self> {
        match given {
            Some(url) if url.contains("://") => Ok(Self::git(url)),
            Some(folder) => Self::folders(Path::new(folder)).with_context(|| {
                format!("--runner {folder} is neither a checkout of proof-runner, nor its unpacked archive beside that of proof-runner-build and that of proof-math, nor a git URL such as https://… or ssh://…")
            }),
            None => installed_from_git().map(|location| Self::git(&location)).or_else(|| Self::folders(Path::new(BUILT_IN))).context(
                "the source that this binary was built from is gone, and a Rust project depends on it; name a checkout or a git URL with --runner",
            ),
        }
    }

    /// From `URL` or `URL#revision`.
    fn git(location: &str) -> Self {
        let (url, revision) = location.split_once('#').unzip();
        Self::Git { url: url.unwrap_or(location).to_owned(), revision: revision.map(str::to_owned) }
    }

    /// From a checkout, its `runner` folder, or an unpacked archive.
    fn folders(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let runner = [folder.join("runner"), folder]
            .into_iter()
            .find(|folder| holds(folder, "proof-runner"))?;
        let name = runner.file_name()?.to_str()?;
        let archive = |package| runner.with_file_name(name.replacen("proof-runner", package, 1));
        let beside =
            [(runner.with_file_name("sources"), false), (archive("proof-runner-build"), true)];
        let (build, archives) =
            beside.into_iter().find(|(build, _)| holds(build, "proof-runner-build"))?;
        let math = (archives && depends_on(&runner, "proof-math")).then(|| archive("proof-math"));
        let whole = math.as_ref().is_none_or(|math| holds(math, "proof-math"));
        whole.then_some(Self::Folders { runner, build, archives, math })
    }

    /// The dependencies as inline tables, for the manifest's template.
    pub(super) fn describe(&self) -> Result<Value> {
        match self {
            Self::Git { url, revision } => {
                let source = from_git(url, revision.as_deref());
                Ok(context! { runner => source.clone(), build => source })
            }
            Self::Folders { runner, build, archives, math } => {
                let (runner, build) = (from_folder(runner)?, from_folder(build)?);
                let math = math.as_deref().map(from_folder).transpose()?;
                Ok(context! { runner, build, math, patch => *archives })
            }
        }
    }

    /// The inline table for the crate in a folder of the repository, which may have no archive.
    pub(super) fn in_repository(&self, folder: &str) -> Result<String> {
        match self {
            Self::Git { url, revision } => Ok(from_git(url, revision.as_deref())),
            Self::Folders { runner, .. } => {
                let path = runner.with_file_name(folder);
                ensure!(
                    path.join("Cargo.toml").is_file(),
                    "this project needs the whole repository of proof-runner, and {} is not there; name a checkout or a git URL with --runner",
                    path.display()
                );
                from_folder(&path)
            }
        }
    }
}

fn from_git(url: &str, revision: Option<&str>) -> String {
    let pinned = revision.map(|revision| format!(", rev = {}", quoted(revision)));
    format!("{{ git = {}{} }}", quoted(url), pinned.unwrap_or_default())
}

fn from_folder(folder: &Path) -> Result<String> {
    let path = folder
        .to_str()
        .with_context(|| format!("Cargo cannot name {}, which is not UTF-8", folder.display()))?;
    Ok(format!("{{ path = {} }}", quoted(path)))
}

fn holds(folder: &Path, package: &str) -> bool {
    manifest(folder).get("package").and_then(|table| table.get("name")?.as_str()) == Some(package)
}

fn depends_on(folder: &Path, package: &str) -> bool {
    manifest(folder).get("dependencies").is_some_and(|table| table.get(package).is_some())
}

fn manifest(folder: &Path) -> toml::Table {
    fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default().parse().unwrap_or_default()
}
