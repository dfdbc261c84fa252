//! A column that a caller wants, and how it is found among a file's headings.

use anyhow::{Result, bail};
use unicode_normalization::UnicodeNormalization;

/// A column to read. Its name matches in any letter case, and with spaces for underscores.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub need: Need,
    /// A JSON object may leave out the key where it has no value, as a logger's do.
    pub is_sparse: bool,
    /// The option that names another column.
    pub option: &'static str,
}

/// Whether a file that lacks a column is refused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Need {
    Always,
    Never,
    /// Only if it also lacks the column with this index.
    Unless(usize),
    /// Never, and the column has no say in how the file is laid out. It only feeds checks and hints.
    Incidental,
}

impl Column {
    pub(crate) fn new(name: &str, option: &'static str) -> Self {
        Self { name: name.trim().to_owned(), need: Need::Always, is_sparse: false, option }
    }

    /// The column that the user named, or else the default.
    pub(crate) fn or(given: &Option<String>, default: &str, option: &'static str) -> Self {
        Self::new(given.as_deref().unwrap_or(default), option)
    }

    pub(crate) fn incidental(name: &str) -> Self {
        Self::new(name, "").needed(Need::Incidental).sparse()
    }

    pub(crate) fn needed(self, need: Need) -> Self {
        Self { need, ..self }
    }

    pub(crate) fn sparse(self) -> Self {
        Self { is_sparse: true, ..self }
    }

    pub(super) fn locate(&self, header: &[String]) -> Result<Option<usize>> {
        let name = &self.name;
        let positions = |matches: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..header.len()).filter(|&at| matches(&header[at])).collect()
        };
        let mut found = positions(&|heading| heading == name);
        if found.is_empty() {
            let folded = fold(name);
            found = positions(&|heading| fold(heading) == folded);
        }
        if found.is_empty() {
            // An option's list cannot hold a comma.
            found = positions(&|heading| heading.replace(',', "") == *name);
        }
        if let [first, second, ..] = found[..]
            && self.need != Need::Incidental
        {
            bail!("columns {} and {} are both {name:?}; rename one", first + 1, second + 1);
        }
        Ok(found.pop())
    }
}

/// How many of `columns` are among `header`.
pub(super) fn count_in(columns: &[Column], header: impl IntoIterator<Item: AsRef<str>>) -> usize {
    let header: foldhash::HashSet<_> = header.into_iter().map(|name| fold(name.as_ref())).collect();
    let wanted = columns.iter().filter(|column| column.need != Need::Incidental);
    wanted.filter(|column| header.contains(&fold(&column.name))).count()
}

/// A column's name without what does not tell it from another.
pub(crate) fn fold(name: &str) -> String {
    let significant = name.nfkc().filter(|&c| !c.is_whitespace() && c != '_' && c != '-');
    significant.flat_map(char::to_lowercase).collect()
}
