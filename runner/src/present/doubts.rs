//! How sure a check on a column is, in the words that every report shares. A doubt is what a run's
//! examples show and its checks pass over. It changes no verdict.

use crate::evidence::{JudgedRecord, Overlooked, must_miss};
use crate::project::cell::Mode;
use crate::project::registry::Proof;
use crate::project::text::{count, number, rounded};
use crate::record::{CheckResult, OnColumn};

/// How many of each kind get a sentence.
pub(crate) const SHOWN: usize = 3;

/// The slices that a pass hides, and then the passes that other examples could turn.
pub(crate) fn of(proof: &Proof, JudgedRecord { stored, judgement }: &JudgedRecord) -> Vec<String> {
    let record = &stored.record;
    if record.examples.is_none()
        || record.mode != Mode::Full
        || !record.finished()
        || must_miss(proof, &record.cell())
    {
        return Vec::new();
    }
    let overlooked = Overlooked::all(record, &proof.checks);
    let mut doubts = Vec::from_iter(overlooked.iter().take(SHOWN).map(overlooked_slice));
    let checks = judgement.checks.iter().filter_map(|check| Some((check, check.column.as_ref()?)));
    let mut straddling = Vec::from_iter(checks.filter(|(_, column)| column.straddles));
    straddling.sort_by(|a, b| a.0.margin.0.total_cmp(&b.0.margin.0));
    doubts.extend(straddling.iter().take(SHOWN).map(|(check, column)| straddle(check, column)));
    let more = straddling.len().saturating_sub(SHOWN);
    doubts.extend(
        (more > 0).then(|| format!("the bound is also inside {}", count(more, "more interval"))),
    );
    doubts
}

fn overlooked_slice(Overlooked { check, column, part }: &Overlooked) -> String {
    format!(
        "{} is {} on {}, which is not {}, and no check is on that slice; add one with by = {column:?}",
        part.slice.qualify(&check.measurement),
        number(part.estimate.mean.0),
        count(part.estimate.examples, "example"),
        check.bound
    )
}

fn straddle(check: &CheckResult, column: &OnColumn) -> String {
    let cure = match column.examples_to_settle {
        Some(needed) => format!("about {needed} would settle it"),
        None if check.margin.0 == 0.0 => {
            "on the bound itself, no number would settle it".to_owned()
        }
        None => "they are too few to say how many would settle it".to_owned(),
    };
    format!(
        "{} meets {}, but its 95% interval, {}, straddles the bound on {}; {cure}",
        check.subject().unwrap_or_default(),
        check.bound,
        interval(column),
        count(column.examples, "example")
    )
}

/// Whether it is missed by its interval alone.
pub(crate) fn lacks_examples(check: &CheckResult) -> bool {
    !check.met && check.bound.admits(check.value.0)
}

/// Says how a check is missed.
pub(crate) fn shortfall(check: &CheckResult) -> String {
    let Some(subject) = check.subject() else {
        return "a measurement is not finite".to_owned();
    };
    let (value, demand) = (number(check.value.0), check.demand());
    let Some(column) = &check.column else {
        return format!("{subject} is {value}, not {demand}");
    };
    let examples = count(column.examples, "example");
    if check.value.0.is_nan() {
        return format!("{subject} is null in some of its {examples}, so it is not {demand}");
    }
    let cure =
        column.examples_to_settle.map(|needed| format!("; about {needed} like them would do"));
    format!("{subject} is {value} on {examples}, not {demand}{}", cure.unwrap_or_default())
}

/// Such as `200`, or `200 in 40 clusters`.
pub(crate) fn size(column: &OnColumn) -> String {
    let clusters = column.clusters.map(|clusters| format!(" in {}", count(clusters, "cluster")));
    format!("{}{}", column.examples, clusters.unwrap_or_default())
}

/// Such as `0.718 to 0.832`, with more digits where the ends would look the same.
pub(crate) fn interval(column: &OnColumn) -> String {
    let ends = |digits| column.interval.map(|end| rounded(end.0, digits));
    match (3..9).map(ends).find(|[low, high]| low != high).unwrap_or(ends(3)) {
        _ if column.interval.iter().any(|end| !end.0.is_finite()) => "unbounded".to_owned(),
        [low, high] => format!("{low} to {high}"),
    }
}
