//! The `sources` of a command proof: which files a pattern names, and their digests.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

/// A larger file is taken to be binary, so that it need not be held in memory.
const TEXT_BYTES: u64 = 64 << 20;

pub(crate) struct Pattern {
    /// The leading components that have no wildcard. Only what is below them is searched.
    base: PathBuf,
    /// What a file's path below the base must match. Without it, every file there does.
    rest: Option<GlobMatcher>,
    depth: usize,
}

impl Pattern {
    pub(crate) fn new(text: &str) -> Result<Self> {
        ensure!(
            !text.is_empty() && !text.starts_with('/'),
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
            base: base.iter().collect(),
            rest: glob.map(|glob| glob.compile_matcher()),
            depth,
        })
    }

    /// The matching files, relative to `root`.
    fn files(&self, root: &Path, skipped: &[PathBuf]) -> Result<Vec<PathBuf>> {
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
            entry.depth() == 0 || !(hidden || skipped.iter().any(|path| path == entry.path()))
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

/// The digest of each file that `patterns` name, by its path from `root`.
/// No search enters or finds the `skipped` paths.
pub(crate) fn digests(
    root: &Path,
    patterns: &[String],
    skipped: &[PathBuf],
) -> Result<BTreeMap<String, String>> {
    // A results folder that is a link is met under either name.
    let resolved = skipped.iter().filter_map(|path| path.canonicalize().ok());
    let skipped: Vec<PathBuf> = resolved.chain(skipped.iter().cloned()).collect();
    let mut digests = BTreeMap::new();
    for pattern in patterns {
        let files = Pattern::new(pattern)?.files(root, &skipped);
        let files = files.with_context(|| format!("cannot search the source `{pattern}`"))?;
        ensure!(
            !files.is_empty(),
            "the source `{pattern}` matches no file; patterns start at the registry, and skip dotfiles and results"
        );
        for file in files {
            let name = file.to_string_lossy().into_owned();
            let digest = digest(&root.join(&file))
                .with_context(|| format!("cannot read the source {name}"))?;
            digests.insert(name, digest.to_string());
        }
    }
    Ok(digests)
}

fn digest(path: &Path) -> io::Result<blake3::Hash> {
    if path.metadata()?.len() > TEXT_BYTES {
        return Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize());
    }
    Ok(proof_runner_build::digest_data(&fs::read(path)?))
}
