//! Where a new Rust project gets `proof-runner` from. No registry has the crates.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use minijinja::{Value, context};
use serde::Deserialize;

use super::quoted;

/// The folder of this crate when it was compiled.
const BUILT_IN: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Debug, PartialEq)]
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

/// The `.crates.toml` that `cargo install` keeps beside its `bin` folder.
#[derive(Deserialize)]
struct Installed {
    /// Keyed as `name version (git+URL#commit)`.
    v1: BTreeMap<String, Vec<String>>,
}

impl Dependency {
    /// What the user named, or else the source that this binary was built from.
    pub(super) fn find(given: Option<&str>) -> Result<Self> {
        match given {
            Some(url) if url.contains("://") => Ok(Self::git(url)),
            Some(folder) => Self::folders(Path::new(folder)).with_context(|| {
                format!("--runner {folder} is neither a checkout of proof-runner, nor its unpacked archive beside that of proof-runner-build and that of proof-math, nor a git URL such as https://… or ssh://…")
            }),
            None => Self::installed_from_git().or_else(|| Self::folders(Path::new(BUILT_IN))).context(
                "the source that this binary was built from is gone, and a Rust project depends on it; name a checkout or a git URL with --runner",
            ),
        }
    }

    /// From `URL` or `URL#revision`.
    fn git(location: &str) -> Self {
        let (url, revision) = location.split_once('#').unzip();
        Self::Git { url: url.unwrap_or(location).to_owned(), revision: revision.map(str::to_owned) }
    }

    fn installed_from_git() -> Option<Self> {
        let binary = std::env::current_exe().ok()?;
        let list = fs::read_to_string(binary.ancestors().nth(2)?.join(".crates.toml")).ok()?;
        Self::listed(&list, Path::new(BUILT_IN))
    }

    /// Cargo builds a commit in a folder that is named after its first digits.
    fn listed(list: &str, built_in: &Path) -> Option<Self> {
        let checkout = built_in.parent()?.file_name()?.to_str().filter(|name| name.len() >= 7)?;
        let packages = toml::from_str::<Installed>(list).ok()?.v1;
        packages.keys().find_map(|package| {
            let (_, source) = package.strip_suffix(')')?.split_once(" (git+")?;
            let (address, commit) = source.split_once('#')?;
            let url = address.split('?').next()?;
            commit.starts_with(checkout).then(|| Self::git(&format!("{url}#{commit}")))
        })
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
                let pinned =
                    revision.as_ref().map(|revision| format!(", rev = {}", quoted(revision)));
                let source = format!("{{ git = {}{} }}", quoted(url), pinned.unwrap_or_default());
                Ok(context! { runner => source.clone(), build => source })
            }
            Self::Folders { runner, build, archives, math } => {
                let source = |folder: &Path| {
                    let path = folder.to_str().with_context(|| {
                        format!("Cargo cannot name {}, which is not UTF-8", folder.display())
                    })?;
                    anyhow::Ok(format!("{{ path = {} }}", quoted(path)))
                };
                let (runner, build) = (source(runner)?, source(build)?);
                let math = math.as_deref().map(source).transpose()?;
                Ok(context! { runner, build, math, patch => *archives })
            }
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installed_binary_pins_the_commit_that_it_was_built_from() {
        let list = r#"[v1]
            "other 1.0.0 (git+https://example.com/other#9999999aaaa)" = ["other"]
            "proofs 0.1.0 (git+https://example.com/runner?branch=next#1234567abcd)" = ["proofs"]
        "#;
        let listed = |folder| Dependency::listed(list, Path::new(folder));
        assert_eq!(
            listed("git/checkouts/runner-5f/1234567/runner"),
            Some(Dependency::git("https://example.com/runner#1234567abcd"))
        );
        assert_eq!(listed("code/proof-runner/runner"), None);
    }
}
