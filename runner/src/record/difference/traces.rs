//! Where the training of two runs first parts, by the digests of the weights or by the losses.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::project::curve::{Curve, Point};
use crate::project::number::Number;
use crate::record::Record;

/// How far the digests, or the losses, of two runs agree.
#[derive(Debug, Serialize)]
pub(crate) struct Agreement<T> {
    /// How many agree before the first that does not.
    pub agreed: usize,
    pub first_difference: Option<Parting<T>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Parting<T> {
    /// The fixture that the stage belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixture: Option<String>,
    pub stage: String,
    pub step: u64,
    /// `None` where a run has no digest at this step.
    pub old: Option<T>,
    pub new: Option<T>,
    /// Of the stage, in the order of training.
    #[serde(skip)]
    pub place: usize,
}

/// The stages of two runs side by side, in the order of training.
pub(super) struct Stages<'a>(Vec<Pair<'a>>);

struct Pair<'a> {
    fixture: Option<&'a str>,
    stage: &'a str,
    curves: [Option<&'a Curve>; 2],
}

/// A step, with what each run has there.
type Step<T> = (u64, [Option<T>; 2]);

impl<'a> Stages<'a> {
    /// Pairs stages by name, and those of one name in order. The old run's stages come first.
    pub(super) fn of(old: &'a Record, new: &'a Record) -> Self {
        let pair = |Curve { stage, .. }: &'a Curve, curves| {
            let is_fixture = |name: &&str| {
                [old, new].iter().any(|run| run.fingerprint.manifest.fixtures.contains_key(*name))
            };
            let fixture = stage.split_once('/').map(|(name, _)| name).filter(is_fixture);
            Pair { fixture, stage, curves }
        };
        let mut pairs = Vec::from_iter(old.curves.iter().map(|it| pair(it, [Some(it), None])));
        let mut unpaired = BTreeMap::<&str, Vec<usize>>::new();
        for (place, curve) in old.curves.iter().enumerate().rev() {
            unpaired.entry(&curve.stage).or_default().push(place);
        }
        for curve in &new.curves {
            match unpaired.get_mut(&*curve.stage).and_then(Vec::pop) {
                Some(place) => pairs[place].curves[1] = Some(curve),
                None => pairs.push(pair(curve, [None, Some(curve)])),
            }
        }
        // A record lists its fixtures' stages last, though they were trained first.
        pairs.sort_by_key(|pair| pair.fixture.is_none());
        Self(pairs)
    }

    /// `None` if the old run has no trace, and so claims nothing about its weights.
    pub(super) fn weights(&self) -> Option<Agreement<String>> {
        let mut old = self.0.iter().filter_map(|pair| pair.curves[0]);
        old.any(|curve| !curve.trace.is_empty()).then(|| {
            self.agreement(|curves| {
                let [old, new] = curves.map(|curve| curve.map_or(&[][..], |curve| &curve.trace.0));
                side_by_side(old, new)
            })
        })
    }

    /// `None` if the runs kept no loss at the same step. Curves are thinned, so a step that only one
    /// of them has shows nothing.
    pub(super) fn losses(&self) -> Option<Agreement<Number>> {
        let shared = |old: &[Point], new: &[Point]| {
            let steps = side_by_side(old, new).into_iter();
            steps.filter(|(_, losses)| losses.iter().all(Option::is_some))
        };
        let found = self.agreement(|curves| {
            let [Some(old), Some(new)] = curves else { return Vec::new() };
            let validation = shared(&old.validation_loss, &new.validation_loss);
            let mut steps = Vec::from_iter(shared(&old.loss, &new.loss).chain(validation));
            steps.sort_by_key(|(step, _)| *step);
            steps
        });
        (found.agreed > 0 || found.first_difference.is_some()).then_some(found)
    }

    fn agreement<T: PartialEq>(
        &self,
        steps: impl Fn([Option<&Curve>; 2]) -> Vec<Step<T>>,
    ) -> Agreement<T> {
        let mut agreed = 0;
        for (place, Pair { fixture, stage, curves }) in self.0.iter().enumerate() {
            for (step, [old, new]) in steps(*curves) {
                if old != new {
                    let (fixture, stage) = (fixture.map(str::to_owned), (*stage).to_owned());
                    let parting = Parting { fixture, stage, step, old, new, place };
                    return Agreement { agreed, first_difference: Some(parting) };
                }
                agreed += 1;
            }
        }
        Agreement { agreed, first_difference: None }
    }
}

/// Merges two series that are in order of step. Points of one step are paired in their order.
fn side_by_side<T: Clone>(old: &[(u64, T)], new: &[(u64, T)]) -> Vec<Step<T>> {
    let (mut series, mut steps) = ([old, new].map(|it| it.iter().peekable()), Vec::new());
    while let Some(step) = series.iter_mut().filter_map(|it| Some(it.peek()?.0)).min() {
        let values = series.each_mut().map(|it| it.next_if(|(at, _)| *at == step));
        steps.push((step, values.map(|point| point.map(|(_, value)| value.clone()))));
    }
    steps
}
