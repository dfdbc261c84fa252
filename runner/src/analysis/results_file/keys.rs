//! Finds the column that would tell apart two rows which claim one model's score on one item.
//!
//! Such a column is part of either the model's name or the item's, and the wrong choice gives a
//! board that looks sound. So the files are read again, to see how the column's values lie.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::layout::{Layout, Shape, or_default};
use super::refusals::Clash;
use super::scores::ScoreReader;
use crate::analysis::stats::winrate::{Error, Options};
use crate::analysis::table::vocabulary::{Meaning, has_any};
use crate::analysis::table::{self, Column, Heading, Source, flag, fold, list_flag};

pub(super) const ITEMS: &[&str] = &[
    "item",
    "question_id",
    "item_id",
    "doc_id",
    "prompt_id",
    "task_id",
    "task",
    "benchmark",
    "dataset",
    "question",
    "prompt",
];
/// What tells apart several scores of a model on one question.
pub(super) const REPEATS: &[&str] = &["turn", "seed", "run", "trial", "repeat", "fold", "judge"];
/// Words in the names of columns that describe a model.
const MODEL_PARTS: &[&str] = &[
    "weights",
    "pretrained",
    "precision",
    "dtype",
    "quantization",
    "revision",
    "version",
    "variant",
    "checkpoint",
    "step",
    "size",
    "params",
    "temperature",
    "shots",
    "config",
    "org",
];
/// Words in the names of columns that describe an item.
const ITEM_PARTS: &[&str] = &["subject", "category", "subset", "split", "language", "domain"];
/// Words in the names of columns that differ between two copies of one result.
const BOOKKEEPING: &[&str] = &["uuid", "url", "link", "note", "notes", "comment", "file", "path"];
/// The most columns that are added to a model's name and an item's together.
const MOST_ADDED: usize = 3;
const MOST_COLUMNS: usize = 50;
const MOST_ROWS: usize = 5_000;

/// A column that the layout does not use.
#[derive(Default)]
struct Candidate {
    name: String,
    /// Each model's values in it, on the item of the clash.
    on_item: BTreeMap<String, BTreeSet<String>>,
    /// The pairs of a model and a value, over the first rows of any item.
    pairs: BTreeSet<(String, String)>,
}

impl Clash {
    /// Replaces the general cure with options that have been tried on the files.
    pub(super) fn advise(&mut self, layout: &Layout, files: &[PathBuf]) {
        if !files.iter().all(|file| table::can_be_read_again(file)) {
            return;
        }
        let cures = self.mend(layout, files, MOST_ADDED);
        let cures: Vec<String> = cures.iter().map(|mended| describe(layout, mended)).collect();
        match (&self.error, cures.join("; or ")) {
            (Error::SplitItem(_), cures) if cures.is_empty() => {}
            (Error::SplitItem(_), cures) => self.cure = cures,
            (_, cures) if cures.is_empty() => {
                self.cure =
                    "no other name in the rows tells them apart, so keep one of the two".into();
            }
            (_, cures) => self.cure = format!("keep one of the two, or {cures}"),
        }
    }

    fn mend(&self, layout: &Layout, files: &[PathBuf], depth: usize) -> Vec<Layout> {
        let wider = self.wider_keys(layout, files).unwrap_or_default();
        wider.into_iter().flat_map(|wider| settle_within(wider, files, depth - 1)).collect()
    }

    /// The layout with one more column in the model's name or in the item's, or with each if the
    /// files cannot say which is meant.
    fn wider_keys(&self, layout: &Layout, files: &[PathBuf]) -> Result<Vec<Layout>> {
        let (candidates, rows_of_model, rows) = self.look_again(layout, files)?;
        let has_model_column = layout.scores.models.is_empty() && !layout.scores.model_from_path;
        let is_row_a_model = !layout.scores.items.is_empty();
        let told_apart =
            |column: &Candidate| column.on_item.values().map(BTreeSet::len).sum::<usize>();
        let readings = |column: &Candidate| -> [bool; 2] {
            let sets = || column.on_item.values();
            let is_shared = sets().count() == 1
                || sets().flatten().collect::<BTreeSet<_>>().len() < told_apart(column);
            let is_crossed = sets().all(|values| Some(values) == sets().next());
            let is_cluster = self.cluster.as_ref() == Some(&column.name);
            let of_item = is_shared && (is_cluster || names_an_item(&column.name));
            let of_model = has_any(&column.name, MODEL_PARTS) && !is_cluster;
            // A model keeps its name from item to item, where its answers differ.
            let recurs = is_row_a_model || 2 * column.pairs.len() <= rows;
            let may_be_model = has_model_column && !is_cluster && !names_an_item(&column.name);
            [
                may_be_model && (of_model || recurs),
                of_item || is_crossed && !(may_be_model && (of_model || is_row_a_model)),
            ]
        };
        let useful = candidates.iter().filter(|column| {
            told_apart(column) > rows_of_model.len() && readings(column).contains(&true)
        });
        let merit = |column: &&Candidate| {
            let is_known = names_an_item(&column.name) || has_any(&column.name, MODEL_PARTS);
            (is_known, told_apart(column))
        };
        let Some(column) = useful.rev().max_by_key(merit) else { return Ok(Vec::new()) };

        let (mut in_model, mut in_item) = (layout.clone(), layout.clone());
        let model = layout.scores.model.as_deref().unwrap_or("model");
        in_model.scores.model = Some(format!("{model},{}", column.name.replace(',', "")));
        let default: &[&str] = if is_row_a_model { &[] } else { &["item"] };
        let item = or_default(&layout.scores.item, default).into_iter().chain([&*column.name]);
        in_item.scores.item = item.map(String::from).collect();
        let both = [in_model, in_item].into_iter().zip(readings(column));
        Ok(both.filter_map(|(layout, fits)| fits.then_some(layout)).collect())
    }

    /// The unused columns, the models on the item of the clash, and how many rows gave `pairs`.
    fn look_again(
        &self,
        layout: &Layout,
        files: &[PathBuf],
    ) -> Result<(Vec<Candidate>, BTreeSet<String>, usize)> {
        let (reader, mut columns) = ScoreReader::new(layout, files)?;
        // The stratum and the cluster may be missing from an item's key too.
        let used: BTreeSet<String> = columns[2..].iter().map(|column| fold(&column.name)).collect();
        let survey = Source::open(&files[0])?.survey()?;
        let unused = survey.headings.iter().filter(|heading| !used.contains(&fold(&heading.name)));
        let names = unused.filter(|heading| {
            may_be_a_name(heading) || self.cluster.as_ref() == Some(&heading.name)
        });
        let candidate =
            |heading: &Heading| Candidate { name: heading.name.clone(), ..Candidate::default() };
        let mut candidates: Vec<Candidate> = names.take(MOST_COLUMNS).map(candidate).collect();
        let first = columns.len();
        columns.extend(candidates.iter().map(|column| Column::incidental(&column.name)));

        let (mut models, mut rows, mut rows_on_item) = (BTreeSet::new(), 0, 0);
        super::read(files, &columns, |row, file| {
            let (model, item) = reader.names_in(row, file);
            let is_on_item = item == self.item && rows_on_item < MOST_ROWS;
            for (column, at) in candidates.iter_mut().zip(first..) {
                if is_on_item {
                    column.on_item.entry(model.clone()).or_default().insert(row.key(at).into());
                }
                if rows < MOST_ROWS {
                    column.pairs.insert((model.clone(), row.key(at).into()));
                }
            }
            rows += usize::from(rows < MOST_ROWS);
            rows_on_item += usize::from(is_on_item);
            models.extend(is_on_item.then_some(model));
            Ok(())
        })?;
        Ok((candidates, models, rows))
    }
}

/// What becomes of a guessed layout once it has been tried on the files: itself, the ways in which
/// its keys can be completed, or nothing if no two models would meet.
pub(super) fn settle(layout: Layout, files: &[PathBuf]) -> Vec<Layout> {
    match layout.shape != Shape::Battles && files.iter().all(|file| table::can_be_read_again(file))
    {
        true => settle_within(layout, files, MOST_ADDED),
        false => vec![layout],
    }
}

fn settle_within(layout: Layout, files: &[PathBuf], depth: usize) -> Vec<Layout> {
    let Err(error) = super::attempt(files, &layout, &Options::default()) else {
        return vec![layout];
    };
    match (error.downcast_ref::<Clash>(), error.downcast_ref()) {
        (Some(clash), _) if depth > 0 => clash.mend(&layout, files, depth),
        (Some(_), _) | (_, Some(Error::NoComparisons)) => Vec::new(),
        // A fault in one cell is no fault of the layout, and has a hint of its own.
        _ => vec![layout],
    }
}

fn names_an_item(name: &str) -> bool {
    has_any(name, ITEM_PARTS) || REPEATS.iter().chain(ITEMS).any(|usual| fold(usual) == fold(name))
}

/// Whether a column may be part of a name, and is no measurement, answer or piece of bookkeeping.
fn may_be_a_name(heading: &Heading) -> bool {
    let name = &heading.name;
    let is_label = |value: &String| value.len() < 100 && !value.starts_with(['[', '{']);
    let is_aside = Meaning::of(name) != Meaning::Unknown || has_any(name, BOOKKEEPING);
    names_an_item(name)
        || has_any(name, MODEL_PARTS)
        || !is_aside && !heading.is_numeric() && heading.examples.iter().all(is_label)
}

/// The options that turn one layout into the other, after what they assume.
fn describe(given: &Layout, mended: &Layout) -> String {
    let (before, after) = (&given.scores, &mended.scores);
    let model = after.model.as_ref().filter(|_| after.model != before.model);
    let item = (after.item != before.item).then(|| after.item.iter().map(String::as_str));
    match (model.map(|model| flag("--model", model)), item.map(|item| list_flag("--item", item))) {
        (Some(model), Some(item)) => {
            format!("if they are different models and items, give {model} {item}")
        }
        (Some(model), None) => format!("if they are different models, give {model}"),
        (None, item) => format!("if they are different items, give {}", item.unwrap_or_default()),
    }
}
