//! What a record holds of its examples. The table itself is an attachment.
//!
//! The record keeps the answers that the checks of its day asked of the table. So a reader has only
//! to verify the table's digest, and parses it only when a check asks something new.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::attachments;
use crate::project::examples::{Breakdown, Outliers, Table};
use crate::project::number::Values;
use crate::project::registry::Check;
use crate::project::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Examples {
    /// Of the table's file.
    pub digest: String,
    pub rows: usize,
    pub columns: Vec<String>,
    /// Of each numeric column, over all the rows.
    pub means: Values,
    #[serde(flatten)]
    answers: Answers,
    #[serde(skip)]
    here: Here,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Answers {
    breakdowns: Vec<Breakdown>,
    /// For each column that has a breakdown.
    outliers: Vec<Outliers>,
}

/// What this process knows, which is no part of the record.
#[derive(Clone, Debug, Default)]
struct Here {
    source: Source,
    /// For checks that were written after the run.
    answers: Answers,
}

#[derive(Clone, Debug, Default)]
enum Source {
    /// The record was read on its own, and not from a results folder.
    #[default]
    Unknown,
    Unsaved(Arc<String>),
    File(PathBuf),
}

/// Two copies of a record are equal wherever they lie.
impl PartialEq for Here {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Examples {
    /// For a run that has just reported `table`, which is to be kept as `text`.
    pub(crate) fn new(table: &Table, text: String, checks: &[Check]) -> Self {
        let mut examples = Self {
            digest: attachments::digest(text.as_bytes()),
            rows: table.len(),
            columns: table.columns().iter().map(|column| column.name.clone()).collect(),
            means: table.means(),
            answers: Answers::default(),
            here: Here { source: Source::Unsaved(Arc::new(text)), answers: Answers::default() },
        };
        examples.answer(table, checks);
        examples.answers = std::mem::take(&mut examples.here.answers);
        examples
    }

    pub(crate) fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column == name)
    }

    /// The answer to a check. `None` if it is on no column, or [`Self::break_down`] was not given it.
    pub(crate) fn breakdown(&self, check: &Check) -> Option<&Breakdown> {
        let mut all = self.answers.breakdowns.iter().chain(&self.here.answers.breakdowns);
        all.find(|it| it.column == check.measurement && it.query == check.query)
    }

    /// For a column that some check is on.
    pub(crate) fn outliers(&self, column: &str) -> Option<&Outliers> {
        let mut all = self.answers.outliers.iter().chain(&self.here.answers.outliers);
        all.find(|outliers| outliers.column == column)
    }

    /// Makes sure of the answer to each check, and reads the table only if one is lacking.
    pub(crate) fn break_down(&mut self, checks: &[Check]) -> Result<()> {
        if checks.iter().any(|check| self.lacks(check)) {
            self.answer(&self.table()?, checks);
        }
        Ok(())
    }

    fn lacks(&self, check: &Check) -> bool {
        self.has_column(&check.measurement) && self.breakdown(check).is_none()
    }

    fn answer(&mut self, table: &Table, checks: &[Check]) {
        for check @ Check { measurement: column, query, .. } in checks {
            if self.lacks(check) {
                self.here.answers.breakdowns.push(Breakdown::of(table, column, query));
            }
            if let Some(mean) = self.means.get(column).filter(|_| self.outliers(column).is_none()) {
                self.here.answers.outliers.push(Outliers::of(table, column, mean.0));
            }
        }
    }

    /// Reads and parses the table, anew at each call.
    pub(crate) fn table(&self) -> Result<Table> {
        match &self.here.source {
            Source::Unknown => bail!("the record's table of examples was not looked for"),
            Source::Unsaved(text) => Ok(Table::read(text)),
            Source::File(path) => {
                let read = || Ok(String::from_utf8(attachments::read(path, &self.digest)?)?);
                Ok(Table::read(&naming(path, read())?))
            }
        }
    }

    /// Where the table lies, once the record is in a results folder.
    pub(crate) fn file(&self) -> Option<&Path> {
        match &self.here.source {
            Source::File(path) => Some(path),
            Source::Unknown | Source::Unsaved(_) => None,
        }
    }

    /// The table's text, until it has a file.
    pub(super) fn unsaved(&self) -> Option<&str> {
        match &self.here.source {
            Source::Unsaved(text) => Some(text),
            Source::Unknown | Source::File(_) => None,
        }
    }

    pub(super) fn set_file(&mut self, path: PathBuf) {
        self.here.source = Source::File(path);
    }

    /// Fails if the table's file is lost or edited.
    pub(super) fn verify(&self) -> Result<()> {
        self.file().map_or(Ok(()), |path| naming(path, attachments::verify(path, &self.digest)))
    }
}

fn naming<T>(path: &Path, result: Result<T>) -> Result<T> {
    result.with_context(|| format!("its table of examples, {}", text::path(path)))
}
