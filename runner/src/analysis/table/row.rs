//! The wanted columns, and their values in one row.

use anyhow::{Context, Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;

use super::decimals::Decimals;
use super::place::{Place, quote};

/// A column to read. Its name matches in any letter case, and with spaces for underscores.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub required: bool,
    /// The option that names another column.
    pub option: Option<&'static str>,
}

/// One row, indexed like the wanted columns. Its buffers serve every row in turn.
pub(crate) struct Row<'a> {
    pub place: Option<Place>,
    pub(super) columns: &'a [Column],
    /// The file's own name for each column that it has.
    pub(super) headings: Vec<Option<String>>,
    pub(super) decimals: Decimals,
    values: Vec<String>,
}

impl<'a> Row<'a> {
    pub(super) fn new(columns: &'a [Column]) -> Self {
        let values = vec![String::new(); columns.len()];
        Self { place: None, columns, headings: Vec::new(), decimals: Decimals::default(), values }
    }

    /// The value without the spaces around it. Empty if the file lacks the column.
    pub(crate) fn text(&self, column: usize) -> &str {
        &self.values[column]
    }

    /// A value that cannot be empty.
    pub(crate) fn name(&self, column: usize) -> Result<&str> {
        ensure!(
            !self.text(column).is_empty(),
            "the column {:?} has no value",
            self.columns[column].name
        );
        Ok(self.text(column))
    }

    /// Like [`Self::name`], or `None` if the file lacks the column.
    pub(crate) fn optional_name(&self, column: usize) -> Result<Option<&str>> {
        self.headings[column].as_ref().map(|_| self.name(column)).transpose()
    }

    /// A number, a Boolean as 0 or 1, or NaN for a missing value.
    pub(crate) fn number(&mut self, column: usize) -> Result<f64> {
        let number = self.decimals.parse(&self.values[column], self.place);
        number.with_context(|| format!("column {:?}", self.columns[column].name))
    }

    pub(super) fn set(&mut self, column: usize, text: &str) {
        let value = &mut self.values[column];
        value.clear();
        match text.trim() {
            text if text.is_ascii() => value.push_str(text),
            // Two spellings of an accent, or a no-break space, must not make two models.
            text => value.extend(text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c })),
        }
    }

    /// How many of the wanted columns are among `header`.
    pub(super) fn count_in(&self, header: &[String]) -> usize {
        let header: Vec<String> = header.iter().map(|heading| fold(heading)).collect();
        self.columns.iter().filter(|column| header.contains(&fold(&column.name))).count()
    }

    /// Finds each column's position in `header`.
    pub(super) fn locate(&mut self, header: &[String]) -> Result<Vec<Option<usize>>> {
        let positions: Vec<_> =
            self.columns.iter().map(|column| column.locate(header)).collect::<Result<_>>()?;
        self.headings =
            positions.iter().map(|position| position.map(|at| header[at].clone())).collect();
        Ok(positions)
    }

    pub(super) fn finish(&mut self) -> Result<Vec<Option<String>>> {
        if let Some((place, doubt)) = self.decimals.doubt() {
            self.place = place;
            bail!(doubt);
        }
        Ok(std::mem::take(&mut self.headings))
    }
}

impl Column {
    fn locate(&self, header: &[String]) -> Result<Option<usize>> {
        const LISTED: usize = 40;
        let Self { name, required, option } = self;
        let positions = |matches: &dyn Fn(&str) -> bool| {
            (0..header.len()).filter(|&at| matches(&header[at])).collect()
        };
        let exact: Vec<usize> = positions(&|heading| heading == name);
        let found = if exact.is_empty() {
            positions(&|heading| fold(heading) == fold(name))
        } else {
            exact
        };
        match found[..] {
            [only] => Ok(Some(only)),
            [] if !required => Ok(None),
            [] => {
                let named = header.iter().filter(|heading| !heading.is_empty());
                let mut listed: Vec<_> =
                    named.take(LISTED + 1).map(|heading| quote(heading)).collect();
                if let Some(last) = listed.get_mut(LISTED) {
                    *last = "and more".into();
                }
                let cure = option
                    .map(|option| format!("; name the right one with {option}"))
                    .unwrap_or_default();
                bail!("there is no column {name:?}, only {}{cure}", listed.join(", "))
            }
            [first, second, ..] => {
                bail!("columns {} and {} are both {name:?}; rename one", first + 1, second + 1)
            }
        }
    }
}

fn fold(name: &str) -> String {
    let significant = name.nfkc().filter(|&c| !c.is_whitespace() && c != '_' && c != '-');
    significant.flat_map(char::to_lowercase).collect()
}
