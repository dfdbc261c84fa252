//! Reads tables of battles or of per-item scores, and analyses them as one.

mod advice;
mod battles;
mod keys;
mod layout;
mod names;
mod refusals;
mod scores;
mod suspect_scores;
mod verdicts;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;

use self::battles::BattleReader;
pub(crate) use self::layout::{BattleLayout, Layout, Preference, ScoreLayout, Shape};
use self::names::{CLUSTER, STRATUM};
use self::refusals::Clash;
use self::scores::ScoreReader;
use super::stats::winrate::{Analysis, Error, Options};
use super::table::{self, Column, NoColumn, Row, Source};
use crate::project::text::some_of;

#[derive(Debug, Serialize)]
pub(crate) struct Analysed {
    pub shape: Shape,
    /// The columns that were used, as the first file names them.
    pub cluster_column: Option<String>,
    pub stratum_column: Option<String>,
    #[serde(flatten)]
    pub analysis: Analysis,
    /// About the files, where the analysis has its own about the schedule.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A file's headings for the cluster and the stratum.
type Grouping = [Option<String>; 2];

pub(crate) fn analyse(files: &[PathBuf], layout: &Layout, options: &Options) -> Result<Analysed> {
    layout.check()?;
    refuse_repeats(files)?;
    if layout.shape == Shape::Wide
        && layout.scores.items.is_empty()
        && layout.scores.models.is_empty()
    {
        let cure = advice::reading(&Source::open(&files[0])?.survey()?, layout, files);
        let cure = cure.map(|cure| format!("; {cure}")).unwrap_or_default();
        bail!("--shape wide needs the columns of scores, in --items or --models{cure}")
    }
    attempt(files, layout, options).map_err(|mut error| {
        if let Some(lack) = error.downcast_mut::<NoColumn>() {
            advice::improve(lack, layout, files);
        } else if let Some(clash) = error.downcast_mut::<Clash>() {
            clash.advise(layout, files);
        } else if let Some(Error::NoComparisons) = error.downcast_ref() {
            let names: Vec<_> = files.iter().map(|file| table::name_of(file)).collect();
            return anyhow!("{}: {error}: {}", some_of(&names), why_none(layout.shape));
        }
        error
    })
}

/// The analysis, or an error with no hint yet. Hints are tried out with it before they are given.
fn attempt(files: &[PathBuf], layout: &Layout, options: &Options) -> Result<Analysed> {
    let mut warnings = Vec::new();
    let ([cluster_column, stratum_column], analysis) = match layout.shape {
        Shape::Battles => {
            let (mut reader, columns) = BattleReader::new(layout)?;
            let grouping = read(files, &columns, |row, _| reader.add(row))?;
            (grouping, reader.battles.analyse_sparsely(options))
        }
        Shape::Scores | Shape::Wide => {
            let (mut reader, columns) = ScoreReader::new(layout, files)?;
            let grouping = read(files, &columns, |row, file| reader.add(row, file))?;
            warnings.extend(reader.suspects.warnings());
            (grouping, reader.scores.analyse_sparsely(options))
        }
    };
    let names = || some_of(&files.iter().map(|file| table::name_of(file)).collect::<Vec<_>>());
    let analysis = match analysis {
        Err(Error::NoComparisons) => bail!(Error::NoComparisons),
        analysis => analysis.with_context(names)?,
    };
    warnings.extend(names::look_alikes(&analysis));
    Ok(Analysed { shape: layout.shape, cluster_column, stratum_column, analysis, warnings })
}

/// A file that counted twice would narrow every interval.
fn refuse_repeats(files: &[PathBuf]) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    for file in files {
        if !seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
            bail!("{} is given twice; give each file once", table::name_of(file));
        }
    }
    Ok(())
}

/// Hands `add` every row, with the index of its file.
fn read(
    files: &[PathBuf],
    columns: &[Column],
    mut add: impl FnMut(&mut Row, usize) -> Result<()>,
) -> Result<Grouping> {
    let mut first: Option<(Grouping, String)> = None;
    for (index, file) in files.iter().enumerate() {
        let mut is_first_row = true;
        Source::open(file)?.read(columns, |row| {
            if std::mem::take(&mut is_first_row) {
                let own = [CLUSTER, STRATUM].map(|at| row.heading(at).map(String::from));
                let (grouping, name) =
                    first.get_or_insert_with(|| (own.clone(), table::name_of(file)));
                check_alike(&own, grouping, name)?;
            }
            add(row, index)
        })?;
    }
    Ok(first.map(|(grouping, _)| grouping).unwrap_or_default())
}

fn check_alike(own: &Grouping, first: &Grouping, first_file: &str) -> Result<()> {
    for pair in own.iter().zip(first) {
        let (heading, here, there) = match pair {
            (Some(heading), None) => (heading, "this file", first_file),
            (None, Some(heading)) => (heading, first_file, "this file"),
            _ => continue,
        };
        bail!("the column {heading:?} is in {here}, but not in {there}; give it in all or none");
    }
    Ok(())
}

fn why_none(shape: Shape) -> &'static str {
    match shape {
        Shape::Battles => "every row was skipped, or there is none",
        Shape::Scores | Shape::Wide => {
            "no item has scores of two models; give all the models' files at once, and name the items alike"
        }
    }
}
