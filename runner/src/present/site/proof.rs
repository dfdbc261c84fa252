//! The page of one proof.

use std::collections::BTreeSet;

use anyhow::Result;
use minijinja::Value;
use serde::Serialize;

use super::file_name;
use super::folder::File;
use super::glance::{Glance, Group, Link, Margin, Seeds, Status};
use super::history::History;
use super::run::{self, Failure, Run};
use super::source::Sources;
use super::story::Story;
use crate::analysis::ladder::{self, Choice};
use crate::analysis::remedy::Sweep;
use crate::analysis::spread::{Spread, exact_interval};
use crate::evidence::JudgedRecord;
use crate::present::plot;
use crate::present::plot::cliff::{NARROW, WIDE};
use crate::project::cell::COMMAND_BACKEND;
use crate::project::registry::{Check, rule};
use crate::project::text::{self, number};
use crate::record::project::Project;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    proof: Link<'a>,
    family: Option<&'a str>,
    previous: Option<Link<'a>>,
    next: Option<Link<'a>>,
    builds_on: Option<Link<'a>>,
    tags: Vec<&'static str>,
    known_miss: Option<&'a str>,
    maturity: Option<&'static str>,
    promoted_by: &'a [&'a str],
    seed: String,
    target: String,
    limitation: bool,
    unstable: bool,
    overturned: usize,
    retracted_misses: usize,
    newer_error: Option<Failure>,
    damaged: Vec<(String, &'a str)>,
    /// Unreadable files that were retracted, each with the reason.
    set_aside: Vec<(String, &'a str)>,
    story: Story,
    /// The record that speaks for the default seed.
    run: Option<Run<'a>>,
    /// For a page with no run to show them in.
    checks: Vec<(Option<&'a str>, &'a str, String)>,
    devices: Vec<Device<'a>>,
    variants: Vec<Variant<'a>>,
    ladder: Option<Ladder>,
    history: History<'a>,
    commands: Vec<(&'static str, String)>,
    sources: Sources,
}

/// The seeds of the base variant on one device.
#[derive(Serialize)]
struct Device<'a> {
    seeds: Seeds,
    /// For the chance that a new seed is met, in per cent.
    interval: [String; 2],
    /// The seeds that are current and not met.
    misses: Vec<(String, Status)>,
    plots: Vec<SeedPlot<'a>>,
}

#[derive(Serialize)]
struct SeedPlot<'a> {
    name: Option<&'a str>,
    figure: Value,
    margin: Margin,
}

#[derive(Serialize)]
struct Variant<'a> {
    name: &'a str,
    params: String,
    seeds: Seeds,
    median: Option<String>,
}

#[derive(Serialize)]
struct Ladder {
    /// For a wide window and for a narrow one.
    figures: Option<[Value; 2]>,
    /// Why there is no figure.
    notes: Vec<String>,
}

impl<'a> Page<'a> {
    /// The page of the proof at `position`, and the source files that it links to.
    pub(super) fn of(
        project: &'a Project,
        order: &[&'a Glance<'a>],
        position: usize,
    ) -> Result<(Self, Vec<File>)> {
        let glance = order[position];
        let Glance { evidence, cell, standing, .. } = glance;
        let proof = evidence.proof;
        let (sources, files) = Sources::of(project, proof, evidence.code.inputs.keys())?;
        let link = |position: usize| order.get(position).map(|other| other.link());
        let builds_on = order
            .iter()
            .position(|other| Some(&other.evidence.proof.id) == proof.builds_on.as_ref());
        let story = project.story(proof)?;
        let history = History::of(evidence);
        let varies = glance.groups.iter().any(|group| !group.is_base() && group.has_run());
        let variants = glance.groups.iter().filter(|group| varies && group.has_run());
        let check = |check: &'a Check| (name_of(check), &*check.measurement, rule(check.bound));
        let damaged = evidence.damaged.iter();
        let damaged = damaged.map(|file| (file_name(&file.path), file.problem.as_str()));
        let page = Self {
            proof: glance.link(),
            family: proof.family.as_deref(),
            previous: position.checked_sub(1).and_then(link),
            next: link(position + 1),
            builds_on: builds_on.and_then(link),
            tags: glance.tags(),
            known_miss: proof.known_miss.as_deref(),
            maturity: glance.maturity(),
            promoted_by: &glance.promoted_by,
            seed: cell.seed.to_string(),
            target: cell.target.to_string(),
            limitation: proof.limitation,
            unstable: standing.unstable,
            overturned: glance.overturned(),
            retracted_misses: glance.retracted_misses(),
            newer_error: standing
                .newer_error
                .and_then(|stored| Failure::of(&evidence.judge(stored))),
            damaged: damaged.collect(),
            set_aside: glance.set_aside().map(|file| (file_name(file.path), file.reason)).collect(),
            story: story
                .map_or_else(Story::default, |text| Story::parse(&text, proof, &project.registry)),
            run: standing.judged.as_ref().map(|judged| Run::of(evidence, judged)),
            checks: proof.checks.iter().map(check).collect(),
            devices: glance
                .base()
                .filter(|group| group.has_run())
                .map(|group| Device::of(group, &proof.checks))
                .collect(),
            variants: variants
                .map(|group| Variant::of(project, group, history.measurement))
                .collect(),
            ladder: Ladder::of(glance, history.measurement),
            history,
            commands: commands(project, glance),
            sources,
        };
        Ok((page, files))
    }
}

fn name_of(check: &Check) -> Option<&str> {
    run::given_name(&check.name, &check.measurement, check.bound)
}

/// What reproduces the page, each with its purpose.
fn commands(project: &Project, glance: &Glance) -> Vec<(&'static str, String)> {
    let (program, id) = (text::program(), &glance.evidence.proof.id);
    let mut commands = vec![("Run it", format!("{program} {}", glance.cell.rerun_arguments()))];
    if let Some(JudgedRecord { stored, .. }) = glance.standing.counted() {
        let path = format!("results/{id}/{}", file_name(&stored.path));
        commands.extend(shlex::try_quote(&path).ok().map(|path| {
            (
                "Repeat the recorded run, and compare it bit for bit",
                format!("{program} replay {path}"),
            )
        }));
    }
    if let Some(group) = glance.own().filter(|own| own.seeds.len() > 1) {
        let sweep = Sweep {
            proofs: vec![id],
            variants: BTreeSet::new(),
            seeds: group.seeds.iter().map(|(seed, _)| *seed).collect(),
            budgets: BTreeSet::new(),
            accelerator: group.target.accelerator,
            backend: Some(&group.target.backend),
            folders: &[],
        };
        commands.push(("Run every seed again", format!("{sweep} --force")));
    }
    if let Some(&matrix) = glance.promoted_by.last() {
        let mut gate = format!("{program} gate {id} --matrix {matrix}");
        let (named, target) = (&project.registry.matrices[matrix], &glance.cell.target);
        if named.accelerators.is_empty() {
            gate += &format!(" --accelerator {}", target.accelerator);
            if named.backends.is_empty() && target.backend != COMMAND_BACKEND {
                gate += &format!(" --backend {}", target.backend);
            }
        }
        commands.push(("Check the stored evidence, without training", gate));
    }
    commands
}

impl<'a> Device<'a> {
    fn of(group: &Group, checks: &'a [Check]) -> Self {
        let plot = |check: &'a Check| {
            let samples = group.samples(&check.measurement);
            let title = format!("{} {}", check.measurement, rule(check.bound));
            Some(SeedPlot {
                name: name_of(check),
                margin: Margin::of(&Spread::of(check, &samples)?),
                figure: Value::from_safe_string(plot::seeds::svg(&title, check.bound, &samples)),
            })
        };
        let statuses =
            group.seeds.iter().map(|(seed, standing)| (seed.to_string(), Status::of(standing)));
        Self {
            seeds: group.count(),
            interval: exact_interval(group.tally.met, group.current())
                .map(|end| format!("{:.0}", 100.0 * end)),
            misses: statuses
                .filter(|(_, status)| matches!(status, Status::NotMet | Status::Error))
                .collect(),
            plots: checks.iter().filter_map(plot).collect(),
        }
    }
}

impl<'a> Variant<'a> {
    fn of(project: &Project, group: &Group<'a>, measurement: &str) -> Self {
        Self {
            name: group.variant,
            params: super::comparison::params(project, group.variant),
            seeds: group.count(),
            median: group.median(measurement).map(number),
        }
    }
}

impl Ladder {
    /// That of the site's device, or else of another, which the figure names.
    fn of(glance: &Glance, measurement: &str) -> Option<Self> {
        let anywhere = Choice { measurement: Some(measurement.to_owned()), ..Choice::default() };
        let here = Choice {
            accelerator: Some(glance.cell.target.accelerator),
            backend: Some(glance.cell.target.backend.clone()),
            ..anywhere.clone()
        };
        let choice =
            [here, anywhere].into_iter().find(|choice| ladder::exists(glance.evidence, choice))?;
        Some(match ladder::cliff(glance.evidence, &choice) {
            Ok(cliff) => Self {
                figures: Some(
                    [WIDE, NARROW]
                        .map(|width| Value::from_safe_string(plot::cliff::svg(&cliff, width))),
                ),
                notes: Vec::new(),
            },
            Err(error) => Self {
                figures: None,
                notes: format!("{error:#}").lines().map(str::to_owned).collect(),
            },
        })
    }
}
