//! The options that would read a log that was refused. They are only ever suggested.

use super::Reading;
use crate::analysis::table::{Heading, NoColumn, flag, fold};

/// What loggers count, from the finest to the coarsest.
const STEPS: &[&str] =
    &["step", "global_step", "trainer/global_step", "steps", "iteration", "iter"];
const OTHER_SCALES: &[&str] = &["scale", "epoch", "tokens", "params", "parameters", "size"];
const SEEDS: &[&str] = &["seed", "run", "run_id", "trial", "fold", "replicate"];
/// What pandas calls the row numbers, in CSV and in JSON.
const ROW_NUMBERS: &[&str] = &["", "index"];
/// Parts of the names of what is measured, and so is no scale.
const MEASURES: &[&str] = &["score", "acc", "loss", "perplexity"];

/// Suggests both columns, where one that the user did not name is missing.
pub(super) fn improve(lack: &mut NoColumn, reading: &Reading) {
    let is_default = match lack.option {
        "--scale" => reading.scale.is_none(),
        "--measurement" => reading.measurement.is_none(),
        _ => false,
    };
    if let Some(options) = options(lack, reading).filter(|_| is_default) {
        lack.cure = format!("name the two that you want, as in: {options}");
    }
}

fn options(NoColumn { survey, .. }: &NoColumn, reading: &Reading) -> Option<String> {
    let given = |name: &Option<String>| survey.find(name.as_deref().as_slice());
    let numeric = || {
        let is_aside = |heading: &Heading| {
            ROW_NUMBERS.iter().chain(SEEDS).chain(&["threshold"]).any(|name| heading.is(name))
        };
        survey.headings.iter().filter(move |heading| heading.is_numeric() && !is_aside(heading))
    };
    let scales = [STEPS, OTHER_SCALES].concat();
    let has = |heading: &Heading, parts: &[&str]| {
        parts.iter().any(|part| heading.name.to_lowercase().contains(part))
    };
    let scale = (given(reading.scale).or_else(|| survey.find(&scales)))
        .or_else(|| numeric().next().filter(|first| !has(first, MEASURES)))
        .or_else(|| survey.find(ROW_NUMBERS))
        .or_else(|| numeric().find(|heading| !has(heading, MEASURES)))?;
    let score = given(reading.measurement).or_else(|| {
        let others = numeric().filter(|heading| heading.name != scale.name);
        others.max_by_key(|heading| {
            let is_scale = scales.iter().any(|name| heading.is(name));
            (
                !is_scale,
                has(heading, &["score", "acc"]),
                has(heading, &["loss"]),
                has(heading, &["val"]),
            )
        })
    })?;
    let mut options = vec![flag("--scale", &scale.name), flag("--measurement", &score.name)];
    options.extend(survey.find(SEEDS).map(|seed| flag("--seed", &seed.name)));
    options.extend(has(score, &["loss", "perplexity"]).then(|| "--lower-is-better".into()));
    Some(options.join(" "))
}

/// What to do about rows at one scale, given the file's other columns.
pub(super) fn on_repeats(unused: &[String], reading: &Reading) -> String {
    let among = |names: &[&str]| {
        names.iter().find_map(|name| unused.iter().find(|heading| fold(heading) == fold(name)))
    };
    let cure = match (among(SEEDS).filter(|_| reading.seed.is_none()), among(STEPS)) {
        (Some(seed), _) => format!("if they are replicates, add {}", flag("--seed", seed)),
        (None, Some(step)) => {
            format!("if they are from different steps, give {}", flag("--scale", step))
        }
        _ if unused.is_empty() || reading.seed.is_some() => return "keep one of these rows".into(),
        _ => "if they are replicates, name the column that tells them apart with --seed".into(),
    };
    format!("keep one of these rows, or {cure}")
}
