//! A curve with its cutoffs applied: what `cliff` prints, draws and serialises.

use serde::Serialize;

use super::stats::cliff::{self, Crossing, Curve, FirstPass, Flags, Resolution, Rung};
use crate::project::cell::Target;
use crate::project::number::Seed;
use crate::project::registry::{Bound, rule};
use crate::project::text::{count, label, rounded};

pub(crate) const ASSUMPTION: &str =
    "The task, the scoring rule and the environment are the same at every scale.";
pub(crate) const CAVEAT: &str =
    "This describes measurements. It identifies no mechanism and is no test for emergence.";

#[derive(Debug, Serialize)]
pub(crate) struct Cliff {
    /// The file's name, or the proof's ID.
    pub subject: String,
    provenance: &'static str,
    pub scale: String,
    pub measurement: String,
    #[serde(flatten)]
    pub curve: Curve,
    /// False if every score is 0 or 1.
    pub continuous: bool,
    pub slopes: Vec<f64>,
    pub max_raw_slope: f64,
    /// The first of `cutoffs`, so that a single one needs no list.
    #[serde(flatten)]
    first: Applied,
    pub cutoffs: Vec<Applied>,
    pub first_pass_by_cutoff: Vec<FirstPass>,
    pub whole_answer: Option<WholeAnswer>,
    #[serde(flatten)]
    origin: Origin,
    assumption: &'static str,
    caveat: &'static str,
}

/// What one cutoff makes of the curve.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Applied {
    #[serde(rename = "bound")]
    pub cutoff: Bound,
    /// `None` for a band.
    threshold: Option<f64>,
    #[serde(flatten)]
    pub flags: Flags,
    #[serde(flatten)]
    pub seeds: Option<AcrossSeeds>,
    /// For a continuous column of examples: at each scale, the share of them that pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_passing: Option<Vec<f64>>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct AcrossSeeds {
    pub seeds_passing: Vec<usize>,
    pub crossings: Vec<Crossing>,
    /// That of the least certain crossing, if there is any.
    resolution: Option<Resolution>,
}

#[derive(Debug, Serialize)]
pub(crate) struct WholeAnswer {
    pub length: u32,
    pub rates: Vec<f64>,
}

impl Cliff {
    /// There must be a cutoff. With seeds, the curve is that of their means.
    pub(super) fn new(subject: String, curve: Curve, cutoffs: &[Bound], origin: Origin) -> Self {
        let apply = |&cutoff| Applied::new(&curve, cutoff, origin.rungs());
        let cutoffs: Vec<Applied> = cutoffs.iter().map(apply).collect();
        Self {
            subject,
            provenance: match origin {
                Origin::Recorded(_) => "recorded by the runner",
                Origin::Supplied(_) => "supplied and unverified",
            },
            scale: "scale".into(),
            measurement: "score".into(),
            continuous: !curve.is_binary(),
            slopes: curve.slopes(),
            max_raw_slope: curve.max_slope(),
            first: cutoffs[0].clone(),
            first_pass_by_cutoff: curve.first_passes(cutoffs[0].cutoff),
            cutoffs,
            curve,
            whole_answer: None,
            origin,
            assumption: ASSUMPTION,
            caveat: CAVEAT,
        }
    }

    /// Adds for each cutoff the share of examples that pass it, at each scale.
    pub(super) fn set_shares(&mut self, shares: Vec<Vec<f64>>) {
        for (applied, shares) in self.cutoffs.iter_mut().zip(shares) {
            applied.share_passing = Some(shares);
        }
        self.first = self.cutoffs[0].clone();
    }

    /// Empty without seeds.
    pub(crate) fn rungs(&self) -> &[Rung] {
        self.origin.rungs()
    }

    pub(crate) fn has_seeds(&self) -> bool {
        !self.rungs().is_empty()
    }

    pub(crate) fn title(&self) -> String {
        let Self { subject, measurement, scale, .. } = self;
        match self.first.share_passing {
            Some(_) => format!(
                "{subject}: mean {measurement} by {scale}, and the share of examples that pass"
            ),
            None => format!("{subject}: {measurement} by {scale}, and its pass flag"),
        }
    }

    /// Where the numbers come from, in a sentence.
    pub(crate) fn provenance_note(&self) -> String {
        let detail = match &self.origin {
            Origin::Recorded(Ladder { target, code, environment, .. }) => format!(
                ", on {target}, with one code ({code:.8}) and one environment ({environment:.8})"
            ),
            Origin::Supplied(Supplied { skipped_rows: 0, .. }) => String::new(),
            Origin::Supplied(Supplied { skipped_rows, .. }) => {
                format!("; {} skipped (no value)", count(*skipped_rows, "row"))
            }
        };
        format!("Provenance: {}{detail}.", self.provenance)
    }

    /// What was left out, and why.
    pub(crate) fn warnings(&self) -> &[String] {
        match &self.origin {
            Origin::Recorded(Ladder { warnings, .. })
            | Origin::Supplied(Supplied { warnings, .. }) => warnings,
        }
    }

    /// Every score, seed and cutoff, which an axis has to cover.
    pub(crate) fn plotted_values(&self) -> impl Iterator<Item = f64> {
        let seeds = self.rungs().iter().flat_map(|rung| &rung.scores);
        let whole = self.whole_answer.iter().flat_map(|whole| &whole.rates);
        let edges = self.cutoffs.iter().flat_map(|applied| applied.cutoff.thresholds());
        self.curve.scores().iter().chain(seeds).chain(whole).copied().chain(edges)
    }

    pub(crate) fn scale_caption(&self, is_log: bool) -> String {
        format!("{}{}", self.scale, if is_log { " (log axis)" } else { "" })
    }

    pub(crate) fn score_caption(&self) -> String {
        match (self.continuous, self.has_seeds()) {
            (false, _) => format!("{}: only 0 or 1, so there is no curve", self.measurement),
            (true, false) => format!("raw {}", self.measurement),
            (true, true) => format!("raw {}: mean and range over seeds", self.measurement),
        }
    }

    pub(crate) fn flag_caption(&self, applied: &Applied) -> String {
        let mean = if self.has_seeds() { "mean " } else { "" };
        format!("flag: {mean}{} {}", self.measurement, rule(applied.cutoff))
    }

    pub(crate) fn share_caption(&self, applied: &Applied) -> String {
        format!("share of examples with {} {}", self.measurement, rule(applied.cutoff))
    }

    /// The largest step in the share of examples that pass, beside what the mean does there.
    pub(crate) fn share_summary(&self, applied: &Applied) -> Option<String> {
        let shares = applied.share_passing.as_ref()?;
        let step = |at: &usize| (shares[*at] - shares[*at - 1]).abs();
        let at = (1..shares.len()).rev().max_by(|a, b| step(a).total_cmp(&step(b)))?;
        let caption = self.share_caption(applied);
        if step(&at) == 0.0 {
            return Some(format!("The {caption} is {} at every scale.", rounded(shares[0], 3)));
        }
        let span = |values: &[f64]| {
            format!("{} to {}", rounded(values[at - 1], 3), rounded(values[at], 3))
        };
        let [from, to] = [at - 1, at].map(|at| label(self.curve.scales()[at]));
        Some(format!(
            "The {caption} moves most from {} {from} to {to}: from {}, while the mean goes from {}.",
            self.scale,
            span(shares),
            span(self.curve.scores())
        ))
    }

    /// Where the flag changes, and with seeds how sure that is.
    pub(crate) fn crossing_summary(&self, applied: &Applied) -> String {
        const SPELLED_OUT: usize = 3;
        let Flags { crossing_count, first_pass, .. } = applied.flags;
        let first = first_pass.map(|scale| format!("{} {}", self.scale, label(scale)));
        let overall = match (crossing_count, first) {
            (_, None) => "never passes".into(),
            (0, Some(_)) => "passes at every scale".into(),
            (1, Some(first)) => format!("changes once, and first passes at {first}"),
            (count, Some(first)) => {
                format!("changes {count} times, and first passes at {first}")
            }
        };
        let crossings = applied.seeds.iter().flat_map(|seeds| &seeds.crossings).take(SPELLED_OUT);
        [format!("The flag for {} {overall}.", rule(applied.cutoff))]
            .into_iter()
            .chain(crossings.map(describe))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

fn describe(crossing: &Crossing) -> String {
    let [from, to] = crossing.between.map(label);
    let finding = match (crossing.resolution, crossing.settled_between) {
        (Resolution::Resolved, _) => "is resolved: it stands clear of the spread over seeds".into(),
        (Resolution::TooFewSeeds, _) => "rests on a single seed, so its noise is unknown".into(),
        (Resolution::WithinSeedNoise, [Some(low), Some(high)]) => {
            format!(
                "is within seed noise: the seeds only place it between {} and {}",
                label(low),
                label(high)
            )
        }
        (Resolution::WithinSeedNoise, _) => "is within seed noise".into(),
    };
    format!("The crossing from {from} to {to} {finding}.")
}

impl Applied {
    fn new(curve: &Curve, cutoff: Bound, rungs: &[Rung]) -> Self {
        let seeds = (!rungs.is_empty()).then(|| {
            let crossings = cliff::crossings(rungs, cutoff);
            AcrossSeeds {
                seeds_passing: rungs.iter().map(|rung| rung.passing(cutoff)).collect(),
                resolution: crossings.iter().map(|crossing| crossing.resolution).max(),
                crossings,
            }
        });
        let threshold = <[f64; 1]>::try_from(cutoff.thresholds()).ok().map(|[only]| only);
        Self { cutoff, threshold, flags: curve.flags_for(cutoff), seeds, share_passing: None }
    }
}

/// Where the numbers come from.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Origin {
    Recorded(Ladder),
    Supplied(Supplied),
}

impl Origin {
    fn rungs(&self) -> &[Rung] {
        match self {
            Self::Recorded(Ladder { rungs, .. }) | Self::Supplied(Supplied { rungs, .. }) => rungs,
        }
    }
}

/// What a file adds to a curve.
#[derive(Debug, Default, Serialize)]
pub(super) struct Supplied {
    /// The rows that had no value.
    pub skipped_rows: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rungs: Vec<Rung>,
    /// For each rung, the seed of each of its scores.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub seeds: Vec<Vec<SeedName>>,
    pub warnings: Vec<String>,
}

/// A file may tell its replicates apart by any name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub(super) enum SeedName {
    Number(Seed),
    Text(String),
}

impl SeedName {
    pub(super) fn new(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Text(text.into()), |seed| Self::Number(Seed(seed)))
    }
}

/// What records add to a curve.
#[derive(Debug, Serialize)]
pub(crate) struct Ladder {
    pub proof: String,
    pub rungs: Vec<Rung>,
    /// For each rung, the seed of each of its scores.
    pub seeds: Vec<Vec<Seed>>,
    #[serde(flatten)]
    pub target: Target,
    pub code: String,
    pub environment: String,
    /// What was left out, and why.
    pub warnings: Vec<String>,
}
