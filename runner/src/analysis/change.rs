//! How one measurement differs between two sets of runs of the same seeds: the rows of `regress`,
//! and the effects in `compare`.

use std::fmt;

use serde::Serialize;

use super::scope::Subject;
use super::stats::paired::{self, Paired};
use super::stats::sample;
use crate::project::number::{Number, Seed};
use crate::project::registry::{Better, Bound};
use crate::record::Record;

/// The runs of one seed on each side.
#[derive(Clone)]
pub(super) struct Pair<'a> {
    pub seed: u64,
    pub before: Vec<&'a Record>,
    pub after: Vec<&'a Record>,
}

/// What is compared.
pub(super) enum Scale {
    Value(Better),
    /// The least margin by these bounds, for a measurement that can be too low and too high.
    Margin(Vec<Bound>),
}

#[derive(Debug, Serialize)]
pub(crate) struct Change {
    #[serde(flatten)]
    pub subject: Subject,
    pub measurement: String,
    /// The figures are of the margin, and not of the value.
    pub of_margin: bool,
    pub better: Better,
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
    pub became_non_finite: Vec<Seed>,
    pub became_finite: Vec<Seed>,
    #[serde(skip)]
    paired: Paired,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Worse,
    Better,
    Inconclusive,
    Identical,
}

impl Scale {
    /// For the bounds of all the checks on one measurement.
    pub(super) fn of(bounds: Vec<Bound>) -> Self {
        let agreed = |better: &Better| bounds.iter().all(|bound| bound.better() == Some(*better));
        [Better::Higher, Better::Lower]
            .into_iter()
            .find(agreed)
            .map_or(Self::Margin(bounds), Self::Value)
    }

    /// The mean over a cell's runs. Their worst would count against the side that has been run more often.
    fn read(&self, runs: &[&Record], measurement: &str) -> Option<f64> {
        let of_run = |run: &&Record| {
            let value = run.value(measurement).or(run.diverged().then_some(f64::NAN))?;
            Some(match self {
                Self::Margin(bounds) if value.is_finite() => {
                    bounds.iter().map(|bound| bound.margin(value)).fold(f64::INFINITY, f64::min)
                }
                _ => value,
            })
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
        let (mut count, mut finite) = (0, Vec::new());
        let (mut became_non_finite, mut became_finite) = (Vec::new(), Vec::new());
        for Pair { seed, before, after } in pairs {
            let finished = after.iter().any(|run| run.finished());
            match (scale.read(before, measurement), scale.read(after, measurement)) {
                (Some(before), Some(after)) if before.is_finite() && after.is_finite() => {
                    finite.push((before, after))
                }
                (Some(before), Some(_)) if before.is_finite() => {
                    became_non_finite.push(Seed(*seed))
                }
                (Some(_), Some(after)) if after.is_finite() => became_finite.push(Seed(*seed)),
                (Some(_), Some(_)) => {}
                // It missed another check and crashed. To drop the pair would keep only the survivors.
                (Some(before), None) if before.is_finite() && !finished => {
                    became_non_finite.push(Seed(*seed))
                }
                // Such as the loss that the runner adds when it diverges.
                (None, Some(after)) if !after.is_finite() => became_non_finite.push(Seed(*seed)),
                _ => continue,
            }
            count += 1;
        }
        let (before, after): (Vec<f64>, Vec<f64>) = finite.iter().copied().unzip();
        let figure = |value| (!finite.is_empty()).then_some(Number(value));
        let paired = Paired::of(&finite);
        (count > 0).then(|| Self {
            subject,
            measurement: measurement.to_owned(),
            of_margin: matches!(scale, Scale::Margin(_)),
            better: if let Scale::Value(better) = scale { *better } else { Better::Higher },
            pairs: count,
            before: figure(sample::mean(&before)),
            after: figure(sample::mean(&after)),
            change: figure(paired.mean),
            interval: figure(0.0).filter(|_| !paired.moved).map(|zero| [zero; 2]),
            detectable: None,
            verdict: Verdict::Inconclusive,
            became_non_finite,
            became_finite,
            paired,
        })
    }

    /// Gives each its interval and verdict, allowing for how many there are.
    pub(super) fn judge(changes: &mut [Self]) {
        let results = paired::holm(changes.iter().map(|change| &change.paired));
        for (change, tested) in changes.iter_mut().zip(results) {
            let Paired { mean, moved, .. } = change.paired;
            if let Some(tested) = tested {
                change.interval = Some([mean - tested.reach, mean + tested.reach].map(Number));
                change.detectable = Some(Number(tested.reach));
            }
            let significant = tested.is_some_and(|tested| tested.significant);
            let improves = (mean > 0.0) == (change.better == Better::Higher);
            change.verdict = if !change.became_non_finite.is_empty() || (significant && !improves) {
                Verdict::Worse
            } else if significant || (!moved && !change.became_finite.is_empty()) {
                Verdict::Better
            } else if moved {
                Verdict::Inconclusive
            } else {
                Verdict::Identical
            };
        }
    }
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
