//! The options that would read a file that was refused. They are only ever suggested, and only
//! where the columns' names leave one sensible reading.

use std::path::PathBuf;

use super::keys::{self, ITEMS, REPEATS};
use super::layout::{BattleLayout, Layout, Preference, ScoreLayout, Shape};
use super::suspect_scores::is_summary;
use crate::analysis::table::vocabulary::{Meaning, words};
use crate::analysis::table::{Heading, NoColumn, Survey, can_be_read_again, quote};
use crate::project::text::some_of;

const PAIRS: [[&str; 2]; 6] = [
    ["model_a", "model_b"],
    ["model_1", "model_2"],
    ["generator_1", "generator_2"],
    ["left_model", "right_model"],
    ["left", "right"],
    ["a", "b"],
];
const WINNERS: &[&str] = &["winner", "verdict", "outcome", "result", "judgment"];
const MODELS: &[&str] =
    &["model", "model_name", "model_id", "fullname", "system", "method", "generator"];
const SCORES: &[&str] = &["score", "correct", "accuracy", "acc", "reward", "value"];

/// Replaces the cure where a default name was not found. One that the user gave is a slip.
pub(super) fn improve(lack: &mut NoColumn, layout: &Layout, files: &[PathBuf]) {
    let shapes = match lack.name.as_str() {
        "model_a" => "; or if the rows hold scores, use --shape scores or --shape wide",
        "item" | "score" => "; or if several columns hold scores, use --shape wide",
        "model" if files.len() > 1 => "; or if each file holds one model, use --model-from-path",
        "model" | "model_b" | "winner" => "",
        _ => return,
    };
    lack.cure = reading(&lack.survey, layout, files).unwrap_or(format!("{}{shapes}", lack.cure));
}

/// What the file looks like, and all the options that such a file needs.
pub(super) fn reading(survey: &Survey, given: &Layout, files: &[PathBuf]) -> Option<String> {
    let pair = |[a, b]: [&str; 2]| {
        Some([survey.find(&[a]).filter(|a| !a.is_numeric())?, survey.find(&[b])?])
    };
    let own = given.battles.a.as_deref().zip(given.battles.b.as_deref()).map(<[_; 2]>::from);
    // What the user said about clusters, strata and words to skip holds in any shape.
    let mut guess = Layout {
        battles: BattleLayout::default(),
        scores: ScoreLayout::default(),
        ..given.clone()
    };
    match own.into_iter().chain(PAIRS).find_map(pair) {
        Some(models) => battles(survey, &given.battles, models, &mut guess)?,
        None => scores(survey, &given.scores, files, &mut guess)?,
    }
    let [layout] = <[Layout; 1]>::try_from(keys::settle(guess, files)).ok()?;
    let kind = match layout.shape {
        Shape::Battles => "battles",
        Shape::Scores => "a row for each score",
        Shape::Wide if layout.scores.models.is_empty() => {
            "a row for each model and a column for each benchmark"
        }
        Shape::Wide => "a row for each item and a column for each model",
    };
    // A name can mislead, so the user is shown which numbers the board would go without.
    let ScoreLayout { model, item, items, models, .. } = &layout.scores;
    let parts: Vec<&str> = model.iter().flat_map(|model| model.split(',')).collect();
    let is_used = |name: &String| {
        [item, items, models].iter().any(|used| used.contains(name)) || parts.contains(&&**name)
    };
    let unused =
        survey.headings.iter().filter(|heading| heading.is_numeric() && !is_used(&heading.name));
    let without = match some_of(&unused.map(|heading| quote(&heading.name)).collect::<Vec<_>>()) {
        unused if unused.is_empty() || layout.shape != Shape::Wide => String::new(),
        unused => format!(" (leaving out {unused})"),
    };
    Some(format!("if it holds {kind}{without}, read it with: {}", layout.flags()))
}

/// The column that the user named, or else one with a usual name.
fn find<'s>(survey: &'s Survey, given: &Option<String>, usual: &[&str]) -> Option<&'s Heading> {
    survey.find(given.as_deref().as_slice()).or_else(|| survey.find(usual))
}

fn names<'h>(headings: impl IntoIterator<Item = &'h Heading>) -> Vec<String> {
    headings.into_iter().map(|heading| heading.name.clone()).collect()
}

fn battles(
    survey: &Survey,
    given: &BattleLayout,
    [a, b]: [&Heading; 2],
    guess: &mut Layout,
) -> Option<()> {
    let all = |wanted: &[&str]| -> Option<Vec<String>> {
        wanted.iter().map(|name| Some(survey.find(&[name])?.name.clone())).collect()
    };
    let Layout { shape, skip, battles, .. } = guess;
    *shape = Shape::Battles;
    *battles = BattleLayout { a: Some(a.name.clone()), b: Some(b.name.clone()), ..given.clone() };
    let listed = given.winner.as_ref().and_then(|list| all(&list.split(',').collect::<Vec<_>>()));
    if given.preference.is_some() || !given.one_hot.is_empty() || listed.is_some() {
        return Some(());
    }
    if let Some(winner) = find(survey, &given.winner, WINNERS) {
        battles.winner = Some(winner.name.clone());
    } else if let Some(orders) = all(&["g1_winner", "g2_winner"]) {
        battles.winner = Some(orders.join(","));
        skip.push("error".into());
    } else if let Some(one_hot) = all(&["winner_model_a", "winner_model_b", "winner_tie"]) {
        *battles = BattleLayout {
            a: battles.a.take(),
            b: battles.b.take(),
            one_hot,
            ..BattleLayout::default()
        };
    } else {
        // Only AlpacaEval's direction is known.
        let column = survey.find(&["preference"]).filter(|_| a.is("generator_1"))?.name.clone();
        (battles.winner, battles.winner_is_name) = (None, false);
        battles.preference = Some(Preference { column, between: [1.0, 2.0] });
        battles.tie.push("0".into());
        skip.push("-1".into());
    }
    Some(())
}

fn scores(
    survey: &Survey,
    given: &ScoreLayout,
    files: &[PathBuf],
    guess: &mut Layout,
) -> Option<()> {
    let model = find(survey, &given.model, MODELS);
    let item = find(survey, &given.item.first().cloned(), ITEMS)
        .or_else(|| survey.find(&["id"]).filter(|_| model.is_none_or(Heading::repeats)));
    let grouping = [(&guess.cluster, "cluster"), (&guess.stratum, "stratum")]
        .map(|(given, usual)| find(survey, given, &[usual]));
    let is_taken = |heading: &Heading| {
        REPEATS.iter().any(|name| heading.is(name))
            || [model, item].iter().chain(&grouping).flatten().any(|used| used.name == heading.name)
    };
    let numeric =
        survey.headings.iter().filter(|heading| heading.is_numeric() && !is_taken(heading));
    let results: Vec<&Heading> = numeric.filter(|heading| is_a_result(&heading.name)).collect();
    let is_loss = |heading: &Heading| Meaning::of(&heading.name) == Meaning::Loss;

    let Layout { shape, scores, .. } = guess;
    scores.lower_is_better = given.lower_is_better;
    scores.item = names(item);
    // A pipe cannot be read again to see whether the key needs this.
    let repeat = survey.find(REPEATS).filter(|repeat| {
        !can_be_read_again(&files[0])
            && repeat.repeats()
            && repeat.examples.iter().any(|value| *value != repeat.examples[0])
    });
    scores.item.extend(names(repeat));
    let listed = given
        .model
        .as_ref()
        .filter(|list| list.split(',').all(|name| survey.find(&[name]).is_some()));
    scores.model = listed.cloned().or(model.map(|model| model.name.clone()));

    if item.is_none() {
        let is_label = |heading: &&Heading| !heading.is_numeric() && !heading.examples.is_empty();
        let mut labels = survey.headings.iter().filter(is_label);
        let label = model.or_else(|| labels.next())?;
        scores.model.get_or_insert_with(|| label.name.clone());
        // All columns are compared one way, so losses are left out beside other scores.
        scores.lower_is_better |= results.iter().all(|heading| is_loss(heading));
        let is_mixed = results.iter().any(|heading| is_loss(heading));
        let alike = results
            .iter()
            .filter(|heading| !is_mixed || is_loss(heading) == scores.lower_is_better);
        scores.items =
            if given.items.is_empty() { names(alike.copied()) } else { given.items.clone() };
        *shape = Shape::Wide;
        let is_sure = can_be_read_again(&files[0]) || !label.repeats() || repeat.is_some();
        return (is_sure && !scores.items.is_empty()).then_some(());
    }
    let known =
        || results.iter().copied().find(|heading| Meaning::of(&heading.name) != Meaning::Unknown);
    let only = || results.first().copied().filter(|_| results.len() == 1);
    match find(survey, &given.score, SCORES)
        .or_else(|| known().filter(|_| model.is_some()))
        .or_else(only)
    {
        Some(score) if scores.model.is_some() || files.len() > 1 => {
            scores.model_from_path = scores.model.is_none();
            scores.score = Some(score.name.clone());
            scores.lower_is_better |= is_loss(score);
            *shape = Shape::Scores;
        }
        // Columns that are named after measurements are not models.
        None if scores.model.is_none() && results.len() > 1 && known().is_none() => {
            scores.models =
                if given.models.is_empty() { names(results) } else { given.models.clone() };
            *shape = Shape::Wide;
        }
        _ => return None,
    }
    Some(())
}

/// Whether a column of numbers tests a model, and neither describes it nor sums up other columns.
fn is_a_result(name: &str) -> bool {
    let words = words(name);
    let sums_up = words.first().is_some_and(|word| is_summary(word))
        || words.last().is_some_and(|word| is_summary(word) && word != "mean");
    Meaning::of(name).may_be_a_result() && !sums_up
}
