//! How one measurement differs between two sets of runs of the same seeds: the rows of `regress`,
//! and the effects in `compare`.

use std::fmt;

use serde::Serialize;

use super::scope::Subject;
use super::stats::paired::{self, Paired, Question};
pub(crate) use super::stats::paired::{Doubt, Verdict};
use super::stats::sample;
use crate::project::examples::Slice;
use crate::project::number::{Number, Seed};
use crate::project::registry::{Better, Bound};
use crate::record::Record;

/// The runs of one seed on each side.
#[derive(Clone)]
pub(crate) struct Pair<'a> {
    pub seed: u64,
    pub before: Vec<&'a Record>,
    pub after: Vec<&'a Record>,
}

/// One seed's figure on each side that has it.
pub(super) struct SeedValues {
    pub seed: u64,
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// Whether any of today's runs came to its end.
    pub finished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PairedBy {
    Seed,
    Example,
}

/// What is compared.
pub(super) enum Scale {
    Value(Better),
    /// A measurement with the bounds of all its checks. If it can be too low and too high, its least
    /// margin by them is compared.
    Checked(Vec<Bound>),
}

#[derive(Debug, Serialize)]
pub(crate) struct Change {
    #[serde(flatten)]
    pub subject: Subject,
    pub measurement: String,
    /// `None` for a single measurement, and for all the examples.
    pub slice: Option<Slice>,
    pub paired_by: PairedBy,
    /// How many examples are paired, at any seed.
    pub examples: Option<usize>,
    /// The figures are of the margin, and not of the value.
    pub of_margin: bool,
    pub better: Better,
    /// How many seeds are paired.
    pub pairs: usize,
    /// Means over the pairs that are finite on both sides, if there are any.
    pub before: Option<Number>,
    pub after: Option<Number>,
    pub change: Option<Number>,
    /// `None` if it moved and there are not two finite pairs.
    pub interval: Option<[Number; 2]>,
    /// The smallest change that would have been called better or worse.
    pub detectable: Option<Number>,
    pub verdict: Verdict,
    /// Why a fall that is inconclusive cannot pass.
    pub unresolved: Option<Doubt>,
    /// The seeds that fell far outside the baseline's spread.
    pub collapsed: Vec<Seed>,
    pub became_non_finite: Vec<Seed>,
    pub became_finite: Vec<Seed>,
    #[serde(skip)]
    pub paired: Paired,
    /// Those that are finite on both sides.
    #[serde(skip)]
    pub seeds: Vec<u64>,
    /// The baseline's margin, if there is a bound.
    #[serde(skip)]
    room: Option<f64>,
    /// It is only one of the slices that a `by` makes.
    #[serde(skip)]
    pub(super) is_one_of_many: bool,
}

impl<'a> Pair<'a> {
    /// Today's runs of a seed beside a baseline's. A run that both hold would blur their difference,
    /// so it counts only for a side that has no other.
    pub(crate) fn between(seed: u64, baseline: &'a [Record], today: &[&'a Record]) -> Self {
        let baseline = Vec::from_iter(baseline);
        let apart = |own: &[&'a Record], other: &[&Record]| {
            let only = Vec::from_iter(own.iter().copied().filter(|run| !other.contains(run)));
            if only.is_empty() { own.to_vec() } else { only }
        };
        Self { seed, before: apart(&baseline, today), after: apart(today, &baseline) }
    }
}

impl Scale {
    /// `None` if the margin is compared.
    fn better(&self) -> Option<Better> {
        match self {
            Self::Value(better) => Some(*better),
            Self::Checked(bounds) => {
                let better = bounds.first()?.better();
                better.filter(|_| bounds.iter().all(|bound| bound.better() == better))
            }
        }
    }

    /// How far a figure on this scale is from the nearest bound.
    fn room(&self, figure: f64) -> Option<f64> {
        let Self::Checked(bounds) = self else { return None };
        Some(if self.better().is_some() { least_margin(bounds, figure) } else { figure })
    }

    /// A value, or its margin.
    pub(super) fn figure(&self, value: f64) -> f64 {
        match self {
            Self::Checked(bounds) if self.better().is_none() && value.is_finite() => {
                least_margin(bounds, value)
            }
            _ => value,
        }
    }

    /// The mean over a cell's runs. Their worst would count against the side that has been run more often.
    fn read(&self, runs: &[&Record], measurement: &str) -> Option<f64> {
        let of_run = |run: &&Record| {
            let value = run.value(measurement).or(run.diverged().then_some(f64::NAN))?;
            Some(self.figure(value))
        };
        let values = Vec::from_iter(runs.iter().filter_map(of_run));
        (!values.is_empty()).then(|| sample::mean(&values))
    }
}

impl Change {
    /// `None` if no seed has the measurement on both sides. Finish it with [`Self::judge`].
    pub(super) fn of(
        subject: Subject,
        measurement: &str,
        scale: &Scale,
        pairs: &[Pair],
    ) -> Option<Self> {
        let values = pairs.iter().map(|Pair { seed, before, after }| SeedValues {
            seed: *seed,
            before: scale.read(before, measurement),
            after: scale.read(after, measurement),
            finished: after.iter().any(|run| run.finished()),
        });
        Self::of_values(subject, measurement, scale, values, Paired::of)
    }

    /// `paired` is given the figures of the seeds that are finite on both sides.
    pub(super) fn of_values(
        subject: Subject,
        measurement: &str,
        scale: &Scale,
        values: impl Iterator<Item = SeedValues>,
        paired: impl FnOnce(&[(f64, f64)]) -> Paired,
    ) -> Option<Self> {
        let (mut count, mut finite, mut seeds) = (0, Vec::new(), Vec::new());
        let (mut became_non_finite, mut became_finite) = (Vec::new(), Vec::new());
        for SeedValues { seed, before, after, finished } in values {
            match (before, after) {
                (Some(before), Some(after)) if before.is_finite() && after.is_finite() => {
                    finite.push((before, after));
                    seeds.push(seed);
                }
                (Some(before), Some(_)) if before.is_finite() => became_non_finite.push(Seed(seed)),
                (Some(_), Some(after)) if after.is_finite() => became_finite.push(Seed(seed)),
                (Some(_), Some(_)) => {}
                // It missed another check and crashed. To drop the pair would keep only the survivors.
                (Some(before), None) if before.is_finite() && !finished => {
                    became_non_finite.push(Seed(seed))
                }
                // Such as the loss that the runner adds when it diverges.
                (None, Some(after)) if !after.is_finite() => became_non_finite.push(Seed(seed)),
                _ => continue,
            }
            count += 1;
        }
        let (before, after): (Vec<f64>, Vec<f64>) = finite.iter().copied().unzip();
        let figure = |value| (!finite.is_empty()).then_some(Number(value));
        let paired = paired(&finite);
        (count > 0).then(|| Self {
            subject,
            measurement: measurement.to_owned(),
            slice: None,
            paired_by: PairedBy::Seed,
            examples: None,
            is_one_of_many: false,
            of_margin: scale.better().is_none(),
            better: scale.better().unwrap_or(Better::Higher),
            pairs: count,
            before: figure(sample::mean(&before)),
            after: figure(sample::mean(&after)),
            change: figure(paired.mean),
            interval: figure(0.0).filter(|_| !paired.moved).map(|zero| [zero; 2]),
            detectable: None,
            verdict: Verdict::Inconclusive,
            unresolved: None,
            collapsed: Vec::new(),
            became_non_finite,
            became_finite,
            paired,
            seeds,
            room: scale.room(sample::mean(&before)),
        })
    }

    /// Gives each its interval and verdict, allowing for how many there are.
    pub(super) fn judge(changes: &mut [Self]) {
        let questions = Vec::from_iter(changes.iter().map(Self::question));
        let answers = paired::judge(&questions);
        for (change, answer) in changes.iter_mut().zip(answers) {
            let mean = change.paired.mean;
            if let Some(reach) = answer.reach {
                change.interval = Some([mean - reach, mean + reach].map(Number));
                change.detectable = Some(Number(reach));
            }
            change.verdict = match answer.verdict {
                _ if !change.became_non_finite.is_empty() => Verdict::Worse,
                Verdict::Identical if !change.became_finite.is_empty() => Verdict::Better,
                verdict => verdict,
            };
            change.unresolved = answer.doubt.filter(|_| change.verdict == Verdict::Inconclusive);
            change.collapsed = answer.collapsed.iter().map(|&at| Seed(change.seeds[at])).collect();
        }
    }

    fn question(&self) -> Question<'_> {
        let Self { paired, better, room, is_one_of_many, .. } = self;
        Question { paired, better: *better, room: *room, is_one_of_many: *is_one_of_many }
    }

    /// The measurement with its slice, such as `correct [template=negation]`.
    pub(crate) fn name(&self) -> String {
        self.slice.as_ref().map_or(self.measurement.clone(), |it| it.qualify(&self.measurement))
    }
}

fn least_margin(bounds: &[Bound], value: f64) -> f64 {
    bounds.iter().map(|bound| bound.margin(value)).fold(f64::INFINITY, f64::min)
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Worse => "worse",
            Self::Better => "better",
            Self::Inconclusive => "inconclusive",
            Self::Identical => "identical",
        })
    }
}
