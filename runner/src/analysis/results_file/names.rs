//! The names in a row: those that are missing, and those that are spelled in two ways.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Result, bail};
use unicode_normalization::UnicodeNormalization;

use super::layout::Layout;
use crate::analysis::stats::winrate::Analysis;
use crate::analysis::table::{Column, Need, Row, is_blank, quote};

// Every shape starts with the same two columns.
pub(super) const CLUSTER: usize = 0;
pub(super) const STRATUM: usize = 1;

pub(super) fn grouping_columns(layout: &Layout) -> Vec<Column> {
    let column = |given: &Option<String>, default, option| {
        let need = if given.is_some() { Need::Always } else { Need::Never };
        Column::or(given, default, option).needed(need)
    };
    vec![
        column(&layout.cluster, "cluster", "--cluster"),
        column(&layout.stratum, "stratum", "--stratum"),
    ]
}

/// The row's cluster and stratum, where the file has such columns.
pub(super) fn groups<'r>(row: &'r Row) -> (Option<Cow<'r, str>>, Option<&'r str>) {
    (
        row.heading(CLUSTER).map(|_| row.key(CLUSTER)),
        row.heading(STRATUM).map(|_| row.text(STRATUM)),
    )
}

/// Decides what becomes of a row that lacks a name.
pub(super) struct Blanks {
    are_skipped: bool,
}

impl Blanks {
    pub(super) fn new(layout: &Layout) -> Self {
        Self { are_skipped: layout.skip.iter().any(|word| is_blank(word.trim())) }
    }

    /// Whether the row lacks a group, or a name in one of `columns`. That is an error if the row
    /// `has_result` and such rows are not to be skipped.
    pub(super) fn lacks_a_name(
        &self,
        row: &Row,
        columns: &[usize],
        has_result: bool,
    ) -> Result<bool> {
        let mut columns = [CLUSTER, STRATUM].iter().chain(columns);
        match columns.find_map(|&at| row.heading(at).filter(|_| row.is_blank(at))) {
            Some(heading) if has_result && !self.are_skipped => bail!(
                "the column {heading:?} has no value; fill it in, or skip such rows with --skip ''"
            ),
            blank => Ok(blank.is_some()),
        }
    }
}

/// Makes `2` and `2.0` one model or stratum. These are shown, so they keep their first spelling.
#[derive(Default)]
pub(super) struct Spellings(foldhash::HashMap<String, String>);

impl Spellings {
    pub(super) fn unify(&mut self, row: &mut Row, column: usize) {
        let key = row.key(column);
        if key.parse::<i64>().is_err() {
            return;
        }
        match self.0.get(&*key) {
            Some(first) => row.set(column, first),
            None => _ = self.0.insert(key.into_owned(), row.text(column).to_owned()),
        }
    }
}

/// A warning for each set of names that look like slips for one model or one stratum.
pub(super) fn look_alikes(analysis: &Analysis) -> Vec<String> {
    let models = analysis.raw.keys().map(|name| ("models", name));
    let strata = analysis.strata.iter().map(|name| ("strata", name));
    let mut spellings: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (kind, name) in models.chain(strata) {
        let bare = console::strip_ansi_codes(name.trim_end_matches('.'));
        let visible = bare.nfkc().filter(|c| !c.is_whitespace() && !c.is_control());
        let key: String = visible.flat_map(char::to_lowercase).collect();
        spellings.entry((kind, key)).or_default().push(quote(name));
    }
    let twins = spellings.iter().filter(|(_, names)| names.len() > 1);
    let warning = |((kind, _), names): (&(&str, _), &Vec<String>)| {
        format!(
            "{} count as different {kind}; if they are one, spell them alike",
            names.join(" and ")
        )
    };
    twins.map(warning).collect()
}
