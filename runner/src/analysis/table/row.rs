//! The values of the wanted columns in one row.

use std::borrow::Cow;

use anyhow::{Result, anyhow, bail};
use unicode_normalization::UnicodeNormalization;

use super::column::{Column, Need};
use super::decimals::{self, Decimals};
use super::place::{Place, is_short, list_flag, quote};
use super::survey::{NoColumn, Survey};

/// One row, indexed like the wanted columns. Its buffers serve every row in turn.
pub(crate) struct Row<'a> {
    pub place: Option<Place>,
    pub(super) columns: &'a [Column],
    /// The file's own name for each column that it has.
    pub(super) headings: Vec<Option<String>>,
    pub(super) survey: Survey,
    pub(super) decimals: Decimals,
    pub(super) values: Vec<String>,
    /// Whether each column's first number ended in `%`.
    in_percent: Vec<Option<bool>>,
}

impl<'a> Row<'a> {
    pub(super) fn new(columns: &'a [Column]) -> Self {
        Self {
            place: None,
            columns,
            headings: vec![None; columns.len()],
            survey: Survey::default(),
            decimals: Decimals::default(),
            values: vec![String::new(); columns.len()],
            in_percent: vec![None; columns.len()],
        }
    }

    /// The file's own name for a column, if it has it.
    pub(crate) fn heading(&self, column: usize) -> Option<&str> {
        self.headings[column].as_deref()
    }

    /// The value without the spaces around it. Empty if the file lacks the column.
    pub(crate) fn text(&self, column: usize) -> &str {
        &self.values[column]
    }

    /// Whether the cell is empty, or holds what programs write for an empty cell.
    pub(crate) fn is_blank(&self, column: usize) -> bool {
        decimals::is_blank(self.text(column))
    }

    /// The value as an identifier. pandas writes 2 as 2.0 in a column that has gaps.
    pub(crate) fn key(&self, column: usize) -> Cow<'_, str> {
        self.decimals.whole_number(self.text(column)).unwrap_or(self.text(column).into())
    }

    /// A number, a Boolean as 0 or 1, or NaN for a missing value or one that is in `skip`.
    /// `42%` is 42, if the whole column is written so.
    pub(crate) fn number(&mut self, column: usize, skip: &[String]) -> Result<f64> {
        let text = &self.values[column];
        let is_skipped =
            |text: &str| skip.iter().any(|word| word.trim().eq_ignore_ascii_case(text));
        if is_skipped(text) {
            return Ok(f64::NAN);
        }
        let digits = text.strip_suffix('%').map(str::trim_end).filter(|digits| !digits.is_empty());
        let problem = match self.decimals.parse(digits.unwrap_or(text), self.place) {
            Ok(Some(number)) if skip.iter().any(|word| word.trim().parse() == Ok(number)) => {
                return Ok(f64::NAN);
            }
            Ok(Some(number))
                if number.is_nan()
                    || *self.in_percent[column].get_or_insert(digits.is_some())
                        == digits.is_some() =>
            {
                return Ok(number);
            }
            Ok(Some(_)) => {
                anyhow!("{} differs from the first number; write % after all or none", quote(text))
            }
            // An option's list cannot hold a comma.
            Ok(None) if is_skipped(&text.replace(',', "")) => return Ok(f64::NAN),
            Ok(None) => anyhow!("{} is not a number; {}", quote(text), cure_for_word(text)),
            Err(error) => error,
        };
        Err(problem.context(format!("column {:?}", self.columns[column].name)))
    }

    pub(crate) fn set(&mut self, column: usize, text: &str) {
        let value = &mut self.values[column];
        value.clear();
        match text.trim() {
            text if text.is_ascii() => value.push_str(text),
            // Two spellings of an accent, or a no-break space, must not make two models.
            text => value.extend(text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c })),
        }
    }

    /// Looks in `header` for the columns that are not yet found and that `may` be, and returns
    /// their positions.
    pub(super) fn locate(
        &mut self,
        header: &[String],
        may: impl Fn(&Column) -> bool,
    ) -> Result<Vec<Option<usize>>> {
        let locate = |(column, heading): (&Column, &mut Option<String>)| {
            if heading.is_some() || !may(column) {
                return Ok(None);
            }
            let position = column.locate(header)?;
            *heading = position.map(|at| header[at].clone());
            Ok(position)
        };
        self.columns.iter().zip(&mut self.headings).map(locate).collect()
    }

    /// The needed columns that are not found.
    pub(super) fn lacking(&self) -> impl Iterator<Item = &'a Column> {
        let columns = self.columns.iter().zip(&self.headings);
        columns.filter(|(_, heading)| heading.is_none()).map(|(column, _)| column).filter(
            |column| match column.need {
                Need::Always => true,
                Need::Never | Need::Incidental => false,
                Need::Unless(other) => self.headings[other].is_none(),
            },
        )
    }

    /// Refuses a file that lacks a needed column.
    pub(super) fn check_columns(&mut self) -> Result<()> {
        let Some(Column { name, option, .. }) = self.lacking().next() else { return Ok(()) };
        let (name, survey) = (name.clone(), std::mem::take(&mut self.survey));
        bail!(NoColumn { name, option, survey, cure: format!("name the right one with {option}") })
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        if let Some((place, doubt)) = self.decimals.doubt() {
            self.place = place;
            bail!(doubt);
        }
        Ok(())
    }
}

/// Skipping is offered only for a word that may stand for no value, since it would drop a result.
fn cure_for_word(text: &str) -> String {
    const GRADES: [&str; 8] = ["yes", "no", "pass", "fail", "correct", "incorrect", "c", "i"];
    // A spreadsheet's errors, such as #DIV/0!, may hold a digit.
    let holds_a_number = text.contains(char::is_numeric) && !text.starts_with('#');
    if holds_a_number || text.starts_with(['[', '{']) || !is_short(text) {
        "write one number in plain digits with no unit, or leave the cell empty".into()
    } else if GRADES.iter().any(|grade| grade.eq_ignore_ascii_case(text)) {
        "write such grades as 1 and 0, or as true and false".into()
    } else {
        format!("if it means no value, add {}", list_flag("--skip", [text]))
    }
}
