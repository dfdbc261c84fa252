//! Each check on a column of examples, slice by slice against its bound.

use std::collections::HashMap;

use serde::Serialize;

use super::examples::table_name;
use super::parts::{self, Status};
use crate::evidence::Overlooked;
use crate::present::doubts;
use crate::present::plot::axis::Axis;
use crate::present::plot::seeds;
use crate::project::examples::Slice;
use crate::project::registry::Check;
use crate::project::text::{label, number};
use crate::record::{CheckResult, OnColumn, Reading, Record};

/// The ends of a row's small plot, in per cent of its width. The rest leaves room for a mark.
const TRACK: [f64; 2] = [3.0, 97.0];

#[derive(Serialize)]
pub(super) struct Slices<'a> {
    /// Such as `correct by template ≥ 0.7`.
    rule: String,
    name: Option<&'a str>,
    /// The values at the two ends of the plots.
    ends: [String; 2],
    /// Where the bound is met, and where its thresholds lie, in per cent.
    band: [f64; 2],
    thresholds: Vec<f64>,
    /// The least margin comes first.
    rows: Vec<Row>,
}

/// One slice, at its worst seed.
#[derive(Serialize)]
struct Row {
    /// Empty for the whole table.
    name: String,
    /// The table that holds its examples, and the slice as JSON.
    table: Option<String>,
    conditions: String,
    seed: String,
    seeds: usize,
    seeds_met: usize,
    size: String,
    value: String,
    interval: String,
    /// The interval's ends and the value, in per cent. `None` if the value is not finite.
    places: Option<[f64; 3]>,
    /// `None` for a slice that no check is on.
    status: Option<Status>,
    /// The check is met, but its bound lies inside the interval.
    straddles: bool,
    examples_to_settle: Option<u64>,
}

/// What the seeds have shown of one slice.
struct Seen<'a> {
    worst: (CheckResult, &'a Record),
    seeds: usize,
    seeds_met: usize,
    is_checked: bool,
}

impl<'a> Slices<'a> {
    /// From the runs that count for one variant on one device.
    pub(super) fn all(checks: &'a [Check], runs: &[&'a Record]) -> Vec<Self> {
        let overlooked = Vec::from_iter(runs.iter().map(|run| Overlooked::all(run, checks)));
        let of_check = |check: &'a Check| {
            let mut seen = HashMap::new();
            for (run, overlooked) in runs.iter().zip(&overlooked) {
                for reading in run.readings(check) {
                    Seen::add(&mut seen, reading.result(check), run, true);
                }
                for it in overlooked.iter().filter(|it| std::ptr::eq(it.check, check)) {
                    let reading = Reading { value: it.part.estimate.mean.0, part: Some(it.part) };
                    Seen::add(&mut seen, reading.result(check), run, false);
                }
            }
            let mut seen = Vec::from_iter(seen);
            seen.sort_by(|a, b| parts::by_margin(&a.1.worst.0, &b.1.worst.0).then(a.0.cmp(&b.0)));
            let seen = Vec::from_iter(seen.into_iter().map(|(_, seen)| seen));
            (!seen.is_empty()).then(|| Self::of(check, &seen))
        };
        checks.iter().filter(|check| check.over.is_seed()).filter_map(of_check).collect()
    }

    fn of(check: &'a Check, seen: &[Seen]) -> Self {
        let columns = seen.iter().filter_map(|seen| seen.worst.0.column.as_ref());
        let ends = columns.flat_map(|column| column.interval.map(|end| end.0));
        let values = seen.iter().map(|seen| seen.worst.0.value.0);
        let axis = Axis::covering(ends.chain(values).chain(check.bound.thresholds()), TRACK);
        Self {
            rule: seeds::statement(check),
            name: parts::given_name(check),
            ends: [0, axis.ticks.len() - 1].map(|index| label(axis.ticks[index])),
            band: seeds::band(check.bound, &axis, [0.0, 100.0]).map(tenths),
            thresholds: check.bound.thresholds().iter().map(|at| tenths(axis.at(*at))).collect(),
            rows: seen.iter().filter_map(|seen| Row::of(check, seen, &axis)).collect(),
        }
    }
}

fn tenths(place: f64) -> f64 {
    (10.0 * place).round() / 10.0
}

impl<'a> Seen<'a> {
    /// A result that is a single measurement has no slice, and is passed over.
    fn add(
        all: &mut HashMap<String, Self>,
        result: CheckResult,
        run: &'a Record,
        is_checked: bool,
    ) {
        let Some(column) = &result.column else { return };
        let seen = all.entry(conditions(column)).or_insert_with(|| Self {
            worst: (result.clone(), run),
            seeds: 0,
            seeds_met: 0,
            is_checked,
        });
        seen.seeds += 1;
        seen.seeds_met += usize::from(result.met);
        if parts::by_margin(&result, &seen.worst.0).is_lt() {
            seen.worst = (result, run);
        }
    }
}

fn conditions(column: &OnColumn) -> String {
    serde_json::json!(column.slice.clone().unwrap_or_default()).to_string()
}

impl Row {
    fn of(check: &Check, seen: &Seen, axis: &Axis) -> Option<Self> {
        let (result, run) = &seen.worst;
        let (column, value) = (result.column.as_ref()?, result.value.0);
        let [low, high] = column.interval.map(|end| end.0);
        let status = match result.met {
            true => Status::Met,
            false if check.known_miss.is_some() && value.is_finite() => Status::KnownMiss,
            false => Status::NotMet,
        };
        Some(Self {
            name: column.slice.as_ref().map(Slice::to_string).unwrap_or_default(),
            table: table_name(run),
            conditions: conditions(column),
            seed: run.seed.to_string(),
            seeds: seen.seeds,
            seeds_met: seen.seeds_met,
            size: doubts::size(column),
            value: number(value),
            interval: doubts::interval(column),
            places: value.is_finite().then(|| [low, high, value].map(|it| tenths(axis.at(it)))),
            status: seen.is_checked.then_some(status),
            straddles: column.straddles,
            examples_to_settle: column.examples_to_settle,
        })
    }
}
