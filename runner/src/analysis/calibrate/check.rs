//! One check against its seeds.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::analysis::scope::Subject;
use crate::analysis::spread::Spread;
use crate::analysis::stats::forecast::{Chances, Forecast, Method, Worlds};
use crate::analysis::stats::sample;
use crate::evidence::{Evidence, Sensitivity, mean, worst_value};
use crate::project::cell::{Budget, Cell};
use crate::project::number::Number;
use crate::project::registry::{Bound, Check, Over};

/// With fewer, the deviation is often out by half, and no shape can be told.
pub(crate) const ENOUGH_SEEDS: usize = 5;
/// A check that a fresh seed is less likely to meet is fragile.
pub(crate) const FRAGILE_CHANCE: f64 = 0.95;
/// A bound that is more deviations than this from every seed has nothing to do with their noise.
const LOOSE_DEVIATIONS: f64 = 10.0;

#[derive(Serialize)]
pub(crate) struct Calibrated<'a> {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub check: &'a Check,
    pub seeds: usize,
    /// Every seed gave the same values of every measurement, so they are one piece of evidence.
    pub seeds_repeat: bool,
    /// How many of them meet the bound.
    pub met: usize,
    pub mean: Option<Number>,
    pub sd: Option<Number>,
    /// That a fresh seed meets the bound, or the mean of `averaged` fresh seeds.
    pub chance: Option<f64>,
    pub averaged: usize,
    pub method: Method,
    #[serde(serialize_with = "thresholds")]
    pub proposed: Option<Bound>,
    pub seen_to_fail: bool,
    #[serde(flatten)]
    pub sensitivity: Sensitivity,
    pub findings: Vec<Finding>,
    /// `None` without a seed.
    #[serde(skip)]
    pub spread: Option<Spread<'a>>,
    #[serde(skip)]
    values: Vec<f64>,
    /// `None` for a check on a mean, and wherever [`Self::has_chance`] is false.
    #[serde(skip)]
    pub(super) chances: Option<Chances>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Finding {
    /// Some seed misses it already, or their mean does.
    Missed,
    /// It is met, and likely to be missed on other seeds.
    Fragile,
    /// It is far from every seed, and has never failed.
    Loose,
    /// It is loose, and a lower bound that admits zero.
    EitherSign,
    NotFinite,
    NoSpread,
    NotNormal,
    FewSeeds,
}

impl<'a> Calibrated<'a> {
    /// From the complete `cells` of the group that `first` stands for.
    pub(super) fn of(
        evidence: &Evidence,
        first: &Cell,
        cells: &[&Cell],
        (check, sensitivity): (&'a Check, Sensitivity),
        matrix_size: usize,
        worlds: &mut Worlds,
    ) -> Self {
        let samples =
            Vec::from_iter(cells.iter().map(|cell| (cell.seed, value(evidence, cell, check))));
        let values = Vec::from_iter(samples.iter().map(|&(_, value)| value));
        let averaged = if check.over == Over::Mean { matrix_size } else { 1 };
        let forecast = Forecast::of(&values, check.bound, averaged);
        let meets = |value: &&f64| value.is_finite() && check.bound.admits(**value);
        let seeds_repeat = evidence.seeds_repeat(cells.iter().copied());
        let mut calibrated = Self {
            subject: Subject::of(first),
            check,
            seeds: values.len(),
            seeds_repeat,
            met: values.iter().filter(meets).count(),
            mean: (!values.is_empty()).then(|| Number(mean(&values))),
            sd: sample::deviation(&values).map(Number),
            chance: forecast.chance.filter(|_| !seeds_repeat),
            averaged,
            method: forecast.method,
            proposed: forecast.proposed,
            seen_to_fail: seen_to_fail(evidence, check, averaged),
            sensitivity,
            findings: Vec::new(),
            spread: Spread::of(check, &samples),
            values,
            chances: None,
        };
        let is_needed = check.over == Over::Seed && calibrated.has_chance();
        calibrated.chances = is_needed.then(|| worlds.chances(&forecast));
        calibrated.findings = calibrated.examine(forecast.far_from_normal);
        calibrated
    }

    fn examine(&self, far_from_normal: bool) -> Vec<Finding> {
        let Some((spread, Number(mean))) = self.spread.as_ref().zip(self.mean) else {
            return vec![Finding::FewSeeds];
        };
        let (bound, per_seed) = (self.check.bound, self.check.over == Over::Seed);
        let finite = self.values.iter().all(|value| value.is_finite());
        let met = if per_seed { self.met == self.seeds } else { finite && bound.admits(mean) };
        let unlikely = !self.is_constant() && self.chance.is_some_and(|p| p < FRAGILE_CHANCE);
        let fragile = met && (unlikely || spread.on_bound || (spread.fragile && per_seed));
        let far = spread.deviations().is_some_and(|ratio| ratio > LOOSE_DEVIATIONS);
        let unproven = met && !fragile && !self.seen_to_fail;
        let admits_zero = matches!(bound, Bound::AtLeast(_) | Bound::Above(_)) && bound.admits(0.0);
        let either_sign = unproven && admits_zero && (far || self.is_constant());
        let findings = [
            (Finding::Missed, !met),
            (Finding::Fragile, fragile),
            (Finding::Loose, unproven && far || either_sign),
            (Finding::EitherSign, either_sign),
            (Finding::NotFinite, !finite),
            (Finding::NoSpread, self.is_constant()),
            (Finding::NotNormal, far_from_normal),
            (Finding::FewSeeds, self.seeds < ENOUGH_SEEDS),
        ];
        findings.into_iter().filter_map(|(finding, holds)| holds.then_some(finding)).collect()
    }

    fn is_constant(&self) -> bool {
        self.sd.is_some_and(|sd| sd.0 == 0.0)
    }

    /// Whether the seeds show a noise from which to estimate the chance of a false alarm.
    fn has_chance(&self) -> bool {
        self.chance.is_some() && !(self.is_constant() && self.met == self.seeds)
    }

    /// For a check on a mean, the chance that the mean of so many fresh seeds meets it.
    pub(super) fn chance_of_mean(&self, seeds: usize) -> Option<f64> {
        let applies = self.check.over == Over::Mean && self.has_chance();
        applies.then(|| Forecast::of(&self.values, self.check.bound, seeds).chance)?
    }
}

/// A cell's worst current value, which is the one that the gate goes by.
fn value(evidence: &Evidence, cell: &Cell, check: &Check) -> f64 {
    worst_value(check, evidence.results(cell).into_iter()).unwrap_or(f64::NAN)
}

/// Whether any full run has failed the bound, of any variant, device or earlier code. A mean is
/// taken over current seeds, as many as a matrix has. An error shows nothing of the bound,
/// and nor does NaN, which fails any.
fn seen_to_fail(evidence: &Evidence, check: &Check, averaged: usize) -> bool {
    let fails = |value: f64| value.is_finite() && !check.bound.admits(value);
    if check.over == Over::Seed {
        let results = evidence.history().filter(|run| run.has_result());
        return results.filter_map(|run| run.deciding_value(check)).any(fails);
    }
    let mut groups: BTreeMap<Subject, Vec<f64>> = BTreeMap::new();
    let counts = |cell: &&Cell| cell.budget == Budget::Full && evidence.status(cell).is_complete();
    for cell in evidence.cells().filter(counts) {
        groups.entry(Subject::of(cell)).or_default().push(value(evidence, cell, check));
    }
    groups.values().any(|values| values.len() >= averaged && fails(mean(values)))
}

/// As the registry writes them: one number, or two for `within`.
fn thresholds<S: Serializer>(bound: &Option<Bound>, serializer: S) -> Result<S::Ok, S::Error> {
    match bound.map(Bound::thresholds).as_deref() {
        Some(&[one]) => Number(one).serialize(serializer),
        Some(&[low, high]) => [Number(low), Number(high)].serialize(serializer),
        _ => serializer.serialize_none(),
    }
}
