//! The examples that broke, were fixed or have gone, over the seeds of a group.

use std::cell::LazyCell;
use std::cmp::Reverse;

use foldhash::HashMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::analysis::scope::Subject;
use crate::evidence::Flips;
use crate::project::examples::Table;
use crate::project::registry::Check;

/// So much is kept of an example that broke, which is more than a line can show.
const COLUMNS_KEPT: usize = 8;
const CHARACTERS_KEPT: usize = 400;

#[derive(Serialize)]
pub(crate) struct Flipped {
    #[serde(flatten)]
    pub subject: Subject,
    /// How many seeds have a table on both sides.
    pub seeds: usize,
    /// Those that broke at more seeds than they were fixed at, the most often first.
    #[serde(serialize_with = "ids")]
    pub broke: Vec<Broken>,
    pub fixed: Vec<Value>,
    /// The baseline's ids that today's run of the same seed lacks.
    pub missing: Vec<Value>,
}

pub(crate) struct Broken {
    pub id: Value,
    /// How many seeds it broke at.
    pub seeds: usize,
    /// The checked columns come first.
    pub cells: Vec<BrokenCell>,
}

pub(crate) struct BrokenCell {
    pub column: String,
    /// The baseline's value, if it was another.
    pub before: Option<Value>,
    pub after: Value,
}

#[derive(Default)]
pub(super) struct FlipTally {
    seeds: usize,
    /// In the order in which they were first seen to change.
    examples: Vec<History>,
    places: HashMap<Value, usize>,
}

#[derive(Default)]
struct History {
    id: Value,
    broke: usize,
    fixed: usize,
    is_missing: bool,
    /// From the first seed at which it broke.
    cells: Vec<BrokenCell>,
}

impl FlipTally {
    pub(super) fn add_seed(&mut self, checks: &[Check], before: &Table, after: &Table) {
        self.seeds += 1;
        let Flips { broke, fixed, missing } = Flips::between(checks, before, after);
        let earlier_rows = LazyCell::new(|| before.rows_by_id());
        for row in broke {
            let history = self.history(after, row);
            history.broke += 1;
            if history.cells.is_empty() {
                history.cells = cells(checks, (before, earlier_rows[&after.id(row)]), (after, row));
            }
        }
        fixed.into_iter().for_each(|row| self.history(after, row).fixed += 1);
        missing.into_iter().for_each(|row| self.history(before, row).is_missing = true);
    }

    /// For a seed whose run reports no examples today.
    pub(super) fn add_lost_table(&mut self, before: &Table) {
        (0..before.len()).for_each(|row| self.history(before, row).is_missing = true);
    }

    fn history(&mut self, table: &Table, row: usize) -> &mut History {
        let place = *self.places.entry(table.id(row).to_value()).or_insert_with_key(|id| {
            self.examples.push(History { id: id.clone(), ..History::default() });
            self.examples.len() - 1
        });
        &mut self.examples[place]
    }

    /// `None` if no seed has a table on both sides.
    pub(super) fn finish(mut self, subject: &Subject) -> Option<Flipped> {
        self.examples.sort_by_key(|history| Reverse(history.broke.abs_diff(history.fixed)));
        let ids = |holds: fn(&History) -> bool| {
            Vec::from_iter(self.examples.iter().filter(|it| holds(it)).map(|it| it.id.clone()))
        };
        let (fixed, missing) = (ids(|it| it.fixed > it.broke), ids(|it| it.is_missing));
        let broke = self.examples.into_iter().filter(|it| it.broke > it.fixed);
        let broke =
            broke.map(|it| Broken { id: it.id, seeds: it.broke, cells: it.cells }).collect();
        let seeds = self.seeds;
        (seeds > 0).then(|| Flipped { subject: subject.clone(), seeds, broke, fixed, missing })
    }
}

/// Each side is a table with the example's row in it.
fn cells(checks: &[Check], before: (&Table, usize), after: (&Table, usize)) -> Vec<BrokenCell> {
    let mut columns = Vec::from_iter(&after.0.columns()[1..]);
    columns.sort_by_key(|column| !checks.iter().any(|check| check.measurement == column.name));
    let shortened = |value| match value {
        Value::String(text) => Value::String(format!("{text:.CHARACTERS_KEPT$}")),
        value => value,
    };
    let kept = columns.into_iter().take(COLUMNS_KEPT).map(|column| {
        let now = column.cell(after.1);
        let same = before.0.columns().iter().find(|earlier| earlier.name == column.name);
        let then = same.map(|earlier| earlier.cell(before.1)).filter(|then| *then != now);
        BrokenCell {
            column: column.name.clone(),
            before: then.map(|then| shortened(then.label())),
            after: shortened(now.label()),
        }
    });
    kept.collect()
}

fn ids<S: Serializer>(broken: &[Broken], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(broken.iter().map(|example| &example.id))
}
