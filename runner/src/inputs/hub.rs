//! Hugging Face's cache, where a model counts by its revision and is never hashed.
//!
//! ```text
//! CACHE/models--OWNER--NAME/refs/main            holds a revision
//!                           snapshots/REVISION/  holds that revision's files
//! ```

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::compare::Now;
use super::manifest::State;
use super::place::Place;

pub(super) const REFS: &str = "refs";
pub(super) const SNAPSHOTS: &str = "snapshots";

/// Whether a folder has the name that the cache gives to a repository.
pub(super) fn is_repository(name: &str) -> bool {
    ["models--", "datasets--", "spaces--"].iter().any(|kind| name.starts_with(kind))
}

/// `HF_HOME`, as the library works it out.
pub(super) fn home() -> Option<PathBuf> {
    let cache = || set("XDG_CACHE_HOME").or(env::home_dir().map(|home| home.join(".cache")));
    set("HF_HOME").or_else(|| Some(cache()?.join("huggingface")))
}

/// The cache that a run uses unless it names another.
pub(super) fn usual_cache() -> Option<PathBuf> {
    set("HF_HUB_CACHE").or(set("HUGGINGFACE_HUB_CACHE")).or_else(|| Some(home()?.join("hub")))
}

fn set(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The revision of a branch or a tag. A revision that was asked for by itself resolves to itself.
pub(super) fn resolve(repository: &Path, reference: &str) -> Option<String> {
    let revision = fs::read_to_string(repository.join(REFS).join(reference));
    let revision = revision.map_or(reference.to_owned(), |text| text.trim().to_owned());
    repository.join(SNAPSHOTS).join(&revision).is_dir().then_some(revision)
}

pub(super) fn look(
    project: &Path,
    cache: Option<&Place>,
    repository: &str,
    reference: &str,
) -> Now {
    let folder = match cache {
        Some(cache) => cache.locate(project),
        None => usual_cache().map(|cache| project.join(cache)),
    };
    match folder.filter(|folder| folder.is_dir()) {
        Some(folder) => Now::Is(
            resolve(&folder.join(repository), reference).map_or(State::Absent, State::Version),
        ),
        None => Now::Unchecked(cache.map_or("the hub's cache".to_owned(), Place::to_string)),
    }
}
