//! A row that the statistics cannot take, in the words of the command line.

use std::fmt;

use anyhow::anyhow;

use super::names::CLUSTER;
use crate::analysis::stats::winrate::Error;
use crate::analysis::table::Row;

/// Two rows that claim one model's score on one item, or that put one item into two clusters.
#[derive(Debug)]
pub(super) struct Clash {
    pub error: Error,
    /// The values in the item's columns.
    pub item: Vec<String>,
    pub cluster: Option<String>,
    pub cure: String,
}

impl fmt::Display for Clash {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}; {}", self.error, self.cure)
    }
}

impl std::error::Error for Clash {}

/// The error for a score that cannot be taken. `item` are the columns of its key.
pub(super) fn on_score(error: Error, row: &Row, item: &[usize]) -> anyhow::Error {
    let cure = match error {
        Error::RepeatedScore { .. } => {
            "keep one of the two, or add the column that tells them apart: to --model if it \
                 describes the model, or to --item if it describes the item"
        }
        Error::SplitItem(_) => "a cluster describes the item, so it is the same for all models",
        _ => return on_size(error),
    };
    let item = item.iter().map(|&part| row.key(part).into()).collect();
    let cluster = row.heading(CLUSTER).map(String::from);
    Clash { error, item, cluster, cure: cure.into() }.into()
}

pub(super) fn on_size(error: Error) -> anyhow::Error {
    match error {
        Error::TooMany { what: "strata", .. } => {
            anyhow!("{error}; a column of prompts belongs in --cluster")
        }
        Error::TooMany { what: "comparisons", .. } => {
            anyhow!("{error}; every two models meet on each item, so leave out some of either")
        }
        _ => error.into(),
    }
}
