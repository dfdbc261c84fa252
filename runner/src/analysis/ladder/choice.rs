//! Which of a proof's records make a curve, and whether they may be joined.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};

use crate::analysis::remedy::Sweep;
use crate::evidence::{Evidence, State};
use crate::project::cell::{Budget, Cell};
use crate::project::device::Accelerator;
use crate::project::diagnostics::Lines;
use crate::project::registry::{BASE_VARIANT, Better, Bound, Proof};
use crate::project::suite::Suite;
use crate::project::text::some_of;
use crate::record::{Record, fingerprint};

/// Which records to join. The default is the base variant's ladder of budgets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    /// A parameter of variants, to be the scale in place of the budget.
    pub scale: Option<String>,
    /// Empty for the base variant, or with `scale` for every variant that sets it.
    pub variants: Vec<String>,
    pub measurement: Option<String>,
    /// Cutoffs in place of the measurement's checks.
    pub thresholds: Vec<f64>,
    /// Those cutoffs are passed from above, whatever the registry says.
    pub lower_is_better: bool,
    pub accelerator: Option<Accelerator>,
    pub backend: Option<String>,
    /// `--root` and `--results` as given, for the commands that are suggested.
    pub folders: Vec<String>,
}

/// A cell of the ladder, with the record that speaks for it.
pub(super) struct Point<'a> {
    pub scale: f64,
    pub cell: &'a Cell,
    pub record: &'a Record,
}

impl Point<'_> {
    /// NaN if the run crashed, or gave no such measurement.
    pub(super) fn score(&self, measurement: &str) -> f64 {
        self.record.value(measurement).filter(|_| self.record.finished()).unwrap_or(f64::NAN)
    }
}

impl Choice {
    pub(super) fn measurement<'a>(&'a self, proof: &'a Proof) -> Result<&'a str> {
        let first = proof.checks.first().map(|check| &check.measurement);
        let only =
            first.filter(|first| proof.checks.iter().all(|check| check.measurement == **first));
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

    pub(super) fn cutoffs(&self, proof: &Proof, measurement: &str) -> Result<Vec<Bound>> {
        let bounds = proof
            .checks
            .iter()
            .filter(|check| check.measurement == measurement && !check.query.is_sliced())
            .map(|check| check.bound);
        if self.thresholds.is_empty() {
            let cutoffs: Vec<Bound> = bounds.collect();
            ensure!(
                !cutoffs.is_empty(),
                "{} has no check on `{measurement}` as a whole; give a cutoff with --threshold",
                proof.id
            );
            return Ok(cutoffs);
        }
        ensure!(
            self.thresholds.iter().all(|threshold| threshold.is_finite()),
            "--threshold must be finite"
        );
        let primary = proof.primary.as_ref().filter(|primary| primary.measurement == measurement);
        // A check on a slice gives no cutoff for the whole, but it does give the direction.
        let checks = proof.checks.iter().filter(|check| check.measurement == measurement);
        let kind = match (
            checks.map(|check| check.bound).find(|bound| bound.better().is_some()),
            primary.map(|primary| primary.better),
        ) {
            _ if self.lower_is_better => Bound::AtMost,
            (Some(Bound::Above(_)), _) => Bound::Above,
            (Some(Bound::Below(_)), _) => Bound::Below,
            (Some(Bound::AtMost(_)), _) | (None, Some(Better::Lower)) => Bound::AtMost,
            _ => Bound::AtLeast,
        };
        Ok(self.thresholds.iter().copied().map(kind).collect())
    }

    /// The current points and the stale ones, each by rising scale and then seed.
    pub(super) fn points<'a>(&self, evidence: &'a Evidence) -> (Vec<Point<'a>>, Vec<Point<'a>>) {
        let (mut current, mut stale) = (Vec::new(), Vec::new());
        for cell in evidence.cells().filter(|cell| self.admits(cell)) {
            let status = evidence.status(cell);
            let Some(record) = status.judged.map(|judged| &judged.stored.record) else {
                continue;
            };
            let scale = match &self.scale {
                Some(parameter) => record.params.get(parameter).and_then(serde_json::Value::as_f64),
                None => cell.budget.cap().map(|steps| steps as f64),
            };
            let points = if status.state == State::Current { &mut current } else { &mut stale };
            points.extend(scale.map(|scale| Point { scale, cell, record }));
        }
        for points in [&mut current, &mut stale] {
            points.sort_by(|a, b| a.scale.total_cmp(&b.scale).then(a.cell.seed.cmp(&b.cell.seed)));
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
            && self.accelerator.is_none_or(|accelerator| accelerator == cell.target.accelerator)
            && self.backend.as_ref().is_none_or(|backend| *backend == cell.target.backend)
    }

    /// Points may differ in their scale and their seed, and in nothing else.
    pub(super) fn check_joinable(
        &self,
        proof: &Proof,
        points: &[Point],
        suite: &Suite,
    ) -> Result<()> {
        let mut variant_at = BTreeMap::new();
        for Point { scale, cell, record } in points {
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
        let finished: Vec<&Point> = points.iter().filter(|point| point.record.finished()).collect();
        let facts = |point: &Point| {
            let mut facts = point.record.environment.facts();
            facts.retain(|name, _| {
                name != "threads" || !suite.takes_any_threads(&point.cell.target)
            });
            facts
        };
        if let Some([a, b]) = finished.windows(2).find(|pair| facts(pair[0]) != facts(pair[1])) {
            let facts = fingerprint::differing(&facts(a), &facts(b));
            let found = format!(
                "points from different environments are not joined: {} and {} differ in {}.",
                a.cell,
                b.cell,
                some_of(&facts),
            );
            let cure = format!("Run them all here: {} --force", self.sweep(proof, points.iter()));
            bail!(Lines(vec![found, cure]));
        }
        Ok(())
    }

    /// The command that runs these points, or a first ladder if they span none.
    pub(super) fn sweep<'a>(
        &self,
        proof: &Proof,
        points: impl Iterator<Item = &'a Point<'a>>,
    ) -> String {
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
        let variants =
            self.variants.iter().chain(cells.iter().map(|cell| &cell.variant)).map(String::as_str);
        let target = cells.first().map(|cell| &cell.target);
        let accelerator = self
            .accelerator
            .or(target.map(|target| target.accelerator))
            .unwrap_or(Accelerator::Cpu);
        let backend = self.backend.as_deref().or(target.map(|target| target.backend.as_str()));
        let (proofs, variants) = (vec![&*proof.id], variants.collect());
        Sweep { proofs, variants, seeds, budgets, accelerator, backend, folders: &self.folders }
            .to_string()
    }
}
