//! Which examples fail, and which have broken or been fixed between two runs.
//!
//! Checks bound means, and no verdict depends on this. It only says where to look.

use crate::project::examples::Table;
use crate::project::registry::{Better, Check, Proof};
use crate::record::Record;

/// Each slice that misses, as a check on that slice alone. Known misses count only if nothing else does.
pub(crate) fn missed_slices(proof: &Proof, record: &Record) -> Vec<Check> {
    let mut missed = Vec::new();
    for check in proof.checks.iter().filter(|check| check.over.is_seed()) {
        let readings = record.readings(check);
        let misses = readings.iter().filter(|reading| !check.bound.admits(reading.held(check)));
        for slice in misses.filter_map(|reading| reading.slice()) {
            let mut own = check.clone();
            own.query.filter = slice.clone();
            missed.push(own);
        }
    }
    if missed.iter().any(Check::is_ordinary) {
        missed.retain(Check::is_ordinary);
    }
    missed
}

/// The checks that say which of a run's examples to look at: those on the columns that missed, or all
/// if none did. A met check on another column, such as a control, would bury the rows that matter.
pub(crate) fn checks_to_look_at(proof: &Proof, record: &Record) -> Vec<Check> {
    let missed = missed_slices(proof, record);
    let has_missed = |check: &Check| missed.iter().any(|it| it.measurement == check.measurement);
    proof.checks.iter().filter(|check| missed.is_empty() || has_missed(check)).cloned().collect()
}

/// For each row, whether it fails one of the checks that are on it. `None` if none can tell.
///
/// An example fails if its own value would miss the bound. In a column of 0 and 1 it fails if it has
/// the worse of the two, and a bound that admits neither, such as a range of rates, tells nothing.
pub(crate) fn failing<'c>(
    table: &Table,
    checks: impl IntoIterator<Item = &'c Check>,
) -> Vec<Option<bool>> {
    let mut verdicts = vec![None; table.len()];
    for Check { measurement, bound, query, .. } in checks {
        let (Ok(column), Ok(rows)) = (table.scores(measurement), table.rows_in(&query.filter))
        else {
            continue;
        };
        let mut values = (0..table.len()).filter_map(|row| column.cell(row).number());
        let is_binary = values.all(|value| value == 0.0 || value == 1.0 || value.is_nan());
        let fails = |value: f64| match bound.better() {
            _ if value.is_nan() => Some(true),
            Some(Better::Higher) if is_binary => Some(value == 0.0),
            Some(Better::Lower) if is_binary => Some(value == 1.0),
            None if is_binary && !bound.admits(0.0) && !bound.admits(1.0) => None,
            _ => Some(!bound.admits(value)),
        };
        for row in rows {
            verdicts[row] = verdicts[row].max(column.cell(row).number().and_then(fails));
        }
    }
    verdicts
}

/// How the examples that two runs share have changed. Each is a row of the later table.
#[derive(Debug, Default)]
pub(crate) struct Flips {
    pub broke: Vec<usize>,
    pub fixed: Vec<usize>,
    /// The rows of the earlier table whose ids the later one lacks.
    pub missing: Vec<usize>,
}

impl Flips {
    pub(crate) fn between(checks: &[Check], before: &Table, after: &Table) -> Self {
        let (failed, fails) = (failing(before, checks), failing(after, checks));
        let (mut flips, later) = (Self::default(), after.rows_by_id());
        for (earlier, failed) in failed.into_iter().enumerate() {
            match later.get(&before.id(earlier)).map(|&row| (row, failed.zip(fails[row]))) {
                None => flips.missing.push(earlier),
                Some((row, Some((false, true)))) => flips.broke.push(row),
                Some((row, Some((true, false)))) => flips.fixed.push(row),
                Some(_) => {}
            }
        }
        flips
    }
}
