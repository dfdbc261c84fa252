//! Where the weights of two runs first part.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::project::curve::Curve;

#[derive(Debug, Serialize)]
pub(crate) struct Traces {
    /// How many digests agree before the first that does not.
    pub agreed: usize,
    pub first_difference: Option<Parting>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Parting {
    pub stage: String,
    pub step: u64,
    /// `None` where a run has no digest at this step.
    pub old: Option<String>,
    pub new: Option<String>,
}

type Points<'a> = &'a [(u64, String)];

impl Traces {
    /// `None` if the old run has no trace, and so claims nothing about its weights.
    pub(super) fn between(old: &[Curve], new: &[Curve]) -> Option<Self> {
        if old.iter().all(|curve| curve.trace.is_empty()) {
            return None;
        }
        let mut agreed = 0;
        for (stage, old, new) in paired(old, new) {
            let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            agreed += same;
            let next = [old.get(same), new.get(same)];
            if let Some(step) = next.iter().flatten().map(|(step, _)| *step).min() {
                let [old, new] = next.map(|point| {
                    point.filter(|(at, _)| *at == step).map(|(_, digest)| digest.clone())
                });
                let parting = Parting { stage: stage.to_owned(), step, old, new };
                return Some(Self { agreed, first_difference: Some(parting) });
            }
        }
        Some(Self { agreed, first_difference: None })
    }
}

/// Pairs stages by name, and those of one name in order. The old run's stages come first.
fn paired<'a>(old: &'a [Curve], new: &'a [Curve]) -> Vec<(&'a str, Points<'a>, Points<'a>)> {
    let mut pairs =
        Vec::from_iter(old.iter().map(|curve| (&*curve.stage, &*curve.trace.0, &[][..])));
    let mut unpaired = BTreeMap::<&str, Vec<usize>>::new();
    for (place, curve) in old.iter().enumerate().rev() {
        unpaired.entry(&curve.stage).or_default().push(place);
    }
    for Curve { stage, trace, .. } in new {
        match unpaired.get_mut(&**stage).and_then(Vec::pop) {
            Some(place) => pairs[place].2 = &trace.0,
            None => pairs.push((stage, &[], &trace.0)),
        }
    }
    pairs
}
