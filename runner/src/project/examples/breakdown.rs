//! What a check asks of a table, and the answer.

use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::estimate::{self, Estimate};
use super::slice::Slice;
use super::table::{Column, Table};
use crate::project::number::{Number, Values};
use crate::project::{limits, name};

/// Which examples a check is on. With nothing set, it is on all of them together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Query {
    #[serde(rename = "where", default, skip_serializing_if = "Slice::is_whole")]
    pub filter: Slice,
    /// Each value of this column makes a slice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Examples that share a value of this column are not independent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
}

/// The mean of one column in each slice of a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Breakdown {
    pub column: String,
    #[serde(flatten)]
    pub query: Query,
    pub slices: Vec<Part>,
    /// Why the query cannot be answered in full. The slices that there are may still hold a miss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub slice: Slice,
    #[serde(flatten)]
    pub estimate: Estimate,
}

impl Query {
    /// Whether it is on anything less than the whole table.
    pub(crate) fn is_sliced(&self) -> bool {
        self.by.is_some() || !self.filter.is_whole()
    }
}

impl Table {
    /// The mean of each column that has one.
    pub(crate) fn means(&self) -> Values {
        let mean = |column: &Column| {
            let values =
                Vec::from_iter((0..self.len()).filter_map(|row| column.cell(row).number()));
            (column.name.clone(), Number(estimate::mean(&values)))
        };
        self.columns().iter().filter(|column| column.is_numeric()).map(mean).collect()
    }

    /// A column that has a mean.
    pub(crate) fn scores(&self, name: &str) -> Result<&Column, String> {
        let column = Some(self.column(name)?).filter(|column| column.is_numeric());
        column.ok_or_else(|| format!("the column `{name}` holds no scores, so it has no mean"))
    }

    /// The slices that a query names, each with its rows. It fails if there are none.
    pub(crate) fn slices(&self, query: &Query) -> Result<Vec<(Slice, Vec<usize>)>, String> {
        let Query { filter, by, .. } = query;
        let rows = self.rows_in(filter)?;
        if rows.is_empty() {
            return Err(self.explain_empty(filter));
        }
        let Some(by) = by else {
            return Ok(vec![(filter.clone(), rows)]);
        };
        let groups = self.column(by)?.at_most_groups(&rows, limits::SLICES).ok_or_else(|| {
            format!("the column `{by}` makes more than the limit of {} slices", limits::SLICES)
        })?;
        if groups.iter().map(|(value, _)| value.text_len()).sum::<usize>()
            > limits::SLICE_NAMES_BYTES
        {
            let kib = limits::SLICE_NAMES_BYTES >> 10;
            return Err(format!(
                "the values of `{by}` pass the limit of {kib} KiB for naming slices"
            ));
        }
        Ok(groups.into_iter().map(|(value, rows)| (filter.clone().and(by, value), rows)).collect())
    }

    /// For each row, a number that it shares with the rest of its cluster.
    pub(crate) fn clusters(&self, name: &str) -> Result<Vec<usize>, String> {
        let column = self.column(name).map_err(|why| format!("for `cluster`, {why}"))?;
        match (0..self.len()).find(|&row| column.cell(row) == Cell::Null) {
            Some(row) => Err(format!(
                "the example `{:.80}` has no `{name}`, which is the proof's `cluster`",
                self.id(row)
            )),
            None => Ok(column.codes(self.len())),
        }
    }

    /// Says that a slice has no example, and what may have been meant.
    pub(crate) fn explain_empty(&self, slice: &Slice) -> String {
        let rows = Vec::from_iter(0..self.len());
        let hint = slice.conditions().find_map(|(name, value)| {
            let groups = self.column(name).ok()?.at_most_groups(&rows, limits::SLICES)?;
            let known = Vec::from_iter(groups.iter().map(|(own, _)| format!("{own:.80}")));
            let given = value.to_string();
            match groups.iter().any(|(own, _)| *own == value) {
                true => None,
                false if known.contains(&given) => {
                    Some(format!(": `{given}` is text on one side only, so check its quotes"))
                }
                false => {
                    let known = known.iter().map(String::as_str);
                    Some(format!(": there is {}", name::unknown("value", &given, known)))
                }
            }
        });
        format!("no example has {slice}{}", hint.unwrap_or_default())
    }
}

impl Breakdown {
    pub(crate) fn of(table: &Table, column: &str, query: &Query) -> Self {
        let mut breakdown = Self {
            column: column.to_owned(),
            query: query.clone(),
            slices: Vec::new(),
            fault: None,
        };
        breakdown.fault = breakdown.fill(table).err();
        breakdown
    }

    fn fill(&mut self, table: &Table) -> Result<(), String> {
        let scores = table.scores(&self.column)?;
        // Without its clusters an interval is too narrow, so a miss that it shows is still one.
        let clusters = self.query.cluster.as_ref().map(|name| table.clusters(name)).transpose();
        for (slice, rows) in table.slices(&self.query)? {
            // Only the column of a run that failed can hold text beside its numbers.
            let scored = rows.iter().filter_map(|&row| Some((row, scores.cell(row).number()?)));
            let (rows, values): (Vec<_>, Vec<_>) = scored.unzip();
            let own = |all: &Vec<usize>| Vec::from_iter(rows.iter().map(|&row| all[row]));
            let own = clusters.as_ref().ok().and_then(Option::as_ref).map(own);
            if !values.is_empty() {
                self.slices.push(Part { slice, estimate: Estimate::of(&values, own.as_deref()) });
            }
        }
        clusters.map(drop)
    }
}
