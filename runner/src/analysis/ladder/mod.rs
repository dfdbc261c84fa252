//! Builds a curve from a proof's own records: over training budgets, or over a variant's parameter.

mod choice;
mod shares;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

pub(crate) use self::choice::Choice;
use self::choice::Point;
use super::cliff::{Cliff, Ladder, Origin};
use super::stats::cliff::{Curve, Rung};
use crate::evidence::Evidence;
use crate::project::cell::Target;
use crate::project::diagnostics::Lines;
use crate::project::name;
use crate::project::number::Seed;
use crate::project::suite::Suite;
use crate::project::text::{count, label, some_of};

/// Whether the choice has any current records, which [`cliff`] may still refuse to join.
pub(crate) fn exists(evidence: &Evidence, choice: &Choice) -> bool {
    let (current, _) = choice.points(evidence);
    !current.is_empty()
}

pub(crate) fn cliff(evidence: &Evidence, choice: &Choice, suite: &Suite) -> Result<Cliff> {
    let proof = evidence.proof;
    let measurement = choice.measurement(proof)?;
    let cutoffs = choice.cutoffs(proof, measurement)?;
    let scale = choice.scale.as_deref().unwrap_or("budget");

    let (mut points, stale) = choice.points(evidence);
    let mut warnings = Vec::new();
    let targets: BTreeSet<&Target> = points.iter().map(|point| &point.cell.target).collect();
    if let Some(&target) = targets.first().filter(|_| targets.len() > 1) {
        points.retain(|point| point.cell.target == *target);
        let others: Vec<_> = targets.iter().skip(1).map(ToString::to_string).collect();
        warnings.push(format!(
            "Records on {} are not joined; see them with --accelerator and --backend.",
            some_of(&others)
        ));
    }
    let scales = scales_of(&points);
    let lost: Vec<_> =
        scales_of(&stale).into_iter().filter(|scale| !scales.contains(scale)).collect();
    if !lost.is_empty() {
        let lost = some_of(&lost);
        warnings.push(format!("The records at {scale} {lost} are stale (their code or parameters differ) and are not joined."));
    }
    if scales.len() < 2 {
        let found = match scales.first() {
            Some(only) => format!(
                "{} has current records only at {scale} {only}, and a curve needs two.",
                proof.id
            ),
            None => format!("{} has no current records to plot by {scale}.", proof.id),
        };
        let cure = format!("Run: {}", choice.sweep(proof, points.iter().chain(&stale)));
        bail!(Lines([vec![found], warnings, vec![cure]].concat()));
    }
    choice.check_joinable(proof, &points, suite)?;
    let measured: BTreeSet<String> =
        points.iter().flat_map(|point| point.record.values().into_keys()).collect();
    ensure!(
        measured.is_empty() || measured.contains(measurement),
        name::unknown("measurement", measurement, measured.iter().map(String::as_str))
    );

    let (rungs, seeds) = rungs(&points, measurement, scale, &mut warnings);
    let (scales, means) = rungs.iter().map(|rung| (rung.scale, rung.mean)).unzip();
    let curve = Curve::new(scales, means)
        .with_context(|| format!("{}: {}", proof.id, warnings.join(" ")))?;
    let shares = shares::passing(&points, measurement, &cutoffs, &mut warnings)?;
    let Point { cell, record, .. } =
        points.iter().find(|point| point.record.finished()).unwrap_or(&points[0]);
    let ladder = Ladder {
        proof: proof.id.to_string(),
        rungs,
        seeds,
        target: cell.target.clone(),
        code: record.fingerprint.code.clone(),
        environment: record.fingerprint.environment.clone(),
        warnings,
    };
    let mut cliff = Cliff::new(proof.id.to_string(), curve, &cutoffs, Origin::Recorded(ladder));
    (cliff.scale, cliff.measurement) = (scale.to_owned(), measurement.to_owned());
    cliff.set_shares(shares);
    Ok(cliff)
}

/// The distinct scales of sorted points.
fn scales_of(points: &[Point]) -> Vec<String> {
    points.chunk_by(|a, b| a.scale == b.scale).map(|same| label(same[0].scale)).collect()
}

/// The rungs that have a finite score, and their seeds. A crashed seed stays in as NaN.
fn rungs(
    points: &[Point],
    measurement: &str,
    scale: &str,
    warnings: &mut Vec<String>,
) -> (Vec<Rung>, Vec<Vec<Seed>>) {
    let all_seeds: BTreeSet<u64> = points.iter().map(|point| point.cell.seed).collect();
    let mut rungs = Vec::new();
    for same in points.chunk_by(|a, b| a.scale == b.scale) {
        let scores = same.iter().map(|point| point.score(measurement));
        let rung = Rung::new(same[0].scale, scores.collect());
        let place = format!("At {scale} {}", label(rung.scale));
        let failed = rung.scores.iter().filter(|score| !score.is_finite()).count();
        if failed == same.len() {
            warnings.push(format!("{place} every seed crashed or gave no finite {measurement}, so the point is left out."));
            continue;
        }
        if failed > 0 {
            let failed = count(failed, "seed");
            warnings.push(format!("{place}, {failed} crashed or gave no finite {measurement}: not passing, and not in the mean."));
        }
        if same.len() < all_seeds.len() {
            warnings.push(format!(
                "{place} only {} of the {} seeds have a current record.",
                same.len(),
                all_seeds.len()
            ));
        }
        rungs.push((rung, same.iter().map(|point| Seed(point.cell.seed)).collect()));
    }
    rungs.into_iter().unzip()
}
