//! Validates one `[proof.ID]` table.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::time::Duration;

use toml::Spanned;

use super::flaw::{Parsed, flaw, require};
use super::parse_must_miss::must_miss;
use super::parse_reads;
use super::{Better, Bound, Check, Kind, Params, Primary, Proof, document};
use crate::project::examples::{Cell, Query, Slice};
use crate::project::name::{self, ProofId};

/// `ids` holds every ID of the registry, by its lower-case spelling.
pub(super) fn proof(
    id: &Spanned<ProofId>,
    entry: &document::Proof,
    ids: &BTreeMap<String, &ProofId>,
    variants: &BTreeMap<String, Params>,
) -> Parsed<Proof> {
    let checks = entry.checks.iter().map(|place| check(place, entry.cluster.as_deref()));
    let checks: Vec<Check> = checks.collect::<Parsed<_>>()?;
    let timeout = entry
        .timeout
        .as_ref()
        .map(|text| parse_timeout(text.get_ref()).map_err(|why| flaw(text, why)));
    let builds_on =
        entry.control.as_ref().map(|given| match ids.get(&given.get_ref().to_ascii_lowercase()) {
            Some(&other) if other == id.get_ref() => {
                Err(flaw(given, "a proof cannot be its own control"))
            }
            Some(&other) => Ok(other.clone()),
            None => Err(flaw(
                given,
                name::unknown("proof", given.get_ref(), ids.values().map(|id| &***id)),
            )),
        });
    Ok(Proof {
        id: id.get_ref().clone(),
        title: entry.title.clone(),
        family: entry.family.clone(),
        kind: kind(id, entry)?,
        seed: entry.seed.0,
        timeout: timeout.transpose()?,
        primary: primary(entry, &checks)?,
        must_miss: must_miss(id.get_ref(), entry.must_miss.as_ref(), &checks, variants)?,
        checks,
        needs: entry.needs.iter().map(|name| name.get_ref().clone()).collect(),
        known_miss: reason(entry.known_miss.as_ref(), "proof")?,
        limitation: entry.limitation,
        builds_on: builds_on.transpose()?,
    })
}

/// The reason that a `known_miss` gives.
fn reason(given: Option<&Spanned<String>>, subject: &str) -> Parsed<Option<String>> {
    let Some(given) = given else {
        return Ok(None);
    };
    let cure = format!("say why the {subject} is expected to miss");
    require(!given.get_ref().trim().is_empty(), given, &cure)?;
    Ok(Some(given.get_ref().clone()))
}

fn kind(id: &Spanned<ProofId>, entry: &document::Proof) -> Parsed<Kind> {
    match (&entry.module, &entry.command) {
        (Some(module), None) => {
            if let Some(sources) = &entry.sources {
                return Err(flaw(
                    sources,
                    "`sources` is for command proofs; the build finds those of a module",
                ));
            }
            if let Some(story) = &entry.story {
                return Err(flaw(
                    story,
                    "`story` is for command proofs; a module's story is its `//!` comment",
                ));
            }
            if let Some(lock) = &entry.lock {
                return Err(flaw(lock, "`lock` is for command proofs; the build reads Cargo.lock"));
            }
            parse_reads::refuse_for_module(entry)?;
            if let Some(name) = entry.needs.first() {
                return Err(flaw(name, "`needs` is for command proofs"));
            }
            Ok(Kind::Compiled { module: module.get_ref().clone() })
        }
        (None, Some(command)) => {
            let has_program = command.get_ref().first().is_some_and(|program| !program.is_empty());
            require(
                has_program,
                command,
                "`command` needs a program, as in [\"python\", \"experiment.py\"]",
            )?;
            if let Some(story) = &entry.story {
                let mut parts = Path::new(story.get_ref()).components();
                let inside =
                    parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
                require(inside, story, "`story` must be a relative path inside the project")?;
            }
            Ok(Kind::Command {
                command: command.get_ref().clone(),
                reads: parse_reads::reads(entry)?,
                story: entry.story.clone().map(Spanned::into_inner),
            })
        }
        _ => Err(flaw(id, "a proof takes exactly one of `module` and `command`")),
    }
}

fn check(place: &Spanned<document::Check>, cluster: Option<&str>) -> Parsed<Check> {
    let entry = place.get_ref();
    let within = entry.within.as_deref().map(|ends| match *ends {
        [low, high] if low <= high => Ok(Bound::Within(low, high)),
        _ => Err(flaw(place, "`within` takes two numbers, the lower one first")),
    });
    let bounds = [
        entry.at_least.map(Bound::AtLeast),
        entry.at_most.map(Bound::AtMost),
        entry.above.map(Bound::Above),
        entry.below.map(Bound::Below),
        within.transpose()?,
        entry.equals.map(Bound::Equals),
    ];
    let mut given = bounds.into_iter().flatten();
    let cure =
        "this check has no bound; add one of at_least, at_most, above, below, within and equals";
    let bound = given.next().ok_or_else(|| flaw(place, cure))?;
    require(
        given.next().is_none(),
        place,
        "this check has more than one bound; use `within`, or two checks",
    )?;
    require(bound.thresholds().iter().all(|x| x.is_finite()), place, "a bound must be finite")?;
    require(!entry.measurement.is_empty(), place, "this check names no measurement")?;
    let filter = entry.filter.as_ref().map(slice).transpose()?.unwrap_or_default();
    let unnamed = Check {
        query: Query { filter, by: entry.by.clone(), cluster: cluster.map(str::to_owned) },
        confidence: confidence(entry, bound)?,
        over: entry.over,
        known_miss: reason(entry.known_miss.as_ref(), "check")?,
        ..Check::new(&entry.measurement, bound)
    };
    Ok(Check { name: entry.name.clone().unwrap_or_else(|| unnamed.statement()), ..unnamed })
}

fn slice(given: &Spanned<BTreeMap<String, Spanned<toml::Value>>>) -> Parsed<Slice> {
    let cure = "`where` gives a column and its value, as in { template = \"negation\" }";
    require(!given.get_ref().is_empty(), given, cure)?;
    given.get_ref().iter().try_fold(Slice::default(), |slice, (column, place)| {
        let value = match *place.get_ref() {
            toml::Value::String(ref text) => Cell::Text(text),
            toml::Value::Boolean(value) => Cell::Bool(value),
            toml::Value::Integer(number) => Cell::Number(number as f64),
            toml::Value::Float(number) if number.is_finite() => Cell::Number(number),
            _ => return Err(flaw(place, "a value in `where` is one text, number or truth value")),
        };
        Ok(slice.and(column, value))
    })
}

fn confidence(entry: &document::Check, bound: Bound) -> Parsed<Option<f64>> {
    let Some(place) = &entry.confidence else {
        return Ok(None);
    };
    let level = *place.get_ref();
    require(
        0.5 < level && level < 1.0,
        place,
        "`confidence` is above 0.5 and below 1, as 0.95 is",
    )?;
    let cure = "no interval is a single value; use `within` in place of `equals`";
    require(!matches!(bound, Bound::Equals(_)), place, cure)?;
    let cure =
        "`confidence` is about the examples of one run, so it cannot be over a mean of seeds";
    require(entry.over.is_seed(), place, cure)?;
    Ok(Some(level))
}

fn primary(entry: &document::Proof, checks: &[Check]) -> Parsed<Option<Primary>> {
    let Some(primary) = &entry.primary else {
        return match &entry.better {
            Some(better) => Err(flaw(better, "`better` describes `primary`, which is not set")),
            None => Ok(None),
        };
    };
    let own = checks.iter().filter(|check| check.measurement == *primary.get_ref());
    let told: Vec<Better> = own.filter_map(|check| check.bound.better()).collect();
    let agreed = told.first().copied().filter(|first| told.iter().all(|other| other == first));
    if checks.is_empty() && entry.better.is_none() {
        // The checks that are yet to be written will tell.
        return Ok(None);
    }
    let cure =
        "no check tells which way this measurement improves; add better = \"higher\" or \"lower\"";
    let better = entry.better.as_ref().map(|better| *better.get_ref()).or(agreed);
    Ok(Some(Primary {
        measurement: primary.get_ref().clone(),
        better: better.ok_or_else(|| flaw(primary, cure))?,
    }))
}

/// Reads a duration such as `90s` or `1h 30m`.
pub(crate) fn parse_timeout(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(timeout) if !timeout.is_zero() => Ok(timeout),
        _ => {
            Err("a timeout is a duration above zero with its unit, such as 90s, 10m or 2h"
                .to_owned())
        }
    }
}
