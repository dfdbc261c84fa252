//! The files that a run leaves for people to look at. They are kept in the results folder, apart
//! from the records, and no verdict depends on them. Those that the results folder cannot take
//! are set aside on this machine, beside the fixture cache.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::{DirEntry, WalkDir};

use super::fingerprint::digest;
use super::project::Project;
use super::results::ResultsFolder;
use super::results::{ARTIFACTS_FOLDER, FileKind};
use super::{Environment, Record};
use crate::project::cell::Mode;
use crate::project::secrets::Secrets;
use crate::project::{limits, owned, text};

/// A name with one of these makes GitHub refuse the whole upload, records and all.
const UNPORTABLE: &str = "\"*:<>?\\|";
const ASIDE_FOLDER: &str = ".proof-runner/artifacts";
/// Names what was set aside in a run's folder, one file to a line. No artifact starts with a dot.
const ASIDE_LIST: &str = ".kept";
/// As git does, a file is taken for text if there is no zero byte among so many at its start.
const SNIFFED_BYTES: u64 = 8000;

/// The folder of a record's artifacts.
pub(crate) fn folder(results: &ResultsFolder, record: &Record) -> PathBuf {
    results.root().join(ARTIFACTS_FOLDER).join(place(record))
}

/// The folder of what a record's run left and the results folder could not take.
pub(crate) fn aside_folder(project: &Project, record: &Record) -> PathBuf {
    project.root.join(ASIDE_FOLDER).join(place(record))
}

/// Only what is known to be harmless in a path goes into it.
fn place(record: &Record) -> PathBuf {
    // Stored records lead to their folders by this, so it can never change.
    let Record { started_at, steps_override, environment, .. } = record;
    let variant = record.recorded_variant.as_ref().unwrap_or(&record.variant);
    let Environment { accelerator, backend, .. } = environment;
    let run =
        digest(&(started_at.timestamp_micros(), variant, steps_override, accelerator, backend));
    let name = format!("{}-seed{}-{run:.8}", started_at.format("%Y-%m-%dT%H%M%SZ"), record.seed);
    // There git ignores them, as it does the smoke records.
    let smoke = if record.mode == Mode::Smoke { "smoke" } else { "" };
    Path::new(smoke).join(&*record.proof).join(name)
}

/// The files that did not go into the results folder, each with the reason.
#[derive(Default)]
pub(crate) struct Unlisted {
    pub set_aside: Vec<String>,
    pub lost: Vec<String>,
}

/// Copies the files in `staged`, with secrets masked in text, and lists them in the record.
pub(crate) fn keep(project: &Project, record: &mut Record, staged: &Path) -> Unlisted {
    let walk = WalkDir::new(staged).follow_root_links(false).min_depth(1).sort_by_file_name();
    let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = walk.into_iter().filter_entry(is_visible).flatten();
    let (secrets, mut unlisted) = (OnceCell::new(), Unlisted::default());
    for entry in entries.filter(|entry| !entry.file_type().is_dir()) {
        let secrets = secrets.get_or_init(|| Secrets::of(&project.root));
        let below = entry.path().strip_prefix(staged).unwrap_or(entry.path()).to_string_lossy();
        let below = secrets.mask(&below);
        let name = below.replace(|c: char| c.is_control() || UNPORTABLE.contains(c), "_");
        let file = Staged { path: entry.path(), name, secrets };
        if !entry.file_type().is_file() {
            unlisted.lost.push(format!("{below:.80} (it is no regular file)"));
        } else if let Err(why) = file.list(&project.results, record) {
            match file.set_aside(project, record) {
                Ok(()) => unlisted.set_aside.push(format!("{below:.80} ({why})")),
                Err(error) => unlisted.lost.push(format!("{below:.80} ({why}, and {error})")),
            }
        }
    }
    unlisted
}

/// A file that a run left.
struct Staged<'a> {
    path: &'a Path,
    name: String,
    secrets: &'a Secrets,
}

impl Staged<'_> {
    fn list(&self, results: &ResultsFolder, record: &mut Record) -> Result<()> {
        let (folder, used) = (folder(results, record), record.artifacts.values().sum());
        let (files, room) = (limits::ARTIFACTS, limits::ARTIFACT_BYTES.saturating_sub(used));
        ensure!(
            self.path.metadata()?.len() <= room && record.artifacts.len() < files,
            "past the limit of {files} files and {} MiB",
            limits::ARTIFACT_BYTES >> 20
        );
        ensure!(self.name.len() <= limits::ARTIFACT_NAME_BYTES, "its name is too long");
        ensure!(is_plain(results.root(), &folder), "{} is behind a link", text::path(&folder));
        ensure!(
            self.is_text()? || !self.secrets.is_in(&limits::read(self.path, room)?),
            "it holds a secret, and is no text"
        );
        record.artifacts.insert(self.name.clone(), self.copy_into(&folder)?);
        Ok(())
    }

    fn set_aside(&self, project: &Project, record: &Record) -> io::Result<()> {
        let folder = aside_folder(project, record);
        owned::ignored_folder(&project.root.join(ASIDE_FOLDER))?;
        self.copy_into(&folder)?;
        let mut list = File::options().create(true).append(true).open(folder.join(ASIDE_LIST))?;
        writeln!(list, "{}", self.name)
    }

    fn is_text(&self) -> io::Result<bool> {
        let mut start = Vec::new();
        File::open(self.path)?.take(SNIFFED_BYTES).read_to_end(&mut start)?;
        Ok(!start.contains(&0))
    }

    /// Gives the size of the copy, which has the mode of any new file, and so is not executable.
    fn copy_into(&self, folder: &Path) -> io::Result<u64> {
        let (to, is_text) = (folder.join(&self.name), self.is_text()?);
        fs::create_dir_all(to.parent().unwrap_or(folder))?;
        let (mut from, mut copy) = (File::open(self.path)?, File::create_new(&to)?);
        let copied = match is_text {
            true => self.secrets.copy(from, &copy),
            false => io::copy(&mut from, &mut copy).map(drop),
        };
        copied.inspect_err(|_| drop(fs::remove_file(&to)))?;
        Ok(copy.metadata()?.len())
    }
}

/// Each artifact of a record, with its file if that is there. A results folder may come from
/// anyone, so no name and no link may lead out of it.
pub(crate) fn files<'r>(
    results: &ResultsFolder,
    record: &'r Record,
) -> Vec<(&'r str, Option<PathBuf>)> {
    let is_small = |file: fs::Metadata| file.len() <= FileKind::Artifact.limit();
    let folder = folder(results, record);
    let find = |name: &'r String| {
        let path = file_in(results.root(), &folder, name);
        (name.as_str(), path.filter(|path| path.metadata().is_ok_and(is_small)))
    };
    record.artifacts.keys().take(limits::ARTIFACTS).map(find).collect()
}

/// The files that the runner put into one run's folder.
pub(crate) struct Removable {
    pub folder: PathBuf,
    files: Vec<PathBuf>,
}

impl Removable {
    /// The folder stays if anyone else has put something into it.
    pub(crate) fn remove(&self) -> io::Result<()> {
        owned::remove(&self.folder, &self.files)
    }
}

/// All that is kept of a record's artifacts: in the results folder, and set aside.
pub(crate) fn removable(project: &Project, record: &Record) -> Vec<Removable> {
    let (aside_root, aside) = (project.root.join(ASIDE_FOLDER), aside_folder(project, record));
    let list = limits::read_text(&aside.join(ASIDE_LIST), limits::RECORD_BYTES).unwrap_or_default();
    // The list goes last, as it is all that leads to the others.
    let files = list.lines().chain([ASIDE_LIST]).filter_map(|it| file_in(&aside_root, &aside, it));
    let aside = Removable { files: files.collect(), folder: aside };
    let both = [listed(&project.results, record), aside];
    both.into_iter().filter(|removable| !removable.files.is_empty()).collect()
}

/// The artifacts that a record lists.
pub(crate) fn listed(results: &ResultsFolder, record: &Record) -> Removable {
    let files = files(results, record).into_iter().filter_map(|(_, file)| file).collect();
    Removable { folder: folder(results, record), files }
}

fn file_in(root: &Path, folder: &Path, name: &str) -> Option<PathBuf> {
    let is_below = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
    Some(folder.join(name)).filter(|path| is_below && is_plain(root, path) && path.is_file())
}

/// Whether there is no link on the way from `root` to `path`.
fn is_plain(root: &Path, path: &Path) -> bool {
    !path.ancestors().take_while(|part| *part != root).any(Path::is_symlink)
}
