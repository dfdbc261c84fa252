//! The page of one proof.

use anyhow::Result;
use minijinja::Value;
use serde::Serialize;

use super::commands::{Commands, Location};
use super::examples::Examples;
use super::folder::File;
use super::grid::GridTable;
use super::history::History;
use super::incidents::Incidents;
use super::misses::{Broken, Miss};
use super::parts::{self, Link, Margin, Matrix, Seed, Seeds, Status};
use super::run::Run;
use super::slices::Slices;
use super::source::Sources;
use super::story::Story;
use super::trend::Trend;
use super::{Site, file_name};
use crate::analysis::cliff::Cliff;
use crate::analysis::ladder::{self, Choice};
use crate::analysis::spread::{Spread, exact_interval};
use crate::evidence::{CellStatus, GroupStatus, ProofStanding, ProofStatus};
use crate::present::findings::{self, Finding};
use crate::present::plot;
use crate::present::plot::cliff::WIDE;
use crate::present::plot::svg::NARROW;
use crate::project::cell::{Cell, Target};
use crate::project::registry::Check;
use crate::project::text::{label, number};
use crate::record::project::Project;
use crate::record::{Outcome, Record};

#[derive(Serialize)]
pub(super) struct Page<'a> {
    proof: Link<'a>,
    family: Option<&'a str>,
    previous: Option<Link<'a>>,
    next: Option<Link<'a>>,
    builds_on: Option<Link<'a>>,
    tags: Vec<&'static str>,
    known_miss: Option<&'a str>,
    findings: Vec<Finding>,
    misses: Vec<Miss<'a>>,
    /// It is met, with something that a reader should know.
    qualified: bool,
    broken_by: Vec<&'a str>,
    never_broken: bool,
    maturity: Option<&'static str>,
    promoted_by: Vec<&'a str>,
    matrices: Vec<Matrix<'a>>,
    /// The standing on each device, which together make that of the proof.
    standings: Vec<(String, Status)>,
    /// The seed whose run is shown, and the device of that run.
    seed: String,
    seed_target: String,
    target: String,
    limitation: bool,
    unstable: bool,
    overturned: usize,
    retracted_misses: usize,
    retracted_survivals: usize,
    incidents: Incidents<'a>,
    damaged: Vec<(String, &'a str)>,
    /// Unreadable files that were retracted, each with the reason.
    set_aside: Vec<(String, &'a str)>,
    story: Story,
    /// The record that speaks for [`Self::seed`].
    run: Option<Run<'a>>,
    /// For a page with no run to show them in, and for those on a mean, which no run shows.
    checks: Vec<Rule<'a>>,
    /// What has been seen to break each of `checks`, in words.
    sensitivities: Vec<String>,
    slices: Vec<Slices<'a>>,
    /// How many seeds the slices are drawn from.
    slice_runs: usize,
    examples: Option<Examples>,
    trend: Option<Trend>,
    devices: Vec<Device<'a>>,
    grids: Vec<GridTable<'a>>,
    variants: Vec<Variant<'a>>,
    ladder: Option<Ladder>,
    history: History<'a>,
    commands: Commands,
    sources: Sources,
}

#[derive(Serialize)]
struct Rule<'a> {
    name: Option<&'a str>,
    measurement: String,
    bound: String,
    on_mean: bool,
    known_miss: Option<&'a str>,
}

/// The seeds of the base variant on one device.
#[derive(Serialize)]
struct Device<'a> {
    seeds: Seeds,
    /// For the chance that a new seed is met, in per cent.
    /// `None` where every seed gave the same values.
    interval: Option<[String; 2]>,
    /// Every seed, however many there are.
    states: Vec<Seed>,
    plots: Vec<SeedPlot<'a>>,
}

#[derive(Serialize)]
struct SeedPlot<'a> {
    name: Option<&'a str>,
    figure: Value,
    /// `None` for a check on a mean.
    margin: Option<Margin>,
    /// Each seed, its value, and whether that misses the check.
    values: Vec<(String, String, bool)>,
}

#[derive(Serialize)]
struct Variant<'a> {
    name: &'a str,
    params: String,
    seeds: Seeds,
    states: Vec<Seed>,
    median: Option<String>,
    broken: Vec<Broken>,
}

#[derive(Serialize)]
struct Ladder {
    /// For a wide window and for a narrow one.
    figures: Option<[Value; 2]>,
    /// What the figure draws, as text.
    rungs: Vec<Rung>,
    /// Why there is no figure.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Rung {
    steps: String,
    mean: String,
    scores: Vec<String>,
}

impl<'a> Page<'a> {
    /// The page of the proof at `position`, and the files that it links to.
    pub(super) fn of(site: &'a Site<'a>, position: usize) -> Result<(Self, Vec<File>)> {
        let Site { project, location, order, .. } = site;
        let judged = order[position];
        let (evidence, proof) = (judged.evidence, judged.evidence.proof);
        let (cell, status) = telling_seed(judged);
        let (sources, mut files) = Sources::of(project, proof, &site.publishable)?;
        let runs = runs_by_interest(judged, cell);
        let (examples, tables) =
            Examples::of(proof, if site.options.examples { &runs } else { &[] })?;
        files.extend(tables);
        let is_beside =
            |run: &&Record| run.variant == cell.variant && run.environment.target() == cell.target;
        let beside = Vec::from_iter(runs.into_iter().filter(is_beside));
        let link = |position: usize| order.get(position).map(|other| Link::of(other));
        let builds_on = order
            .iter()
            .position(|other| Some(&other.evidence.proof.id) == proof.builds_on.as_ref());
        let story = site.story(proof);
        let history = History::of(&project.results, evidence);
        let varies = judged.groups.iter().any(|group| !group.is_base() && group.has_run());
        let variants = parts::groups(judged).filter(|_| varies);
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
            findings: findings::of(judged),
            misses: Miss::all(&project.results, judged),
            qualified: judged.is_qualified(),
            broken_by: judged.broken_by().into_iter().collect(),
            never_broken: judged.is_never_broken(),
            maturity: parts::maturity(judged),
            promoted_by: judged.promoted_by(),
            matrices: Matrix::all(judged),
            standings: judged
                .devices
                .iter()
                .map(|(target, standing)| (target.to_string(), Status::from(*standing)))
                .collect(),
            seed: cell.seed.to_string(),
            seed_target: cell.target.to_string(),
            target: judged.target().to_string(),
            limitation: proof.limitation,
            unstable: status.unstable,
            overturned: judged.overturned(),
            retracted_misses: judged.retracted_misses(),
            retracted_survivals: judged.retracted_survivals(),
            incidents: Incidents::of(judged),
            damaged: damaged.collect(),
            set_aside: parts::set_aside(judged)
                .map(|file| (file_name(file.path), file.reason))
                .collect(),
            story: story
                .map_or_else(Story::default, |text| Story::parse(&text, proof, &project.registry)),
            run: status.judged.as_ref().map(|judged| Run::of(&project.results, evidence, judged)),
            checks: proof.checks.iter().map(Rule::of).collect(),
            sensitivities: evidence.sensitivities().iter().map(findings::sensitivity).collect(),
            slices: Slices::all(&proof.checks, &beside),
            slice_runs: beside.len(),
            examples,
            trend: Trend::of(judged, &site.repository),
            devices: parts::groups(judged)
                .filter(|group| group.is_base())
                .filter(|group| group.has_run())
                .map(|group| Device::of(group, judged.target(), &proof.checks))
                .collect(),
            grids: GridTable::all(&project.registry, judged, history.measurement),
            variants: variants
                .map(|group| Variant::of(project, group, judged.target(), history.measurement))
                .collect(),
            ladder: Ladder::of(judged, project, location, history.measurement),
            history,
            commands: Commands::of(project, location, judged, status),
            sources,
        };
        Ok((page, files))
    }
}

/// The default seed, unless its run would look better than the proof's standing.
fn telling_seed<'s>(judged: &'s ProofStatus) -> (&'s Cell, &'s CellStatus<'s>) {
    let default = (&judged.default_cell, &judged.default_seed);
    let groups = parts::groups(judged).filter(|group| group.is_base());
    let others = groups.flat_map(|group| &group.cells).map(|(cell, status)| (*cell, status));
    let wrong = |(_, status): &(_, &CellStatus)| {
        judged.standing != ProofStanding::Met && status.outcome.is_some_and(|it| it != Outcome::Met)
    };
    let seeds = [default].into_iter().chain(others).filter(wrong);
    seeds.min_by_key(|(_, status)| status.is_excused()).unwrap_or(default)
}

/// The runs that count: that of the `shown` cell, the other misses of the base variant, and the rest.
fn runs_by_interest<'s>(judged: &'s ProofStatus, shown: &Cell) -> Vec<&'s Record> {
    let cells = parts::groups(judged).flat_map(|group| &group.cells);
    let mut runs = Vec::from_iter(cells.filter_map(|(cell, it)| Some((*cell, it.counted()?))));
    runs.sort_by_key(|(cell, run)| {
        (*cell != shown, cell.variant != shown.variant, run.counts_as() == Outcome::Met)
    });
    runs.into_iter().map(|(_, run)| &run.stored.record).collect()
}

impl<'a> Rule<'a> {
    fn of(check: &'a Check) -> Self {
        Self {
            name: parts::given_name(check),
            measurement: check.subject(),
            bound: plot::seeds::demand(check.bound, check.confidence),
            on_mean: !check.over.is_seed(),
            known_miss: check.known_miss.as_deref(),
        }
    }
}

impl<'a> Device<'a> {
    fn of(group: &GroupStatus, device: &Target, checks: &'a [Check]) -> Self {
        let plot = |check: &'a Check| {
            let samples = group.values(check);
            let spread = Spread::of(check, &samples)?;
            let value = |&(seed, value): &(u64, f64)| {
                (seed.to_string(), number(value), parts::misses(check, value))
            };
            Some(SeedPlot {
                values: samples.iter().map(value).collect(),
                name: parts::given_name(check),
                margin: check.over.is_seed().then(|| Margin::of(&spread)),
                figure: Value::from_safe_string(plot::seeds::svg(check, &samples)),
            })
        };
        Self {
            seeds: Seeds::of(group, device),
            interval: (!group.seeds_repeat()).then(|| {
                exact_interval(group.tally.met, group.tally.current())
                    .map(|end| format!("{:.0}", 100.0 * end))
            }),
            states: Seed::all(group),
            plots: checks.iter().filter_map(plot).collect(),
        }
    }
}

impl<'a> Variant<'a> {
    fn of(project: &Project, group: &GroupStatus<'a>, device: &Target, measurement: &str) -> Self {
        Self {
            name: group.variant,
            params: super::comparison::params(project, group.variant),
            seeds: Seeds::of(group, device),
            states: Seed::all(group),
            median: parts::median(group, measurement).map(number),
            broken: Broken::all(group),
        }
    }
}

impl Rung {
    fn all(cliff: &Cliff) -> Vec<Self> {
        let rungs = cliff.rungs().iter().map(|rung| Self {
            steps: label(rung.scale),
            mean: label(rung.mean),
            scores: rung.scores.iter().copied().map(label).collect(),
        });
        rungs.collect()
    }
}

impl Ladder {
    /// That of the site's device, or else of another, which the figure names.
    fn of(
        judged: &ProofStatus,
        project: &Project,
        location: &Location,
        measurement: &str,
    ) -> Option<Self> {
        let anywhere = Choice {
            measurement: Some(measurement.to_owned()),
            folders: location.flags.clone(),
            ..Choice::default()
        };
        let here = Choice {
            accelerator: Some(judged.target().accelerator),
            backend: Some(judged.target().backend.clone()),
            ..anywhere.clone()
        };
        let choice =
            [here, anywhere].into_iter().find(|choice| ladder::exists(judged.evidence, choice))?;
        Some(match ladder::cliff(judged.evidence, &choice, project.suite) {
            Ok(cliff) => Self {
                figures: Some(
                    [WIDE, NARROW]
                        .map(|width| Value::from_safe_string(plot::cliff::svg(&cliff, width))),
                ),
                rungs: Rung::all(&cliff),
                notes: Vec::new(),
            },
            Err(error) => Self {
                figures: None,
                rungs: Vec::new(),
                notes: format!("{error:#}").lines().map(str::to_owned).collect(),
            },
        })
    }
}
