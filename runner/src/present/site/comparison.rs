//! The comparison page: the win rates of variants, and which proofs notice each of them.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::Value;
use serde::Serialize;

use super::commands::Location;
use super::effect::Effect;
use super::misses::Broken;
use super::parts::{self, Link, Seeds};
use crate::analysis::compare::{self, Comparison, Request};
use crate::analysis::standings::{self, figure, interval, rank_set};
use crate::evidence::{GroupStatus, ProofStatus};
use crate::present::plot::forest;
use crate::project::cell::{COMMAND_BACKEND, Target};
use crate::project::device::Accelerator;
use crate::project::text::number;
use crate::record::project::Project;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    /// Any of these might have had a run of a variant.
    unreadable: Vec<Link<'a>>,
    devices: Vec<Device<'a>>,
}

/// Records of different devices are never pooled, so each has a comparison of its own.
#[derive(Serialize)]
struct Device<'a> {
    name: String,
    variants: Vec<Variant<'a>>,
    /// For a wide window and for a narrow one.
    figures: Option<[Value; 2]>,
    board: Vec<Rank>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Variant<'a> {
    name: &'a str,
    params: String,
    /// The proofs that it has a current run of, with those that notice it first.
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Rank {
    variant: String,
    rank: Option<usize>,
    rank_set: String,
    win_rate: String,
    interval: String,
    /// Before families are made to weigh the same.
    raw: String,
    comparisons: u64,
}

#[derive(Serialize)]
struct Row<'a> {
    proof: Link<'a>,
    limitation: bool,
    measurement: Option<&'a str>,
    effects: Vec<Effect>,
    broken: Vec<Broken>,
    seeds: Seeds,
    base_seeds: Option<Seeds>,
    /// Of the primary measurement.
    median: Option<String>,
    base_median: Option<String>,
}

/// A variant's parameters, as the registry spells them.
pub(super) fn params(project: &Project, variant: &str) -> String {
    let params = project.registry.variants.params(variant).unwrap_or_default();
    let params = Vec::from_iter(params.iter().map(|(name, value)| format!("{name} = {value}")));
    params.join(", ")
}

impl<'a> Page<'a> {
    /// `None` until some variant other than the base has a current run.
    pub(super) fn of(
        project: &Project,
        location: &Location,
        proofs: &[&ProofStatus<'a>],
    ) -> Option<Self> {
        let groups = proofs.iter().flat_map(|judged| &judged.groups);
        let swept = groups.filter(|group| !group.is_base() && group.has_run());
        // Command proofs have no backend, and are compared along with the default one.
        let device = |Target { accelerator, backend }: &'a Target| {
            let default = project.suite.backends.default_backend(*accelerator);
            let named = ![COMMAND_BACKEND, default].contains(&backend.as_str());
            (*accelerator, named.then_some(backend.as_str()))
        };
        let names: BTreeSet<_> = swept.map(|group| device(group.target)).collect();
        let devices: Vec<Device> = names
            .into_iter()
            .map(|name| {
                Device::of(project, location, proofs, name, |group| device(group.target) == name)
            })
            .collect();
        let damaged = proofs.iter().filter(|judged| !judged.evidence.damaged.is_empty());
        let unreadable = damaged.map(|judged| Link::of(judged)).collect();
        (!devices.is_empty()).then_some(Self { unreadable, devices })
    }
}

impl<'a> Row<'a> {
    fn of(judged: &ProofStatus<'a>, group: &GroupStatus, base: Option<&GroupStatus>) -> Self {
        let primary = judged.evidence.proof.primary.as_ref();
        let measurement = primary.map(|primary| primary.measurement.as_str());
        let median = |group| parts::median(group, measurement?).map(number);
        Self {
            proof: Link::of(judged),
            limitation: judged.evidence.proof.limitation,
            measurement,
            effects: Effect::all(judged, group),
            broken: Broken::all(group),
            seeds: Seeds::of(group, judged.target()),
            base_seeds: base.map(|base| Seeds::of(base, judged.target())),
            median: median(group),
            base_median: base.and_then(median),
        }
    }
}

impl<'a> Device<'a> {
    fn of(
        project: &Project,
        location: &Location,
        proofs: &[&ProofStatus<'a>],
        (accelerator, backend): (Accelerator, Option<&str>),
        is_here: impl Fn(&GroupStatus<'a>) -> bool,
    ) -> Self {
        let mut swept = Vec::new();
        for &judged in proofs {
            let groups = judged.groups.iter().filter(|group| is_here(group));
            let groups: Vec<&GroupStatus<'a>> = groups.collect();
            if groups.iter().any(|group| !group.is_base() && group.has_run()) {
                swept.push((judged, groups));
            }
        }
        let mut variants = BTreeMap::<_, Vec<Row>>::new();
        for (judged, groups) in &swept {
            let base = groups.iter().copied().find(|group| group.is_base());
            for group in groups.iter().filter(|group| !group.is_base() && group.has_run()) {
                variants.entry(group.variant).or_default().push(Row::of(judged, group, base));
            }
        }
        let variant = |(name, mut rows): (&'a str, Vec<Row<'a>>)| {
            rows.sort_by_key(|row| (row.effects.is_empty(), row.effects.first().copied()));
            Variant { name, params: params(project, name), rows }
        };
        let mut device = Self {
            name: backend
                .map_or(accelerator.to_string(), |backend| format!("{accelerator}/{backend}")),
            variants: variants.into_iter().map(variant).collect(),
            figures: None,
            board: Vec::new(),
            notes: Vec::new(),
        };
        let request = Request {
            accelerator: Some(accelerator),
            backend: backend.map(str::to_owned),
            folders: location.flags.clone(),
            ..Request::default()
        };
        let evidence = swept.iter().map(|(judged, _)| judged.evidence);
        match compare::compare(project, evidence, &request) {
            Ok(comparison) => device.rank(&comparison),
            Err(error) => device.notes.push(format!("There are no win rates: {error:#}.")),
        }
        device
    }

    fn rank(&mut self, comparison: &Comparison) {
        let Some(analysis) = &comparison.analysis else {
            self.notes = vec![
                "There are no win rates: no two variants have a score on the same proof and seed."
                    .to_owned(),
            ];
            return;
        };
        let title = comparison.title();
        let figures = [forest::svg(analysis, &title), forest::narrow_svg(analysis, &title)];
        self.figures = Some(figures.map(Value::from_safe_string));
        self.notes = [standings::warnings(analysis), comparison.notes()].concat();
        for (variant, standing) in standings::in_order(analysis) {
            let unranked = standing.unranked.as_ref();
            self.notes.extend(unranked.map(|reason| format!("{variant} is unranked: {reason}.")));
            let raw = analysis.raw[variant].estimate;
            self.board.push(Rank {
                variant: variant.clone(),
                rank: standing.rank,
                rank_set: rank_set(standing.rank_simultaneous),
                win_rate: figure(standing.estimate.win_rate),
                interval: interval(standing.estimate.ci),
                raw: standings::with_interval(raw.win_rate, raw.ci),
                comparisons: standing.estimate.n,
            });
        }
    }
}
