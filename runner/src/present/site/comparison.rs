//! The comparison page: the win rates of variants, and which proofs notice each of them.

use std::collections::BTreeSet;

use minijinja::Value;
use serde::Serialize;

use super::commands::Location;
use super::effect::Effect;
use super::parts::{self, Link, Seeds};
use crate::analysis::compare::{self, Comparison, Request};
use crate::analysis::standings::{self, figure, interval, rank_set};
use crate::evidence::{GroupStanding, ProofStanding};
use crate::present::plot::forest;
use crate::project::cell::{COMMAND_BACKEND, Target};
use crate::project::device::Accelerator;
use crate::project::registry::BASE_VARIANT;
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
    /// The base variant first, each with its parameters.
    variants: Vec<(&'a str, String)>,
    effects: Vec<Effect<'a>>,
    /// For a wide window and for a narrow one.
    figures: Option<[Value; 2]>,
    board: Vec<Rank>,
    notes: Vec<String>,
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
    /// For each variant that has a record, its seeds and the median of the primary measurement.
    cells: Vec<Option<(Seeds, Option<String>)>>,
}

/// A variant's parameters, as the registry spells them.
pub(super) fn params(project: &Project, variant: &str) -> String {
    let params = project.registry.variants.get(variant).into_iter().flatten();
    let params: Vec<String> = params.map(|(name, value)| format!("{name} = {value}")).collect();
    params.join(", ")
}

impl<'a> Page<'a> {
    /// `None` until some variant other than the base has a current run.
    pub(super) fn of(
        project: &Project,
        location: &Location,
        proofs: &[ProofStanding<'a>],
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
        let unreadable = damaged.map(Link::of).collect();
        (!devices.is_empty()).then_some(Self { unreadable, devices })
    }
}

impl<'a> Device<'a> {
    fn of(
        project: &Project,
        location: &Location,
        proofs: &[ProofStanding<'a>],
        (accelerator, backend): (Accelerator, Option<&str>),
        is_here: impl Fn(&GroupStanding<'a>) -> bool,
    ) -> Self {
        let mut swept = Vec::new();
        for judged in proofs {
            let groups = judged.groups.iter().filter(|group| is_here(group));
            let groups: Vec<&GroupStanding<'a>> = groups.collect();
            if groups.iter().any(|group| !group.is_base() && group.has_run()) {
                swept.push((judged, groups));
            }
        }
        let all = swept.iter().flat_map(|(_, groups)| groups);
        let others = all.filter(|group| !group.is_base() && group.has_run());
        let others = BTreeSet::from_iter(others.map(|group| group.variant));
        let variants = Vec::from_iter([BASE_VARIANT].into_iter().chain(others));
        let row = |(judged, groups): &(&ProofStanding<'a>, Vec<&GroupStanding<'a>>)| {
            let primary = judged.evidence.proof.primary.as_ref();
            let measurement = primary.map(|primary| primary.measurement.as_str());
            let cell = |variant: &&str| {
                let group = groups.iter().find(|group| group.variant == *variant)?;
                Some((
                    Seeds::of(group, judged.target()),
                    measurement.and_then(|name| parts::median(group, name)).map(number),
                ))
            };
            Row {
                proof: Link::of(judged),
                limitation: judged.evidence.proof.limitation,
                measurement,
                cells: variants.iter().map(cell).collect(),
            }
        };
        let mut device = Self {
            name: backend
                .map_or(accelerator.to_string(), |backend| format!("{accelerator}/{backend}")),
            variants: variants.iter().map(|name| (*name, params(project, name))).collect(),
            effects: variants[1..].iter().map(|name| Effect::of(name, &swept)).collect(),
            figures: None,
            board: Vec::new(),
            notes: Vec::new(),
            rows: swept.iter().map(row).collect(),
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
