//! Appends the examples of a compiled proof to a file, as a command would.

use std::fs::File;
use std::io::{self, Write};
use std::iter;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::table::ID;

/// Writes each row at once, so that a run which is then killed still shows its miss. The default
/// writes nowhere.
#[derive(Default)]
pub(crate) struct Writer {
    path: Option<PathBuf>,
    /// Made by the first row, so that its age tells when the examples began.
    file: Mutex<Option<File>>,
}

impl Writer {
    pub(crate) fn to(path: PathBuf) -> Self {
        Self { path: Some(path), file: Mutex::default() }
    }

    pub(crate) fn write_row<'a>(
        &self,
        id: Value,
        columns: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> io::Result<()> {
        let mut line = Vec::new();
        serde_json::Serializer::new(&mut line).collect_map(iter::once((ID, id)).chain(columns))?;
        self.append(line)
    }

    pub(crate) fn write(&self, row: &impl Serialize) -> io::Result<()> {
        self.append(serde_json::to_vec(row)?)
    }

    fn append(&self, mut line: Vec<u8>) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        line.push(b'\n');
        match &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(file) => file.write_all(&line),
            unopened => unopened.insert(File::create(path)?).write_all(&line),
        }
    }
}
