//! The `sources` of a command proof: which files a pattern names, and their digests.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

use super::braces;

/// A larger file is taken to be binary, so that it need not be held in memory.
const TEXT_BYTES: u64 = 64 << 20;
/// What marks a folder as a Python or conda environment.
const ENVIRONMENT_MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

pub(crate) struct Pattern {
    /// The leading components that have no wildcard. Only what is below them is searched.
    base: PathBuf,
    /// What a file's path below the base must match. Without it, every file there does.
    rest: Option<GlobMatcher>,
    depth: usize,
}

/// The `!patterns` of a list of sources. Each holds against the whole list, wherever it stands.
pub(crate) struct Exclusions(Vec<Pattern>);

impl Exclusions {
    pub(crate) fn new(patterns: &[String]) -> Result<Self> {
        let excluding = patterns.iter().filter(|pattern| is_exclusion(pattern));
        excluding.map(|pattern| Pattern::new(pattern)).collect::<Result<_>>().map(Self)
    }

    /// Whether a path from the registry, or a folder above it, is excluded.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.0.iter().any(|pattern| path.ancestors().any(|path| pattern.matches(path)))
    }
}

pub(crate) fn is_exclusion(pattern: &str) -> bool {
    pattern.starts_with('!')
}

/// Whether some pattern names files, and does not only exclude them.
pub(crate) fn lists_any(patterns: &[String]) -> bool {
    !patterns.iter().all(|pattern| is_exclusion(pattern))
}

fn is_virtual_environment(folder: &Path) -> bool {
    ENVIRONMENT_MARKS.iter().any(|mark| folder.join(mark).exists())
}

impl Pattern {
    /// Reads a pattern, less the `!` of an exclusion.
    pub(crate) fn new(text: &str) -> Result<Self> {
        let (may_be_absolute, text) = (is_exclusion(text), text.strip_prefix('!').unwrap_or(text));
        ensure!(
            !text.is_empty() && (may_be_absolute || !text.starts_with('/')),
            "a source is a path or pattern relative to the registry"
        );
        let parts: Vec<&str> = text.split('/').filter(|part| !["", "."].contains(part)).collect();
        let wild = parts.iter().position(|part| part.contains(['*', '?', '[', '{', '\\']));
        let (base, rest) = parts.split_at(wild.unwrap_or(parts.len()));
        let glob = rest.join("/");
        let depth = if rest.is_empty() || glob.contains("**") { usize::MAX } else { rest.len() };
        let glob =
            wild.map(|_| GlobBuilder::new(&glob).literal_separator(true).build()).transpose()?;
        Ok(Self {
            base: text.starts_with('/').then_some(&"/").into_iter().chain(base).collect(),
            rest: glob.map(|glob| glob.compile_matcher()),
            depth,
        })
    }

    pub(crate) fn base(&self) -> &Path {
        &self.base
    }

    fn matches(&self, path: &Path) -> bool {
        path.strip_prefix(&self.base).is_ok_and(|below| self.matches_below(below))
    }

    /// For a path from the base.
    pub(crate) fn matches_below(&self, below: &Path) -> bool {
        self.rest.as_ref().is_none_or(|glob| below != Path::new("") && glob.is_match(below))
    }

    /// The matching files, relative to `root`.
    fn files(
        &self,
        root: &Path,
        skipped: &[PathBuf],
        excluded: &Exclusions,
    ) -> Result<Vec<PathBuf>> {
        if excluded.covers(&self.base) {
            return Ok(Vec::new());
        }
        let base = match root.join(&self.base).canonicalize() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            base => base?,
        };
        if skipped
            .iter()
            .any(|folder| base.starts_with(folder) && folder.is_dir() && !root.starts_with(folder))
        {
            return Ok(Vec::new());
        }
        if base.is_file() {
            return Ok(Vec::from_iter(self.rest.is_none().then(|| self.base.clone())));
        }
        let searched = |entry: &DirEntry| {
            let name = entry.file_name();
            let hidden = name.as_encoded_bytes().starts_with(b".") || name == "__pycache__";
            let is_excluded = |below: &Path| excluded.covers(&self.base.join(below));
            entry.depth() == 0
                || !(hidden
                    || skipped.iter().any(|path| path == entry.path())
                    || entry.path().strip_prefix(&base).is_ok_and(is_excluded)
                    || (entry.file_type().is_dir() && is_virtual_environment(entry.path())))
        };
        let walk = WalkDir::new(&base).follow_links(true).max_depth(self.depth);
        let mut files = Vec::new();
        for entry in walk.into_iter().filter_entry(searched) {
            let entry = match entry {
                // A link that dangles or loops leads to no file that is not found otherwise.
                Err(error)
                    if error.io_error().is_none_or(|io| io.kind() == io::ErrorKind::NotFound) =>
                {
                    continue;
                }
                entry => entry?,
            };
            let below = entry.path().strip_prefix(&base)?;
            if entry.path().is_file() && self.rest.as_ref().is_none_or(|glob| glob.is_match(below))
            {
                files.push(self.base.join(below));
            }
        }
        Ok(files)
    }
}

/// The files that `patterns` name, by their paths from `root`.
/// No search enters or finds the `skipped` paths.
pub(crate) fn files(
    root: &Path,
    patterns: &[String],
    skipped: &[PathBuf],
) -> Result<BTreeSet<PathBuf>> {
    // A results folder that is a link is met under either name.
    let resolved = skipped.iter().filter_map(|path| path.canonicalize().ok());
    let skipped: Vec<PathBuf> = resolved.chain(skipped.iter().cloned()).collect();
    let excluded = Exclusions::new(patterns)?;
    let mut all = BTreeSet::new();
    for pattern in patterns.iter().filter(|pattern| !is_exclusion(pattern)) {
        let files = Pattern::new(pattern)?.files(root, &skipped, &excluded);
        let files = files.with_context(|| format!("cannot search the source `{pattern}`"))?;
        ensure!(
            !files.is_empty(),
            "the source `{pattern}` matches no file; patterns start at the registry, and skip \
             dotfiles, results, virtual environments and what a `!pattern` excludes"
        );
        for (alternative, narrowed) in braces::alternatives(pattern) {
            if Pattern::new(&narrowed).is_ok_and(|it| !files.iter().any(|file| it.matches(file))) {
                warn_once!("`{alternative}` in the source `{pattern}` matches no file");
            }
        }
        all.extend(files);
    }
    Ok(all)
}

pub(crate) fn digest(path: &Path) -> io::Result<blake3::Hash> {
    if path.metadata()?.len() > TEXT_BYTES {
        return Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize());
    }
    Ok(proof_runner_build::digest_data(&fs::read(path)?))
}
