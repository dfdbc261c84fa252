//! Files to create or extend, planned in memory and then written together.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::project::exit::Fault;
use crate::project::text;

#[derive(Default)]
pub(crate) struct Changes {
    created: Vec<(PathBuf, String)>,
    edited: Vec<(PathBuf, String)>,
}

impl Changes {
    pub(super) fn create(&mut self, path: PathBuf, text: impl Into<String>) -> Result<()> {
        ensure!(
            !self.exists(&path),
            "{} exists, and nothing is overwritten; choose another name or folder",
            text::path(&path)
        );
        self.created.push((path, text.into()));
        Ok(())
    }

    /// Creates a file unless there is one already.
    pub(super) fn offer(&mut self, path: PathBuf, text: &str) {
        if !self.exists(&path) {
            self.created.push((path, text.to_owned()));
        }
    }

    /// `text` is what [`Self::read`] gave, with something added.
    pub(super) fn edit(&mut self, path: PathBuf, text: String) {
        let mut planned = self.created.iter_mut().chain(&mut self.edited);
        match planned.find(|(planned, _)| *planned == path) {
            Some((_, old)) => *old = text,
            None => self.edited.push((path, text)),
        }
    }

    pub(super) fn exists(&self, path: &Path) -> bool {
        self.planned(path).is_some() || path.symlink_metadata().is_ok()
    }

    /// A file's text as planned so far.
    pub(super) fn read(&self, path: &Path) -> Result<String> {
        let text =
            self.planned(path).map_or_else(|| fs::read_to_string(path), |text| Ok(text.clone()));
        text.with_context(|| format!("cannot read {} as UTF-8 text", text::path(path)))
    }

    fn planned(&self, path: &Path) -> Option<&String> {
        let mut planned = self.created.iter().chain(&self.edited);
        planned.find(|(planned, _)| planned == path).map(|(_, text)| text)
    }

    pub(crate) fn created(&self) -> Vec<String> {
        shown(&self.created)
    }

    pub(crate) fn edited(&self) -> Vec<String> {
        shown(&self.edited)
    }

    /// Existing files are replaced last and whole. A failure before that takes back the new ones.
    pub(crate) fn apply(&self) -> Result<()> {
        let cannot_write = |path: &Path| Fault(format!("cannot write {}", text::path(path)));
        let mut drafts = Vec::new();
        for (path, text) in &self.edited {
            drafts.push(draft(path, text).with_context(|| cannot_write(path))?);
        }
        let mut made = Vec::new();
        for (path, text) in &self.created {
            let mut create = || {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                let mut file = File::create_new(path)?;
                made.push(path);
                file.write_all(text.as_bytes())
            };
            if let Err(error) = create() {
                made.into_iter().for_each(|path| _ = fs::remove_file(path));
                return Err(error).context(cannot_write(path));
            }
        }
        for (draft, path) in drafts {
            draft.persist(&path).with_context(|| cannot_write(&path))?;
        }
        Ok(())
    }
}

/// The new text of a file, beside the place that any link leads to.
fn draft(path: &Path, text: &str) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = path.canonicalize()?;
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.as_file().set_permissions(path.metadata()?.permissions())?;
    draft.write_all(text.as_bytes())?;
    Ok((draft, path))
}

fn shown(files: &[(PathBuf, String)]) -> Vec<String> {
    files.iter().map(|(path, _)| text::path(path)).collect()
}

/// `addition` with the line endings of `text`.
pub(super) fn in_style_of(text: &str, addition: &str) -> String {
    if text.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition.to_owned() }
}
