//! What a file does hold, so that a refusal can say how to read it.

use std::fmt;

use super::column::fold;
use super::decimals::{is_blank, is_number};
use super::place::quote;

/// How many rows are looked at before a file is refused for lacking a column.
pub(super) const SURVEYED_ROWS: usize = 200;
const MAX_HEADINGS: usize = 10_000;
const EXAMPLE_CHARACTERS: usize = 200;

/// A file's columns, in its own order.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub headings: Vec<Heading>,
    positions: foldhash::HashMap<String, usize>,
}

#[derive(Debug)]
pub(crate) struct Heading {
    pub name: String,
    /// Its first few values that are not blank.
    pub examples: Vec<String>,
}

impl Survey {
    /// Notes a column, and perhaps a value in it. Returns whether the column is new.
    pub(super) fn note(&mut self, name: &str, value: &str) -> bool {
        let known = self.positions.get(name).copied();
        if known.is_none() && self.headings.len() < MAX_HEADINGS {
            self.positions.insert(name.to_owned(), self.headings.len());
            self.headings.push(Heading { name: name.to_owned(), examples: Vec::new() });
        }
        if let Some(&at) = self.positions.get(name)
            && self.headings[at].examples.len() < SURVEYED_ROWS
            && !is_blank(value.trim())
        {
            self.headings[at]
                .examples
                .push(value.trim().chars().take(EXAMPLE_CHARACTERS).collect());
        }
        known.is_none()
    }

    /// The first of `names` that the file has.
    pub(crate) fn find(&self, names: &[&str]) -> Option<&Heading> {
        names.iter().find_map(|name| self.headings.iter().find(|heading| heading.is(name)))
    }
}

impl Heading {
    pub(crate) fn is(&self, name: &str) -> bool {
        fold(&self.name) == fold(name)
    }

    /// Whether most of its values are numbers. A few may be words for no value.
    pub(crate) fn is_numeric(&self) -> bool {
        let numbers = self.examples.iter().filter(|text| is_number(text.trim_end_matches('%')));
        2 * numbers.count() >= self.examples.len().max(1)
    }

    pub(crate) fn repeats(&self) -> bool {
        self.examples.iter().collect::<foldhash::HashSet<_>>().len() < self.examples.len()
    }
}

/// A file lacks a wanted column. A caller that recognises the file can replace the cure.
#[derive(Debug)]
pub(crate) struct NoColumn {
    pub name: String,
    /// The option that names it.
    pub option: &'static str,
    pub survey: Survey,
    pub cure: String,
}

impl fmt::Display for NoColumn {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const LISTED: usize = 40;
        let named = self.survey.headings.iter().filter(|heading| !heading.name.is_empty());
        let mut listed: Vec<_> = named.take(LISTED + 1).map(|found| quote(&found.name)).collect();
        if let Some(last) = listed.get_mut(LISTED) {
            *last = "and more".into();
        }
        let Self { name, cure, .. } = self;
        match listed.join(", ") {
            listed if listed.is_empty() => {
                write!(formatter, "there is no column {name:?}, nor any other")
            }
            listed => write!(formatter, "there is no column {name:?}, only {listed}; {cure}"),
        }
    }
}

impl std::error::Error for NoColumn {}
