//! Rows that hold one score, or in a wide table several.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::layout::{Layout, Shape, or_default};
use super::names::{Blanks, STRATUM, Spellings, grouping_columns, groups};
use super::refusals;
use super::suspect_scores::SuspectScores;
use crate::analysis::stats::winrate::Scores;
use crate::analysis::table::{Column, Need, Row, fold, quote};

/// Where the model of a score is named.
enum Model {
    Column(usize),
    /// A name with commas is that of the `whole` column if the file has one, and else lists `parts`.
    Columns {
        whole: usize,
        parts: Vec<usize>,
    },
    /// One for each file.
    Path(Vec<String>),
    Heading,
}

pub(super) struct ScoreReader<'a> {
    pub scores: Scores,
    pub suspects: SuspectScores,
    layout: &'a Layout,
    model: Model,
    /// The columns that together name an item.
    item: Vec<usize>,
    /// The columns of scores, as the user names them.
    values: Vec<(usize, String)>,
    blanks: Blanks,
    models: Spellings,
    strata: Spellings,
    /// The parts that each joined name of a model was made of.
    joined: foldhash::HashMap<String, Vec<String>>,
    /// Serves every score in turn.
    key: String,
}

impl<'a> ScoreReader<'a> {
    /// A reader, and the columns that its rows must have.
    pub(super) fn new(layout: &'a Layout, files: &[PathBuf]) -> Result<(Self, Vec<Column>)> {
        let given = &layout.scores;
        let mut columns = grouping_columns(layout);
        let mut want = |column| {
            columns.push(column);
            columns.len() - 1
        };
        let model = if given.model_from_path {
            Model::Path(models_of(files)?)
        } else if let Some(listed) = given.model.as_ref().filter(|name| name.contains(',')) {
            let whole = want(Column::new(listed, "--model").needed(Need::Never));
            let part = |name| want(Column::new(name, "--model").needed(Need::Unless(whole)));
            Model::Columns { whole, parts: listed.split(',').map(part).collect() }
        } else if given.models.is_empty() {
            Model::Column(want(Column::or(&given.model, "model", "--model")))
        } else {
            Model::Heading
        };
        let wide = |names: &[String], option| {
            names.iter().map(|name| Column::new(name, option).sparse()).collect()
        };
        let (values, default_item): (Vec<Column>, &[&str]) = match layout.shape {
            Shape::Wide if given.models.is_empty() => (wide(&given.items, "--items"), &[]),
            Shape::Wide => (wide(&given.models, "--models"), &["item"]),
            _ => (vec![Column::or(&given.score, "score", "--score")], &["item"]),
        };
        let mut seen = foldhash::HashSet::default();
        for Column { name, option, .. } in &values {
            ensure!(seen.insert(fold(name)), "{option} names {name:?} twice");
        }
        let values = values.into_iter().map(|column| (want(column.clone()), column.name)).collect();
        let item = or_default(&given.item, default_item).into_iter();
        let item: Vec<_> = item.map(|name| want(Column::new(name, "--item"))).collect();
        let reader = Self {
            scores: Scores::new(),
            suspects: SuspectScores::default(),
            layout,
            model,
            item,
            values,
            blanks: Blanks::new(layout),
            models: Spellings::default(),
            strata: Spellings::default(),
            joined: foldhash::HashMap::default(),
            key: String::new(),
        };
        Ok((reader, columns))
    }

    pub(super) fn add(&mut self, row: &mut Row, file: usize) -> Result<()> {
        if let Model::Columns { whole, parts } = &self.model {
            let column = *whole;
            match row.heading(column) {
                Some(_) => self.models.unify(row, column),
                None => row.set(column, &join_model(row, parts, &mut self.joined)?),
            }
        }
        let Self { scores, suspects, layout, key, .. } = self;
        if layout.shape == Shape::Wide {
            let named = self.item.iter().chain(self.model.column());
            named.for_each(|&column| suspects.note_row(row.text(column)));
        }
        let sign = if layout.scores.lower_is_better { -1.0 } else { 1.0 };
        if let Model::Column(column) = self.model {
            self.models.unify(row, column);
        }
        self.strata.unify(row, STRATUM);
        for (column, heading) in &self.values {
            let score = row.number(*column, &layout.skip)?;
            suspects.note_score(score);
            let (unnamed, has_result) = (self.model.blank_columns(row), !score.is_nan());
            if self.blanks.lacks_a_name(row, &self.item, has_result)?
                || self.blanks.lacks_a_name(row, unnamed, has_result)?
            {
                scores.skip();
                continue;
            }
            let model = self.model.of(row, file).unwrap_or(heading);
            let own = (!layout.scores.items.is_empty()).then(|| heading.into());
            join(self.item.iter().map(|&part| row.key(part)).chain(own), key);
            let (cluster, stratum) = groups(row);
            let added = scores.add(model, key, sign * score, cluster.as_deref(), stratum);
            added.map_err(|error| refusals::on_score(error, row, &self.item))?;
        }
        Ok(())
    }

    /// The row's model, which is empty where the headings name the models, and the parts of its item.
    pub(super) fn names_in(&self, row: &Row, file: usize) -> (String, Vec<String>) {
        let model = match &self.model {
            Model::Columns { whole, parts } if row.heading(*whole).is_none() => {
                parts.iter().map(|&part| row.key(part)).collect::<Vec<_>>().join("/")
            }
            model => model.of(row, file).unwrap_or_default().to_owned(),
        };
        (model, self.item.iter().map(|&part| row.key(part).into()).collect())
    }
}

impl Model {
    fn column(&self) -> Option<&usize> {
        match self {
            Self::Column(column) | Self::Columns { whole: column, .. } => Some(column),
            Self::Path(_) | Self::Heading => None,
        }
    }

    fn of<'r>(&'r self, row: &'r Row, file: usize) -> Option<&'r str> {
        match self {
            Self::Path(models) => Some(&models[file]),
            _ => self.column().map(|&column| row.text(column)),
        }
    }

    /// The columns that should have named the row's model, if it has no name.
    fn blank_columns(&self, row: &Row) -> &[usize] {
        match self {
            Self::Columns { whole, parts }
                if row.heading(*whole).is_none() && row.is_blank(*whole) =>
            {
                parts
            }
            _ => self.column().map_or(&[], std::slice::from_ref),
        }
    }
}

/// The values in `parts` that are not blank, with slashes between them.
fn join_model(
    row: &Row,
    parts: &[usize],
    joined: &mut foldhash::HashMap<String, Vec<String>>,
) -> Result<String> {
    let value =
        |&part: &usize| if row.is_blank(part) { String::new() } else { row.key(part).into() };
    let values: Vec<String> = parts.iter().map(value).collect();
    let filled: Vec<&str> = values.iter().map(String::as_str).filter(|v| !v.is_empty()).collect();
    let name = filled.join("/");
    let first = joined.entry(name.clone()).or_insert_with(|| values.clone());
    ensure!(
        *first == values,
        "two different models would both be named {}; rename one",
        quote(&name)
    );
    Ok(name)
}

/// Escaped, so that ("a, b", "c") is not taken for ("a", "b, c").
fn join<'p>(parts: impl Iterator<Item = Cow<'p, str>>, key: &mut String) {
    key.clear();
    for part in parts {
        *key += if key.is_empty() { "" } else { ", " };
        for character in part.chars() {
            key.extend(matches!(character, ',' | '\\').then_some('\\'));
            key.push(character);
        }
    }
}

/// Each path without its extension, and without the folders and the file name that all share.
fn models_of(files: &[PathBuf]) -> Result<Vec<String>> {
    let parts = |file: &Path| -> Vec<String> {
        file.with_extension("").iter().map(|part| part.to_string_lossy().into_owned()).collect()
    };
    let paths: Vec<_> = files.iter().map(|file| parts(file)).collect();
    let mut rests: Vec<&[String]> = paths.iter().map(Vec::as_slice).collect();
    while rests.iter().all(|rest| rest.len() > 1 && rest.first() == rests[0].first()) {
        rests.iter_mut().for_each(|rest| _ = rest.split_off_first());
    }
    while rests.iter().all(|rest| rest.len() > 1 && rest.last() == rests[0].last()) {
        rests.iter_mut().for_each(|rest| _ = rest.split_off_last());
    }
    ensure!(rests.len() > 1, "--model-from-path needs a file for each of two or more models");
    Ok(rests.iter().map(|rest| rest.join("/")).collect())
}
