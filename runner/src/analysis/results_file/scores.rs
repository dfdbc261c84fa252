//! Rows that hold one score, or in a wide table several.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::advice;
use super::layout::{Layout, Shape, or_default};
use super::names::{Blanks, STRATUM, Spellings, grouping_columns, groups};
use super::oddities::Oddities;
use crate::analysis::stats::winrate::Scores;
use crate::analysis::table::{Column, Row, fold};

/// Where the model of a score is named.
enum Model {
    Column(usize),
    /// One for each file.
    Path(Vec<String>),
    Heading,
}

pub(super) struct ScoreReader<'a> {
    pub scores: Scores,
    pub oddities: Oddities,
    layout: &'a Layout,
    model: Model,
    /// The columns that together name an item.
    item: Vec<usize>,
    /// Those, and the model's.
    names: Vec<usize>,
    /// The columns of scores, as the user names them.
    values: Vec<(usize, String)>,
    blanks: Blanks,
    models: Spellings,
    strata: Spellings,
    /// Serves every score in turn.
    key: String,
}

impl<'a> ScoreReader<'a> {
    /// A reader, and the columns that its rows must have.
    pub(super) fn new(layout: &'a Layout, files: &[PathBuf]) -> Result<(Self, Vec<Column>)> {
        let given = &layout.scores;
        let mut columns = grouping_columns(layout);
        let mut names = Vec::new();
        let mut want = |column| {
            columns.push(column);
            columns.len() - 1
        };
        let model = if given.model_from_path {
            Model::Path(models_of(files)?)
        } else if given.models.is_empty() {
            names.push(want(Column::or(&given.model, "model", "--model")));
            Model::Column(names[0])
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
        names.extend(&item);
        let reader = Self {
            scores: Scores::new(),
            oddities: Oddities::default(),
            layout,
            model,
            item,
            names,
            values,
            blanks: Blanks::new(layout),
            models: Spellings::default(),
            strata: Spellings::default(),
            key: String::new(),
        };
        Ok((reader, columns))
    }

    pub(super) fn add(&mut self, row: &mut Row, file: usize) -> Result<()> {
        let Self { scores, oddities, layout, key, .. } = self;
        if layout.shape == Shape::Wide {
            self.names.iter().for_each(|&column| oddities.note_row(row.text(column)));
        }
        let sign = if layout.scores.lower_is_better { -1.0 } else { 1.0 };
        if let Model::Column(column) = self.model {
            self.models.unify(row, column);
        }
        self.strata.unify(row, STRATUM);
        for (column, heading) in &self.values {
            let score = row.number(*column, &layout.skip)?;
            oddities.note_score(score);
            if self.blanks.spoil(row, &self.names, !score.is_nan())? {
                scores.skip();
                continue;
            }
            let model = match &self.model {
                Model::Column(column) => row.text(*column),
                Model::Path(models) => &models[file],
                Model::Heading => heading,
            };
            let own = (!layout.scores.items.is_empty()).then(|| heading.into());
            join(self.item.iter().map(|&part| row.key(part)).chain(own), key);
            let (cluster, stratum) = groups(row);
            let added = scores.add(model, key, sign * score, cluster.as_deref(), stratum);
            added.map_err(|error| advice::on_score(error, row, &self.item))?;
        }
        Ok(())
    }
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
