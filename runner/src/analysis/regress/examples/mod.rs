//! Pairs the examples of one group by their ids. The tables are read one seed at a time.

mod flips;
mod series;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;
use foldhash::HashMap;

use self::flips::FlipTally;
pub(crate) use self::flips::{Broken, Flipped};
use self::series::Series;
use super::NotCompared;
use crate::analysis::change::{Change, Pair};
use crate::analysis::scope::Subject;
use crate::project::examples::{Cell, Query, Table};
use crate::project::registry::Check;
use crate::record::Record;

/// What the tables of a group's pairs come to.
pub(super) struct ByExample<'c> {
    /// The checked columns that both sides have. Their checks need no pairing by seed.
    pub columns: BTreeSet<&'c str>,
    pub changes: Vec<Change>,
    pub not_compared: Vec<NotCompared>,
    pub flipped: Option<Flipped>,
}

/// The tables of one seed's runs on one side, oldest first, each with its rows by id.
struct Side<'t>(Vec<(&'t Table, HashMap<Cell<'t>, usize>)>);

/// The tables of the last pair by their digests, since seeds and sides often have the same one.
#[derive(Default)]
struct RecentTables(Vec<(String, Rc<Table>)>);

impl<'c> ByExample<'c> {
    pub(super) fn of(subject: &Subject, checks: &'c [Check], pairs: &[Pair]) -> Result<Self> {
        let has = |runs: &[&Record], column: &str| {
            let mut tables = runs.iter().flat_map(|run| &run.examples);
            tables.any(|examples| examples.means.contains_key(column))
        };
        let is_shared =
            |name: &&str| pairs.iter().any(|it| has(&it.before, name) && has(&it.after, name));
        let columns =
            BTreeSet::from_iter(checks.iter().map(|it| it.measurement.as_str()).filter(is_shared));
        let on_columns = checks.iter().filter(|check| columns.contains(&*check.measurement));
        let on_columns = Vec::from_iter(on_columns.cloned());

        let (mut all_series, mut flips) = (AllSeries::default(), FlipTally::default());
        let (mut recent, mut crashed) = (RecentTables::default(), Vec::new());
        for pair in pairs {
            let [before, after] = recent.read(pair)?;
            if let (Some(earlier), Some(later)) = (before.last(), after.last()) {
                flips.add_seed(&on_columns, earlier, later);
                all_series.add_seed(pair.seed, &on_columns, &Side::of(&before), &Side::of(&after));
            } else if !before.is_empty() && !pair.after.iter().any(|run| run.finished()) {
                crashed.push(pair.seed);
            } else if let Some(earlier) = before.last().filter(|_| !on_columns.is_empty()) {
                flips.add_lost_table(earlier);
            }
        }
        let (mut changes, mut not_compared) = (Vec::new(), Vec::new());
        for series in all_series.list {
            let name = series.name();
            match series.change(subject, &crashed) {
                Some(change) => changes.push(change),
                None => not_compared.push(NotCompared::of_new_examples(subject, name)),
            }
        }
        Ok(Self { columns, changes, not_compared, flipped: flips.finish(subject) })
    }
}

/// A series for each column and slice that a check bounds, in the order of the checks.
#[derive(Default)]
struct AllSeries {
    list: Vec<Series>,
    places: BTreeMap<(String, String), usize>,
}

impl AllSeries {
    /// Today's table says which slice and which cluster an example is in.
    fn add_seed<'t>(&mut self, seed: u64, checks: &[Check], before: &Side<'t>, after: &Side<'t>) {
        let (table, _) = after.0[after.0.len() - 1];
        for check in checks {
            // A check on every slice of a column bounds the mean of them all too.
            let overall = Query { by: None, ..check.query.clone() };
            let sliced = check.query.by.as_ref().map(|_| &check.query);
            for query in [&overall].into_iter().chain(sliced) {
                // Only a run that missed and then failed can lack what a check asks for.
                for (slice, mut rows) in table.slices(query).unwrap_or_default() {
                    // An example may leave a `where` by the very change that breaks it.
                    if query.by.is_none() && query.filter != Default::default() {
                        rows.extend(before.selected_in(query, after));
                        rows.sort_unstable();
                        rows.dedup();
                    }
                    let key = (check.measurement.clone(), serde_json::json!(slice).to_string());
                    let place = *self.places.entry(key).or_insert_with(|| {
                        self.list.push(Series::new(check, slice));
                        self.list.len() - 1
                    });
                    self.list[place].answer_to(check.bound, query.by.is_none());
                    self.list[place].add_seed(seed, table, &rows, [before, after]);
                }
            }
        }
    }
}

impl<'t> Side<'t> {
    fn of(tables: &'t [Rc<Table>]) -> Self {
        Self(tables.iter().map(|table| (&**table, table.rows_by_id())).collect())
    }

    /// The rows of the newest table of `other` whose examples a query selects on this side.
    fn selected_in(&self, query: &Query, other: &Self) -> Vec<usize> {
        let [(own, _), (_, places)] = [self, other].map(|side| &side.0[side.0.len() - 1]);
        let rows = own.slices(query).unwrap_or_default().into_iter().flat_map(|(_, rows)| rows);
        rows.filter_map(|row| places.get(&own.id(row)).copied()).collect()
    }

    /// Gives an example's mean in a column, over the runs that have the example.
    fn scores(&self, column: &str) -> impl Fn(Cell<'t>) -> Option<f64> {
        let with_column =
            self.0.iter().filter_map(|(table, rows)| Some((table.scores(column).ok()?, rows)));
        let runs = Vec::from_iter(with_column);
        move |id| {
            let values = runs.iter().filter_map(|(it, rows)| it.cell(*rows.get(&id)?).number());
            let (sum, count) = values.fold((0.0, 0), |(sum, count), it| (sum + it, count + 1));
            (count > 0).then(|| sum / f64::from(count))
        }
    }
}

impl RecentTables {
    /// Those of the baseline's runs and of today's.
    fn read(&mut self, pair: &Pair) -> Result<[Vec<Rc<Table>>; 2]> {
        let (mut sides, mut used) = ([Vec::new(), Vec::new()], Vec::new());
        for (tables, runs) in sides.iter_mut().zip([&pair.before, &pair.after]) {
            for examples in runs.iter().flat_map(|run| &run.examples) {
                let known = self.0.iter().chain(&used).find(|(it, _)| *it == examples.digest);
                let table = match known {
                    Some((_, table)) => Rc::clone(table),
                    None => Rc::new(examples.table()?),
                };
                used.push((examples.digest.clone(), Rc::clone(&table)));
                tables.push(table);
            }
        }
        self.0 = used;
        Ok(sides)
    }
}
