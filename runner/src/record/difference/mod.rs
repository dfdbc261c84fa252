//! What moved between two runs of a proof, and which of its inputs can account for it.

mod traces;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use self::traces::Stages;
pub(crate) use self::traces::{Agreement, Parting};
use super::fingerprint::{Fingerprint, differing};
use super::{Outcome, Record};
use crate::project::number::Number;

#[derive(Debug, Serialize)]
pub(crate) struct Difference {
    /// As recorded, the old one first.
    pub outcomes: [Outcome; 2],
    /// The measurements, and the means of columns, that are not the same bit for bit.
    pub moved: Vec<Moved>,
    pub unchanged: usize,
    /// Whether the tables of examples are the same, if either run has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_examples: Option<bool>,
    pub trace: Option<Agreement<String>>,
    pub losses: Option<Agreement<Number>>,
    /// Each factor that differs, with the particulars.
    pub differs: BTreeMap<Factor, Vec<String>>,
    /// What accounts for a changed outcome, or else for moved measurements, weights or losses.
    pub cause: Option<Cause>,
    #[serde(skip)]
    pub is_identical: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Moved {
    pub name: String,
    /// `None` where a run lacks the measurement.
    pub old: Option<Number>,
    pub new: Option<Number>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Factor {
    Code,
    Params,
    Checks,
    Environment,
    Seed,
    Steps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    /// More than one factor differs, so it cannot be told.
    Several,
    /// No recorded factor can account for it.
    Unrecorded,
    #[serde(untagged)]
    Only(Factor),
}

impl Difference {
    pub(crate) fn between(old: &Record, new: &Record) -> Self {
        let (before, after) = (old.values(), new.values());
        let names = differing(&before, &after);
        let moved = |name: String| Moved {
            old: before.get(&name).copied(),
            new: after.get(&name).copied(),
            name,
        };
        let moved: Vec<Moved> = names.into_iter().map(moved).collect();
        let tables = [old, new].map(|run| run.examples.as_ref().map(|examples| &examples.digest));
        let same_examples = tables.iter().any(Option::is_some).then_some(tables[0] == tables[1]);
        let same_values = moved.is_empty() && same_examples != Some(false);
        let differs = factors(old, new);
        let stages = Stages::of(old, new);
        let is_identical = have_same_numbers(old, new);

        // Checks move no measurement, and cause no crash; nothing else can turn equal measurements.
        let turned = old.outcome != new.outcome;
        let judged = old.finished() && new.finished();
        let suspects = differs.keys().copied().filter(|factor| match factor {
            Factor::Checks => turned && judged,
            _ => !(turned && judged && same_values),
        });
        let cause = match suspects.collect::<Vec<_>>()[..] {
            [] => Cause::Unrecorded,
            [only] => Cause::Only(only),
            _ => Cause::Several,
        };
        // Measurements that moved by themselves may have turned the outcome as well as the checks.
        let cause = if cause == Cause::Only(Factor::Checks) && !same_values {
            Cause::Several
        } else {
            cause
        };
        Self {
            outcomes: [old.outcome, new.outcome],
            unchanged: before.len() - moved.iter().filter(|moved| moved.old.is_some()).count(),
            cause: (turned || !is_identical).then_some(cause),
            moved,
            same_examples,
            trace: stages.weights(),
            losses: stages.losses(),
            differs,
            is_identical,
        }
    }
}

/// Whether two runs have the same measurements, examples, digests of the weights and losses.
pub(crate) fn have_same_numbers(old: &Record, new: &Record) -> bool {
    let tables = [old, new].map(|run| run.examples.as_ref().map(|examples| &examples.digest));
    let stages = Stages::of(old, new);
    old.values() == new.values()
        && tables[0] == tables[1]
        && stages.weights().is_none_or(|it| it.first_difference.is_none())
        && stages.losses().is_none_or(|it| it.first_difference.is_none())
}

/// None can be named for a record that came without its manifest.
fn changed_inputs(before: &Fingerprint, after: &Fingerprint) -> Vec<String> {
    match [before.inputs(), after.inputs()] {
        [before, after] if before.is_empty() || after.is_empty() => Vec::new(),
        [before, after] => differing(&before, &after),
    }
}

fn factors(old: &Record, new: &Record) -> BTreeMap<Factor, Vec<String>> {
    let (before, after) = (&old.fingerprint, &new.fingerprint);
    let seed = |record: &Record| record.seed.to_string();
    let steps = |record: &Record| {
        record.steps_override.map_or("full".to_owned(), |steps| steps.to_string())
    };
    let change = |show: &dyn Fn(&Record) -> String| vec![format!("{} → {}", show(old), show(new))];
    let factors = [
        (Factor::Code, before.code != after.code, changed_inputs(before, after)),
        (Factor::Params, before.params != after.params, changes(&old.params, &new.params)),
        (Factor::Checks, before.contract != after.contract, changes(&bounds(old), &bounds(new))),
        (
            Factor::Environment,
            before.environment != after.environment,
            changes(&old.environment.facts(), &new.environment.facts()),
        ),
        (Factor::Seed, old.seed != new.seed, change(&seed)),
        (Factor::Steps, old.steps_override != new.steps_override, change(&steps)),
    ];
    factors
        .into_iter()
        .filter_map(|(factor, differs, particulars)| differs.then_some((factor, particulars)))
        .collect()
}

/// The bounds that each measurement was held to.
fn bounds(record: &Record) -> BTreeMap<String, String> {
    let mut bounds: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for check in &record.checks {
        if let Some(subject) = check.subject() {
            bounds.entry(subject).or_default().insert(check.demand());
        }
    }
    bounds.into_iter().map(|(name, bounds)| (name, Vec::from_iter(bounds).join(" and "))).collect()
}

fn changes<V: PartialEq + fmt::Display>(
    old: &BTreeMap<String, V>,
    new: &BTreeMap<String, V>,
) -> Vec<String> {
    let show = |value: Option<&V>| value.map_or("none".to_owned(), V::to_string);
    let describe =
        |name: String| format!("{name} {} → {}", show(old.get(&name)), show(new.get(&name)));
    differing(old, new).into_iter().map(describe).collect()
}

impl fmt::Display for Factor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Code => "code",
            Self::Params => "params",
            Self::Checks => "checks",
            Self::Environment => "environment",
            Self::Seed => "seed",
            Self::Steps => "steps",
        })
    }
}
