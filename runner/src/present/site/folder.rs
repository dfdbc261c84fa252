//! Puts a site into a folder that may hold other people's files.
//!
//! A manifest there lists the digest of each file that `report` wrote. Only a file that still has
//! a listed digest is ever replaced or removed, and only a folder that it lists is removed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Component, Path, PathBuf};
use std::{fs, iter};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::project::exit::Fault;
use crate::project::text::{self, some_of};

const MANIFEST: &str = ".proof-runner-site.json";

/// The digests that each path may have: two while a build is replacing it. A folder's path ends in
/// a slash, and has none.
type Manifest = BTreeMap<String, BTreeSet<String>>;

pub(crate) struct File {
    /// From the root of the site.
    pub(super) path: String,
    pub(super) content: Content,
}

pub(super) enum Content {
    Bytes(Vec<u8>),
    Copy(PathBuf),
}

pub(crate) struct Folder {
    root: PathBuf,
    /// The evidence folder, from the root, if it lies inside.
    results: Option<PathBuf>,
    written: Manifest,
}

/// What a place in the folder holds.
#[derive(PartialEq)]
enum Occupant {
    Nothing,
    File {
        digest: String,
    },
    /// A folder, a link, something behind a link or a file, or any place among the evidence.
    Other,
}

impl File {
    pub(super) fn new(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: Content::Bytes(content.into()) }
    }

    fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match &self.content {
            Content::Bytes(bytes) => Ok(bytes.into()),
            Content::Copy(path) => fs::read(path)
                .map(Cow::from)
                .with_context(|| Fault(format!("cannot read {}", text::path(path)))),
        }
    }
}

impl Folder {
    /// Reads what an earlier build left in `root`, which need not exist.
    pub(crate) fn open(root: &Path, results: &Path) -> Result<Self> {
        let shown = root.display();
        ensure!(root.is_dir() || !root.exists(), "--out {shown} is not a folder");
        let (site, results) = (resolved(root)?, resolved(results)?);
        ensure!(
            !site.starts_with(&results),
            "--out {shown} is inside the evidence folder; choose another, such as `site`"
        );
        let manifest = root.join(MANIFEST);
        ensure!(
            !manifest.is_symlink(),
            "{} is a link, which `report` never makes; move it away",
            manifest.display()
        );
        let written = match fs::read(&manifest) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Manifest::new()),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        let cure = "remove the old site, or choose another folder";
        Ok(Self {
            root: root.to_owned(),
            results: results.strip_prefix(site).ok().map(Path::to_owned),
            written: written
                .with_context(|| format!("cannot read {}; {cure}", manifest.display()))?,
        })
    }

    /// Makes `files` the site. Nothing is written if a file of someone else's is in the way.
    pub(crate) fn publish(&self, files: &[File]) -> Result<()> {
        let survey = |file: &File| Ok((digest(&file.bytes()?), self.occupant(&file.path)?));
        let surveyed: Vec<_> = files.par_iter().map(survey).collect::<Result<_>>()?;
        let (mut manifest, mut due, mut in_the_way) = (Manifest::new(), Vec::new(), Vec::new());
        for (file, (digest, occupant)) in iter::zip(files, surveyed) {
            let same = matches!(&occupant, Occupant::File { digest: found } if *found == digest);
            if occupant == Occupant::Nothing || self.wrote(&file.path, &occupant) {
                manifest.insert(file.path.clone(), BTreeSet::from([digest]));
                due.extend((!same).then_some(file));
            } else if !same {
                in_the_way.push(file.path.clone());
            }
        }
        ensure!(
            in_the_way.is_empty(),
            "{} holds files that `report` did not write, or that were edited since: {}. \
             Move them away, or choose another folder",
            self.root.display(),
            some_of(&in_the_way)
        );
        let folders = BTreeSet::from_iter(files.iter().flat_map(|file| parents(&file.path)));
        for folder in folders.into_iter().map(|folder| format!("{}/", folder.display())) {
            if self.written.contains_key(&folder) || !self.root.join(&folder).exists() {
                manifest.insert(folder, BTreeSet::new());
            }
        }
        self.apply(&due, &manifest)
            .with_context(|| Fault(format!("cannot write to {}", self.root.display())))
    }

    fn apply(&self, due: &[&File], manifest: &Manifest) -> Result<()> {
        // Old and new digests are both listed first, so that an interrupted build can be run again.
        let mut both = self.written.clone();
        for (path, digests) in manifest {
            both.entry(path.clone()).or_default().extend(digests.clone());
        }
        self.write(MANIFEST, &serde_json::to_vec_pretty(&both)?)?;
        due.par_iter().try_for_each(|file| self.write(&file.path, &file.bytes()?))?;
        // In reverse order, a folder comes after everything in it.
        for path in self.written.keys().rev().filter(|path| !manifest.contains_key(*path)) {
            if let Some(folder) = path.strip_suffix('/').filter(|it| self.is_within_reach(it)) {
                // This fails, as it should, if someone has put a file there.
                _ = fs::remove_dir(self.root.join(folder));
            } else if self.wrote(path, &self.occupant(path)?) {
                fs::remove_file(self.root.join(path))?;
            }
        }
        self.write(MANIFEST, &serde_json::to_vec_pretty(manifest)?)
    }

    fn wrote(&self, path: &str, occupant: &Occupant) -> bool {
        let listed = |digest| self.written.get(path).is_some_and(|own| own.contains(digest));
        matches!(occupant, Occupant::File { digest } if listed(digest))
    }

    /// Whether a path stays in the site's folder and out of the evidence, with no link on the way.
    fn is_within_reach(&self, path: &str) -> bool {
        let inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let is_evidence = self.results.as_ref().is_some_and(|it| Path::new(path).starts_with(it));
        let diverts = |folder| {
            let found = self.root.join(folder).symlink_metadata();
            found.is_ok_and(|found| !found.is_dir())
        };
        inside && !is_evidence && !parents(path).any(diverts)
    }

    fn occupant(&self, path: &str) -> Result<Occupant> {
        if !self.is_within_reach(path) {
            return Ok(Occupant::Other);
        }
        let place = self.root.join(path);
        let occupant = match place.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Occupant::Nothing),
            Ok(found) if !found.is_file() => Ok(Occupant::Other),
            _ => fs::read(&place).map(|bytes| Occupant::File { digest: digest(&bytes) }),
        };
        occupant.with_context(|| Fault(format!("cannot read {}", place.display())))
    }

    /// Whole or not at all: half a file would have no listed digest.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let place = self.root.join(path);
        let folder = place.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.persist(&place)?;
        Ok(())
    }
}

fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

/// The folders between the root and a file, the deepest first.
fn parents(path: &str) -> impl Iterator<Item = &Path> {
    let above = Path::new(path).ancestors().skip(1);
    above.filter(|folder| !folder.as_os_str().is_empty())
}

/// An absolute path, without links as far as it exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = path::absolute(path)?;
    let existing = path.ancestors().find(|folder| folder.exists());
    let existing = existing.unwrap_or(&path);
    Ok(existing.canonicalize()?.join(path.strip_prefix(existing)?))
}
