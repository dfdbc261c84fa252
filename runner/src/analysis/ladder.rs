//! Builds a curve from a proof's own records: over training budgets, or over a variant's parameter.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::cliff::Cliff;
use super::remedy::Sweep;
use crate::cell::{Budget, Cell, Target};
use crate::evidence::{Evidence, State};
use crate::plot::axis::label;
use crate::record::{Record, Seed};
use crate::registry::{BASE_VARIANT, Better, Bound, Proof};
use crate::stats::cliff::{Curve, Cutoff, Rung};
use crate::terminal::{count, some_of};
use crate::{Accelerator, fingerprint, name};

/// Which records to join. The default is the base variant's ladder of budgets.
#[derive(Debug, Default)]
pub(crate) struct Choice {
    /// A parameter of variants, to be the scale in place of the budget.
    pub scale: Option<String>,
    /// Empty for the base variant, or with `scale` for every variant that sets it.
    pub variants: Vec<String>,
    pub measurement: Option<String>,
    /// Cutoffs in place of the measurement's checks.
    pub thresholds: Vec<f64>,
    pub accelerator: Option<Accelerator>,
    pub backend: Option<String>,
    /// `--root` and `--results` as given, for the commands that are suggested.
    pub folders: Vec<String>,
}

/// What records add to a curve.
#[derive(Debug, Serialize)]
pub(crate) struct Ladder {
    pub proof: String,
    pub rungs: Vec<Rung>,
    /// For each rung, the seed of each of its scores.
    seeds: Vec<Vec<Seed>>,
    #[serde(flatten)]
    pub target: Target,
    pub code: String,
    pub environment: String,
    /// What was left out, and why.
    pub warnings: Vec<String>,
}

/// A cell of the ladder, with the record that speaks for it.
struct Point<'a> {
    scale: f64,
    cell: &'a Cell,
    record: &'a Record,
}

/// Whether the proof has a current ladder of budgets, which [`cliff`] may still refuse to join.
pub(crate) fn exists(evidence: &Evidence) -> bool {
    let (current, _) = Choice::default().points(evidence);
    !current.is_empty()
}

pub(crate) fn cliff(evidence: &Evidence, choice: &Choice) -> Result<Cliff> {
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
    let lost: Vec<_> = scales_of(&stale)
        .into_iter()
        .filter(|scale| !scales.contains(scale))
        .collect();
    if !lost.is_empty() {
        let lost = some_of(&lost);
        warnings.push(format!("The records at {scale} {lost} are stale (their code or parameters differ) and are not joined."));
    }
    if scales.len() < 2 {
        let found = format!(
            "{} has current records at {} of {scale}, and a curve needs two.",
            proof.id,
            count(scales.len(), "value")
        );
        let cure = format!("Run: {}", choice.sweep(proof, points.iter().chain(&stale)));
        bail!(
            "{}",
            [vec![found], warnings, vec![cure]].concat().join("\n")
        );
    }
    choice.check_joinable(proof, &points)?;
    let measured: BTreeSet<&str> = points
        .iter()
        .flat_map(|point| point.record.measurements.keys())
        .map(String::as_str)
        .collect();
    ensure!(
        measured.is_empty() || measured.contains(measurement),
        name::unknown("measurement", measurement, measured)
    );

    let (rungs, seeds) = rungs(&points, measurement, scale, &mut warnings);
    let (scales, means) = rungs.iter().map(|rung| (rung.scale, rung.mean)).unzip();
    let curve = Curve::new(scales, means)
        .with_context(|| format!("{}: {}", proof.id, warnings.join(" ")))?;
    let Point { cell, record, .. } = points
        .iter()
        .find(|point| point.record.finished())
        .unwrap_or(&points[0]);
    let ladder = Ladder {
        proof: proof.id.to_string(),
        rungs,
        seeds,
        target: cell.target.clone(),
        code: record.fingerprint.code.clone(),
        environment: record.fingerprint.environment.clone(),
        warnings,
    };
    let mut cliff = Cliff::new(proof.id.to_string(), curve, &cutoffs, Some(ladder));
    (cliff.scale, cliff.measurement) = (scale.to_owned(), measurement.to_owned());
    Ok(cliff)
}

/// The distinct scales of sorted points.
fn scales_of(points: &[Point]) -> Vec<String> {
    points
        .chunk_by(|a, b| a.scale == b.scale)
        .map(|same| label(same[0].scale))
        .collect()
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
        let score = |point: &Point| {
            point
                .record
                .value(measurement)
                .filter(|_| point.record.finished())
        };
        let rung = Rung::new(
            same[0].scale,
            same.iter()
                .map(|point| score(point).unwrap_or(f64::NAN))
                .collect(),
        );
        let place = format!("At {scale} {}", label(rung.scale));
        let failed = rung
            .scores
            .iter()
            .filter(|score| !score.is_finite())
            .count();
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
        rungs.push((
            rung,
            same.iter().map(|point| Seed(point.cell.seed)).collect(),
        ));
    }
    rungs.into_iter().unzip()
}

impl Choice {
    fn measurement<'a>(&'a self, proof: &'a Proof) -> Result<&'a str> {
        let checked = &proof.checks[0].measurement;
        let only = proof
            .checks
            .iter()
            .all(|check| check.measurement == *checked)
            .then_some(checked);
        let chosen = self
            .measurement
            .as_ref()
            .or(proof.primary.as_ref().map(|primary| &primary.measurement))
            .or(only);
        let cure = "set `primary` in the registry, or name one with --measurement";
        chosen
            .map(String::as_str)
            .with_context(|| format!("{} has no primary measurement; {cure}", proof.id))
    }

    fn cutoffs(&self, proof: &Proof, measurement: &str) -> Result<Vec<Cutoff>> {
        let bounds = proof
            .checks
            .iter()
            .filter(|check| check.measurement == measurement)
            .map(|check| check.bound);
        if self.thresholds.is_empty() {
            let cutoffs: Vec<Cutoff> = bounds.map(cutoff).collect();
            ensure!(
                !cutoffs.is_empty(),
                "{} has no check on `{measurement}`; give a cutoff with --threshold",
                proof.id
            );
            return Ok(cutoffs);
        }
        ensure!(
            self.thresholds
                .iter()
                .all(|threshold| threshold.is_finite()),
            "--threshold must be finite"
        );
        let primary = proof
            .primary
            .as_ref()
            .filter(|primary| primary.measurement == measurement);
        let kind = match (
            bounds.clone().find(|bound| bound.better().is_some()),
            primary.map(|primary| primary.better),
        ) {
            (Some(Bound::Above(_)), _) => Cutoff::Above,
            (Some(Bound::Below(_)), _) => Cutoff::Below,
            (Some(Bound::AtMost(_)), _) | (None, Some(Better::Lower)) => Cutoff::AtMost,
            _ => Cutoff::AtLeast,
        };
        Ok(self.thresholds.iter().copied().map(kind).collect())
    }

    /// The current points and the stale ones, each by rising scale and then seed.
    fn points<'a>(&self, evidence: &'a Evidence) -> (Vec<Point<'a>>, Vec<Point<'a>>) {
        let (mut current, mut stale) = (Vec::new(), Vec::new());
        for cell in evidence.cells().filter(|cell| self.admits(cell)) {
            let standing = evidence.standing(cell);
            let Some(record) = standing.witness.map(|witness| &witness.stored.record) else {
                continue;
            };
            let scale = match &self.scale {
                Some(parameter) => record
                    .params
                    .get(parameter)
                    .and_then(serde_json::Value::as_f64),
                None => cell.budget.cap().map(|steps| steps as f64),
            };
            let points = if standing.state == State::Current {
                &mut current
            } else {
                &mut stale
            };
            points.extend(scale.map(|scale| Point {
                scale,
                cell,
                record,
            }));
        }
        for points in [&mut current, &mut stale] {
            points.sort_by(|a, b| {
                a.scale
                    .total_cmp(&b.scale)
                    .then(a.cell.seed.cmp(&b.cell.seed))
            });
        }
        (current, stale)
    }

    fn admits(&self, cell: &Cell) -> bool {
        let variant = match self.variants[..] {
            [] => self.scale.is_some() || cell.variant == BASE_VARIANT,
            _ => self.variants.contains(&cell.variant),
        };
        variant
            && (cell.budget == Budget::Full) == self.scale.is_some()
            && self
                .accelerator
                .is_none_or(|accelerator| accelerator == cell.target.accelerator)
            && self
                .backend
                .as_ref()
                .is_none_or(|backend| *backend == cell.target.backend)
    }

    /// Points may differ in their scale and their seed, and in nothing else.
    fn check_joinable(&self, proof: &Proof, points: &[Point]) -> Result<()> {
        let mut variant_at = BTreeMap::new();
        for Point {
            scale,
            cell,
            record,
        } in points
        {
            let (first, variant) = (points[0].record, &cell.variant);
            let mut others = fingerprint::differing(&first.params, &record.params);
            others.retain(|parameter| Some(parameter) != self.scale.as_ref());
            let cure = "choose those to join with --variants";
            ensure!(
                others.is_empty(),
                "the variants {} and {variant} also differ in {}; {cure}",
                first.variant,
                some_of(&others)
            );
            let twin = *variant_at.entry(scale.to_bits()).or_insert(variant);
            ensure!(
                twin == variant,
                "the variants {twin} and {variant} lie at the same scale; {cure}"
            );
        }
        // A crash can come before the device and the versions are known.
        let finished: Vec<&Point> = points
            .iter()
            .filter(|point| point.record.finished())
            .collect();
        let differs = |pair: &&[&Point]| {
            pair[0].record.fingerprint.environment != pair[1].record.fingerprint.environment
        };
        if let Some([a, b]) = finished.windows(2).find(differs) {
            let facts = fingerprint::differing(
                &a.record.environment.facts(),
                &b.record.environment.facts(),
            );
            bail!(
                "points from different environments are not joined: {} and {} differ in {}.\nRun them all here: {} --force",
                a.cell,
                b.cell,
                some_of(&facts),
                self.sweep(proof, points.iter())
            );
        }
        Ok(())
    }

    /// The command that runs these points, or a first ladder if they span none.
    fn sweep<'a>(&self, proof: &Proof, points: impl Iterator<Item = &'a Point<'a>>) -> String {
        let cells: Vec<&Cell> = points.map(|point| point.cell).collect();
        let mut budgets: BTreeSet<u64> =
            cells.iter().filter_map(|cell| cell.budget.cap()).collect();
        if self.scale.is_none() && budgets.len() < 2 {
            budgets.extend([25, 50, 100, 200]);
        }
        let mut seeds: BTreeSet<u64> = cells.iter().map(|cell| cell.seed).collect();
        if seeds.is_empty() {
            seeds.extend((0..3).map(|offset| proof.seed.wrapping_add(offset)));
        }
        let variants = self
            .variants
            .iter()
            .chain(cells.iter().map(|cell| &cell.variant))
            .map(String::as_str);
        let target = cells.first().map(|cell| &cell.target);
        let accelerator = self
            .accelerator
            .or(target.map(|target| target.accelerator))
            .unwrap_or(Accelerator::Cpu);
        let backend = self
            .backend
            .as_deref()
            .or(target.map(|target| target.backend.as_str()));
        let (proofs, variants) = (vec![&*proof.id], variants.collect());
        Sweep {
            proofs,
            variants,
            seeds,
            budgets,
            accelerator,
            backend,
            folders: &self.folders,
        }
        .to_string()
    }
}

fn cutoff(bound: Bound) -> Cutoff {
    match bound {
        Bound::AtLeast(at) => Cutoff::AtLeast(at),
        Bound::Above(at) => Cutoff::Above(at),
        Bound::AtMost(at) => Cutoff::AtMost(at),
        Bound::Below(at) => Cutoff::Below(at),
        Bound::Within(low, high) => Cutoff::Within(low, high),
        Bound::Equals(at) => Cutoff::Within(at, at),
    }
}
