//! The options that would read a log that was refused. They are only ever suggested, and those for
//! rows that conflict are first tried on the rows.

use std::collections::BTreeSet;

use super::Reading;
use super::labels::{RUNS, SEEDS, SERIES, STEPS, is_among};
use super::log::Log;
use super::runs::{self, Conflict, Point, Restarts};
use crate::analysis::cliff::SeedName;
use crate::analysis::table::vocabulary::{Meaning, has_any};
use crate::analysis::table::{Heading, NoColumn, Survey, flag, is_short, quote};
use crate::project::text::{count, label, some_of};

/// What pandas calls the row numbers, in CSV and elsewhere.
const ROW_NUMBERS: &[&str] = &["", "index"];

/// Suggests both columns, where one that the user did not name is missing.
pub(super) fn improve(lack: &mut NoColumn, reading: &Reading) {
    let is_default = match lack.option {
        "--scale" => reading.scale.is_none(),
        "--measurement" => reading.measurement.is_none(),
        _ => false,
    };
    if is_default {
        lack.cure = match axes(&lack.survey, reading) {
            Some(options) => format!("name the two that you want, as in: {options}"),
            None => "name the two that you want with --scale and --measurement".into(),
        };
    }
}

/// `None` unless the names say which column is which.
fn axes(survey: &Survey, reading: &Reading) -> Option<String> {
    let given = |name: &Option<String>| survey.find(name.as_deref().as_slice());
    let score_name = given(reading.measurement).map(|score| &score.name);
    let meaning = |meaning: Meaning| -> Vec<&Heading> {
        let numeric = survey.headings.iter().filter(|heading| heading.is_numeric());
        let free = numeric.filter(|heading| Some(&heading.name) != score_name);
        let is_seed = |heading: &Heading| is_among(&heading.name, &[SEEDS, RUNS].concat());
        free.filter(|heading| Meaning::of(&heading.name) == meaning && !is_seed(heading)).collect()
    };
    let varies = |heading: &&Heading| heading.examples.windows(2).any(|pair| pair[0] != pair[1]);
    let [gains, losses, unknown] = [Meaning::Gain, Meaning::Loss, Meaning::Unknown].map(meaning);
    let has_known_score = score_name.is_some() || !gains.is_empty() || !losses.is_empty();
    let counts = |heading: &&Heading| {
        let whole = heading.examples.iter().map(|text| text.parse::<u64>().ok());
        whole.collect::<Option<Vec<_>>>().is_some_and(|values| values.is_sorted())
    };

    let scale = (given(reading.scale).or_else(|| survey.find(&["scale"])))
        .or_else(|| survey.find(STEPS).filter(varies))
        .or_else(|| [Meaning::Counter, Meaning::Size].into_iter().flat_map(meaning).find(varies))
        .or_else(|| unknown.iter().copied().filter(varies).find(counts).filter(|_| has_known_score))
        .or_else(|| survey.find(ROW_NUMBERS).filter(counts))
        .or_else(|| survey.find(STEPS))?;
    let score = given(reading.measurement).or_else(|| {
        let is_free = |heading: &&Heading| heading.name != scale.name;
        let held_out =
            |heading: &&Heading| has_any(&heading.name, &["val", "valid", "eval", "test"]);
        let known = gains.iter().chain(&losses).copied().filter(is_free);
        let others: Vec<_> = unknown.iter().copied().filter(is_free).collect();
        (known.clone().find(held_out).or_else(|| known.clone().next()))
            .or_else(|| others.first().copied().filter(|_| others.len() == 1))
    })?;

    let mut options = vec![flag("--scale", &scale.name), flag("--measurement", &score.name)];
    let seed = survey.find(SEEDS).filter(|seed| seed.repeats() && reading.seed.is_none());
    options.extend(seed.map(|seed| flag("--seed", &seed.name)));
    if Meaning::of(&score.name) == Meaning::Loss {
        options.push("--lower-is-better".into());
    }
    Some(options.join(" "))
}

/// What is wrong, and what to do about it.
pub(super) fn on_conflict(conflict: &Conflict, log: &Log, reading: &Reading) -> String {
    let scale = &log.scale;
    let for_seed = if reading.seed.is_some() { " for one seed" } else { "" };
    let by_column = by_column(log, reading);
    match conflict {
        Conflict::Repeat(twins) => format!(
            "the {scale} {} repeats{for_seed}, in {}; keep one of these rows, or {}",
            label(twins[0].scale),
            some_of(&twins.iter().map(place).collect::<Vec<_>>()),
            by_column.unwrap_or(
                "if another column tells the curves apart, choose one with --where COLUMN=VALUE"
                    .into()
            )
        ),
        Conflict::Restart(runs) => format!(
            "the {scale} starts again{for_seed} in {}, at {} after {}, so the rows are not one curve; {}",
            place(&runs[1][0]),
            label(runs[1][0].scale),
            label(runs[0][runs[0].len() - 1].scale),
            by_column.unwrap_or_else(|| by_order(runs, log)),
        ),
        Conflict::Alternation(at) => format!(
            "the rows of different values of {} lie at different values of {}, so one curve would jump between them; {}",
            quote(&log.labels[*at]),
            quote(scale),
            choice_of(*at, log, reading).unwrap_or("give each its own file".into())
        ),
        Conflict::NoSuchRun(runs) => {
            format!("--run is past the last run, since there are only {runs}{for_seed}")
        }
    }
}

fn place(point: &Point) -> String {
    point.place.map(|place| place.to_string()).unwrap_or_default()
}

/// Whether the points make a curve on this scale.
fn works(
    points: impl IntoIterator<Item = Point>,
    scale: &str,
    log: &Log,
    restarts: Restarts,
) -> bool {
    runs::arrange(points.into_iter().collect(), scale, log.series(), restarts).is_ok_and(|curve| {
        curve.points.first().map(|point| point.scale) < curve.points.last().map(|point| point.scale)
    })
}

/// The cure that another column offers, if there is one.
fn by_column(log: &Log, reading: &Reading) -> Option<String> {
    let among = |names: &'static [&str]| {
        (0..log.labels.len()).filter(move |&at| is_among(&log.labels[at], names))
    };
    let as_seed = |at: usize| {
        are_replicates(log.points.iter(), at, log, reading)
            .then(|| format!("if they are replicates, add {}", flag("--seed", &log.labels[at])))
    };
    let as_scale = |at: usize| {
        let moved = log.points.iter().map(|point| {
            let scale = point.labels[at].parse().ok().filter(|step: &f64| step.is_finite())?;
            Some(Point { scale, ..point.clone() })
        });
        let step = &log.labels[at];
        works(moved.collect::<Option<Vec<_>>>()?, step, log, reading.restarts)
            .then(|| format!("if they are from different steps, give {}", flag("--scale", step)))
    };
    let choice = |at: usize| choice_of(at, log, reading);
    let as_run = |at: usize| match (choice(at)?, as_seed(at)) {
        (choice, Some(replicates)) => Some(format!("{choice}; or {replicates}")),
        (choice, None) => Some(choice),
    };
    let with_seeds = |at: usize| {
        let value = *values_of(at, log, reading)?.first()?;
        let matching = || log.points.iter().filter(|point| point.labels[at] == *value);
        let seed = among(SEEDS)
            .chain(among(RUNS))
            .find(|&seed| are_replicates(matching(), seed, log, reading))?;
        Some(format!("{} {}", offer(at, value, log)?, flag("--seed", &log.labels[seed])))
    };
    (among(SERIES).find_map(choice))
        .or_else(|| among(SERIES).find_map(with_seeds))
        .or_else(|| among(SEEDS).find_map(as_seed))
        .or_else(|| among(RUNS).find_map(as_run))
        .or_else(|| among(STEPS).find_map(as_scale))
        .or_else(|| among(SEEDS).find_map(choice))
}

/// Whether the points make a curve with this label as their seed.
fn are_replicates<'p>(
    points: impl Iterator<Item = &'p Point>,
    at: usize,
    log: &Log,
    reading: &Reading,
) -> bool {
    let seeded = points.map(|point| {
        let name = point.labels.get(at).filter(|name| !name.is_empty())?;
        Some(Point { seed: Some(SeedName::new(name)), labels: vec![name.clone()], ..point.clone() })
    });
    let seeded = seeded.collect::<Option<Vec<_>>>().filter(|_| reading.seed.is_none());
    seeded.is_some_and(|seeded| works(seeded, &log.scale, log, reading.restarts))
}

/// If a label has several values, those that have two or more points, the likeliest first.
fn values_of<'l>(at: usize, log: &'l Log, reading: &Reading) -> Option<Vec<&'l String>> {
    let (values, mut seen) = (log.points.iter().map(|point| &point.labels[at]), BTreeSet::new());
    let again: BTreeSet<_> = values.filter(|value| !seen.insert(*value)).collect();
    let mut again = Vec::from_iter(again);
    // Of a logger's tags, a loss goes with --lower-is-better, and a score without it.
    let suits = if reading.lower_is_better { Meaning::Loss } else { Meaning::Gain };
    again.sort_by_cached_key(|value| Meaning::of(value) != suits);
    (seen.len() > 1).then_some(again)
}

/// The offer of a `--where` on this label, if that leaves one curve.
fn choice_of(at: usize, log: &Log, reading: &Reading) -> Option<String> {
    const TRIED: usize = 8;
    let leaves_a_curve = |value: &&String| {
        let matching = log.points.iter().filter(|point| point.labels[at] == **value);
        works(matching.cloned(), &log.scale, log, reading.restarts)
    };
    offer(at, values_of(at, log, reading)?.into_iter().take(TRIED).find(leaves_a_curve)?, log)
}

fn offer(at: usize, example: &str, log: &Log) -> Option<String> {
    let values: BTreeSet<_> = log.points.iter().map(|point| &point.labels[at]).collect();
    let values = some_of(&values.into_iter().map(|value| quote(value)).collect::<Vec<_>>());
    let example = flag("--where", &format!("{}={example}", log.labels[at]));
    is_short(&example).then(|| format!("choose one of {values}, as in: {example}"))
}

/// The cure for runs that only their order tells apart.
fn by_order(runs: &[Vec<Point>], log: &Log) -> String {
    let works = |restarts| works(log.points.iter().cloned(), &log.scale, log, restarts);
    let mut cures = Vec::new();
    // A run that starts no later than the second point of the one before has no checkpoint behind it.
    let follows_on =
        |pair: &[Vec<Point>]| pair[0].get(1).is_some_and(|p| p.scale <= pair[1][0].scale);
    if runs.windows(2).all(follows_on) && works(Restarts::Resume) {
        cures.push("if it was resumed from a checkpoint, add --resumed".to_owned());
    }
    let ends = BTreeSet::from([1, 2, runs.len()]);
    let choices = ends.into_iter().filter(|&number| works(Restarts::KeepRun(number)));
    let choices: Vec<_> = choices.map(|number| format!("--run {number}")).collect();
    if !choices.is_empty() {
        cures.push(format!(
            "to see one of the {}, add {}",
            count(runs.len(), "run"),
            choices.join(" or ")
        ));
    }
    if cures.is_empty() { "keep the rows of one run".into() } else { cures.join("; or ") }
}
