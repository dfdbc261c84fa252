//! The page of one proof.

use std::collections::BTreeSet;

use anyhow::Result;
use minijinja::Value;
use serde::Serialize;

use super::file_name;
use super::folder::File;
use super::history::History;
use super::parts::{self, Link, Margin, Matrix, Seed, Seeds, Status};
use super::run::{self, Failure, Run};
use super::source::Sources;
use super::story::Story;
use crate::analysis::ladder::{self, Choice};
use crate::analysis::remedy::Sweep;
use crate::analysis::spread::{Spread, exact_interval};
use crate::evidence::{GroupStanding, JudgedRecord, ProofStanding};
use crate::present::plot;
use crate::present::plot::cliff::{NARROW, WIDE};
use crate::project::cell::{COMMAND_BACKEND, Target};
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
    promoted_by: Vec<&'a str>,
    matrices: Vec<Matrix<'a>>,
    /// The standing on each device, which together make that of the proof.
    standings: Vec<(String, Status)>,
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
    /// Every seed, however many there are.
    states: Vec<Seed>,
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
        order: &[&'a ProofStanding<'a>],
        position: usize,
    ) -> Result<(Self, Vec<File>)> {
        let judged = order[position];
        let ProofStanding { evidence, default_cell: cell, default_seed: standing, .. } = judged;
        let proof = evidence.proof;
        let (sources, files) = Sources::of(project, proof, evidence.code.inputs.keys())?;
        let link = |position: usize| order.get(position).map(|other| Link::of(other));
        let builds_on = order
            .iter()
            .position(|other| Some(&other.evidence.proof.id) == proof.builds_on.as_ref());
        let story = project.story(proof)?;
        let history = History::of(evidence);
        let varies = judged.groups.iter().any(|group| !group.is_base() && group.has_run());
        let variants = parts::groups(judged).filter(|group| varies && group.has_run());
        let check = |check: &'a Check| (name_of(check), &*check.measurement, rule(check.bound));
        let damaged = evidence.damaged.iter();
        let damaged = damaged.map(|file| (file_name(&file.path), file.problem.as_str()));
        let page = Self {
            proof: Link::of(judged),
            family: proof.family.as_deref(),
            previous: position.checked_sub(1).and_then(link),
            next: link(position + 1),
            builds_on: builds_on.and_then(link),
            tags: parts::tags(judged),
            known_miss: proof.known_miss.as_deref(),
            maturity: parts::maturity(judged),
            promoted_by: judged.promoted_by(),
            matrices: Matrix::all(judged),
            standings: judged
                .devices
                .iter()
                .map(|(target, standing)| (target.to_string(), Status::from(*standing)))
                .collect(),
            seed: cell.seed.to_string(),
            target: cell.target.to_string(),
            limitation: proof.limitation,
            unstable: standing.unstable,
            overturned: judged.overturned(),
            retracted_misses: judged.retracted_misses(),
            newer_error: standing
                .newer_error
                .and_then(|stored| Failure::of(&evidence.judge(stored))),
            damaged: damaged.collect(),
            set_aside: parts::set_aside(judged)
                .map(|file| (file_name(file.path), file.reason))
                .collect(),
            story: story
                .map_or_else(Story::default, |text| Story::parse(&text, proof, &project.registry)),
            run: standing.judged.as_ref().map(|judged| Run::of(evidence, judged)),
            checks: proof.checks.iter().map(check).collect(),
            devices: parts::groups(judged)
                .filter(|group| group.is_base())
                .filter(|group| group.has_run())
                .map(|group| Device::of(group, judged.target(), &proof.checks))
                .collect(),
            variants: variants
                .map(|group| Variant::of(project, group, judged.target(), history.measurement))
                .collect(),
            ladder: Ladder::of(judged, history.measurement),
            history,
            commands: commands(project, judged),
            sources,
        };
        Ok((page, files))
    }
}

fn name_of(check: &Check) -> Option<&str> {
    run::given_name(&check.name, &check.measurement, check.bound)
}

/// What reproduces the page, each with its purpose.
fn commands(project: &Project, judged: &ProofStanding) -> Vec<(&'static str, String)> {
    let (program, id) = (text::program(), &judged.evidence.proof.id);
    let mut commands =
        vec![("Run it", format!("{program} {}", judged.default_cell.rerun_arguments()))];
    if let Some(JudgedRecord { stored, .. }) = judged.default_seed.counted() {
        let path = format!("results/{id}/{}", file_name(&stored.path));
        commands.extend(shlex::try_quote(&path).ok().map(|path| {
            (
                "Repeat the recorded run, and compare it bit for bit",
                format!("{program} replay {path}"),
            )
        }));
    }
    if let Some(group) = judged.base().filter(|own| own.cells.len() > 1) {
        let sweep = Sweep {
            proofs: vec![id],
            variants: BTreeSet::new(),
            seeds: group.cells.iter().map(|(cell, _)| cell.seed).collect(),
            budgets: BTreeSet::new(),
            accelerator: group.target.accelerator,
            backend: Some(&group.target.backend),
            folders: &[],
        };
        commands.push(("Run every seed again", format!("{sweep} --force")));
    }
    // A gate that passes would mislead beside one that cannot.
    let lost = judged.matrices.iter().find(|matrix| matrix.is_lost()).map(|matrix| matrix.name);
    if let Some(matrix) = lost.or(judged.promotion()) {
        let mut gate = format!("{program} gate {id} --matrix {matrix}");
        let (named, target) = (&project.registry.matrices[matrix], judged.target());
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
    fn of(group: &GroupStanding, device: &Target, checks: &'a [Check]) -> Self {
        let plot = |check: &'a Check| {
            let samples = group.samples(&check.measurement);
            let title = format!("{} {}", check.measurement, rule(check.bound));
            Some(SeedPlot {
                name: name_of(check),
                margin: Margin::of(&Spread::of(check, &samples)?),
                figure: Value::from_safe_string(plot::seeds::svg(&title, check.bound, &samples)),
            })
        };
        Self {
            seeds: Seeds::of(group, device),
            interval: exact_interval(group.tally.met, group.tally.current())
                .map(|end| format!("{:.0}", 100.0 * end)),
            states: group.cells.iter().map(Seed::of).collect(),
            plots: checks.iter().filter_map(plot).collect(),
        }
    }
}

impl<'a> Variant<'a> {
    fn of(
        project: &Project,
        group: &GroupStanding<'a>,
        device: &Target,
        measurement: &str,
    ) -> Self {
        Self {
            name: group.variant,
            params: super::comparison::params(project, group.variant),
            seeds: Seeds::of(group, device),
            median: parts::median(group, measurement).map(number),
        }
    }
}

impl Ladder {
    /// That of the site's device, or else of another, which the figure names.
    fn of(judged: &ProofStanding, measurement: &str) -> Option<Self> {
        let anywhere = Choice { measurement: Some(measurement.to_owned()), ..Choice::default() };
        let here = Choice {
            accelerator: Some(judged.target().accelerator),
            backend: Some(judged.target().backend.clone()),
            ..anywhere.clone()
        };
        let choice =
            [here, anywhere].into_iter().find(|choice| ladder::exists(judged.evidence, choice))?;
        Some(match ladder::cliff(judged.evidence, &choice) {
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
