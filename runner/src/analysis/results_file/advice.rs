//! The options that would read a file that was refused. They are only ever suggested.

use anyhow::anyhow;

use super::layout::Layout;
use super::names::CLUSTER;
use super::oddities::is_summary;
use crate::analysis::stats::winrate::Error;
use crate::analysis::table::{Heading, NoColumn, Row, Survey, flag, list_flag};

const PAIRS: [[&str; 2]; 6] = [
    ["model_a", "model_b"],
    ["model_1", "model_2"],
    ["generator_1", "generator_2"],
    ["left_model", "right_model"],
    ["left", "right"],
    ["a", "b"],
];
const WINNERS: &[&str] = &["winner", "verdict", "outcome", "result", "judgment"];
const MODELS: &[&str] = &["model", "model_name", "model_id", "system", "method", "generator"];
const ITEMS: &[&str] = &[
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
const SCORES: &[&str] = &["score", "correct", "accuracy", "acc", "reward", "value"];
/// What tells apart several scores of a model on one question.
const REPEATS: &[&str] = &["turn", "seed", "run", "trial", "repeat", "fold", "judge"];
/// Numbers that are no score.
const POSITIONS: &[&str] = &["", "index", "id", "Unnamed: 0", "rank"];
/// How the columns of a leaderboard start that describe a model, and do not test it.
const FACTS: &[&str] = &["model", "params", "parameters", "size", "cost", "price", "year", "hub"];

/// Replaces the cure where a default name was not found. One that the user gave is a slip.
pub(super) fn improve(lack: &mut NoColumn, layout: &Layout, files: usize) {
    let shapes = match lack.name.as_str() {
        "model_a" => "; or if the rows hold scores, use --shape scores or --shape wide",
        "item" | "score" => "; or if several columns hold scores, use --shape wide",
        "model" => "; or if each file holds one model, use --model-from-path",
        "model_b" | "winner" => "",
        _ => return,
    };
    lack.cure = reading(&lack.survey, layout, files).unwrap_or(format!("{}{shapes}", lack.cure));
}

/// What the file looks like, and all the options that such a file needs.
pub(super) fn reading(survey: &Survey, layout: &Layout, files: usize) -> Option<String> {
    let given = &layout.battles;
    let pair = |[a, b]: [&str; 2]| {
        Some([survey.find(&[a]).filter(|a| !a.is_numeric())?, survey.find(&[b])?])
    };
    let own = given.a.as_deref().zip(given.b.as_deref()).map(<[_; 2]>::from);
    let (kind, options) = match own.into_iter().chain(PAIRS).find_map(pair) {
        Some(models) => ("battles", battles(survey, layout, models)?),
        None => scores(survey, layout, files)?,
    };
    Some(format!("if it holds {kind}, read it with: {}", options.join(" ")))
}

/// The column that the user named, or else one with a usual name.
fn find<'s>(survey: &'s Survey, given: &Option<String>, usual: &[&str]) -> Option<&'s Heading> {
    survey.find(given.as_deref().as_slice()).or_else(|| survey.find(usual))
}

fn battles(survey: &Survey, layout: &Layout, [a, b]: [&Heading; 2]) -> Option<Vec<String>> {
    let all = |names: &[&str]| -> Option<Vec<&str>> {
        names.iter().map(|name| Some(survey.find(&[name])?.name.as_str())).collect()
    };
    let verdict = if let Some(winner) = find(survey, &layout.battles.winner, WINNERS) {
        flag("--winner", &winner.name)
    } else if let Some(orders) = all(&["g1_winner", "g2_winner"]) {
        list_flag("--winner", orders) + " --skip error"
    } else if let Some(flags) = all(&["winner_model_a", "winner_model_b", "winner_tie"]) {
        list_flag("--one-hot", flags)
    } else {
        // Only AlpacaEval's direction is known.
        let preference = survey.find(&["preference"]).filter(|_| a.is("generator_1"))?;
        flag("--preference", &preference.name) + " --between 1,2 --tie 0 --skip=-1"
    };
    Some(vec!["--shape battles".into(), flag("--a", &a.name), flag("--b", &b.name), verdict])
}

fn scores(survey: &Survey, layout: &Layout, files: usize) -> Option<(&'static str, Vec<String>)> {
    let given = &layout.scores;
    let model = find(survey, &given.model, MODELS);
    let item = find(survey, &given.item.first().cloned(), ITEMS)
        .or_else(|| survey.find(&["id"]).filter(|_| model.is_none_or(Heading::repeats)));
    let numbers = |label: &Heading| -> Vec<&str> {
        let is_aside =
            |heading: &Heading| POSITIONS.iter().chain(REPEATS).any(|name| heading.is(name));
        let numeric = survey.headings.iter().filter(|heading| heading.is_numeric());
        let others = numeric.filter(|heading| heading.name != label.name && !is_aside(heading));
        others.map(|heading| heading.name.as_str()).collect()
    };
    let wide = |label| numbers(label).into_iter().filter(|name| !is_summary(first_word(name)));
    let Some(item) = item else {
        let is_label = |heading: &&Heading| !heading.is_numeric() && !heading.examples.is_empty();
        let model = model.or_else(|| survey.headings.iter().find(is_label))?;
        let is_fact = |name| FACTS.iter().any(|word| word.eq_ignore_ascii_case(first_word(name)));
        let items: Vec<_> = wide(model).filter(|name| !is_fact(name)).collect();
        if items.is_empty() {
            return None;
        }
        let mut options =
            vec!["--shape wide".into(), flag("--model", &model.name), list_flag("--items", items)];
        if model.repeats() {
            let repeat = survey.find(REPEATS)?;
            let mut seen = foldhash::HashSet::default();
            if !model.examples.iter().zip(&repeat.examples).all(|row| seen.insert(row)) {
                return None;
            }
            options.push(flag("--item", &repeat.name));
        }
        return Some(("a row for each model and a column for each benchmark", options));
    };
    let repeat = survey.find(REPEATS).map(|repeat| repeat.name.as_str());
    let key = list_flag("--item", [item.name.as_str()].into_iter().chain(repeat));
    let score = find(survey, &given.score, SCORES).map(|score| score.name.as_str());
    let model = match model {
        Some(model) => flag("--model", &model.name),
        None if files > 1 => "--model-from-path".into(),
        None => {
            let models: Vec<_> = wide(item).collect();
            if models.len() < 2 || score.is_some() {
                return None;
            }
            let options = vec!["--shape wide".into(), key, list_flag("--models", models)];
            return Some(("a row for each item and a column for each model", options));
        }
    };
    let score = flag("--score", score.or_else(|| numbers(item).pop())?);
    Some(("a row for each score", vec!["--shape scores".into(), model, key, score]))
}

/// `Params` of `#Params (B)`.
fn first_word(name: &str) -> &str {
    name.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default()
}

/// Adds the cure for a score that cannot be taken. `item` are the columns of its key.
pub(super) fn on_score(error: Error, row: &Row, item: &[usize]) -> anyhow::Error {
    let key =
        |more| list_flag("--item", item.iter().filter_map(|&at| row.heading(at)).chain([more]));
    let cure = match &error {
        Error::RepeatedScore { .. } => {
            let usual = REPEATS.iter().find_map(|name| row.unused().find(|other| other.is(name)));
            match (usual, row.unused().next()) {
                (Some(Heading { name, .. }), _) => {
                    format!(
                        "keep one of the two, or if they differ in {name:?}, give {}",
                        key(name)
                    )
                }
                (None, Some(_)) => {
                    "keep one of the two, or add a column that tells them apart to --item".into()
                }
                (None, None) => "no other column tells them apart, so keep one of the two".into(),
            }
        }
        Error::SplitItem(_) => format!("give {}", key(row.heading(CLUSTER).unwrap_or_default())),
        _ => return on_size(error),
    };
    anyhow!("{error}; {cure}")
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
