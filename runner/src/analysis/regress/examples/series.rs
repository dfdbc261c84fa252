//! One column in one slice, over the seeds.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::Side;
use crate::analysis::change::{Change, PairedBy, Scale, SeedValues};
use crate::analysis::scope::Subject;
use crate::analysis::stats::paired::{ExampleChanges, PairedExample};
use crate::evidence::mean;
use crate::project::examples::{Cell, Slice, Table};
use crate::project::registry::{Bound, Check};

pub(super) struct Series {
    column: String,
    slice: Slice,
    /// The column that makes the clusters.
    cluster: Option<String>,
    bounds: Vec<Bound>,
    /// Some check is on just this slice, which is then more than one of the many that a `by` makes.
    is_named: bool,
    seeds: Vec<SeedValues>,
    changes: ExampleChanges,
    examples: Numbering,
    clusters: Numbering,
}

/// Numbers values from 0 as they first appear. It keeps their hashes, which outlive a seed's table.
#[derive(Default)]
struct Numbering(HashMap<u64, usize>);

impl Series {
    pub(super) fn new(check: &Check, slice: Slice) -> Self {
        Self {
            column: check.measurement.clone(),
            // A slice that is a cluster is asked about for its own sake, and is no sample of clusters.
            cluster: check.query.cluster.clone().filter(|cluster| slice.get(cluster).is_none()),
            slice,
            bounds: Vec::new(),
            is_named: false,
            seeds: Vec::new(),
            changes: ExampleChanges::default(),
            examples: Numbering::default(),
            clusters: Numbering::default(),
        }
    }

    pub(super) fn name(&self) -> String {
        self.slice.qualify(&self.column)
    }

    pub(super) fn answer_to(&mut self, bound: Bound, is_named: bool) {
        self.bounds.extend((!self.bounds.contains(&bound)).then_some(bound));
        self.is_named |= is_named;
    }

    /// `rows` are the slice's in `table`. A seed is added once, however many checks ask for it.
    pub(super) fn add_seed(&mut self, seed: u64, table: &Table, rows: &[usize], sides: [&Side; 2]) {
        if self.seeds.last().is_some_and(|last| last.seed == seed) {
            return;
        }
        let [before, after] = sides.map(|side| side.scores(&self.column));
        // An example that had no value in the baseline has nothing to fall from.
        let paired = Vec::from_iter(rows.iter().filter_map(|&row| {
            let earlier = before(table.id(row)).filter(|value| value.is_finite())?;
            Some((row, earlier, after(table.id(row)).unwrap_or(f64::NAN)))
        }));
        if paired.is_empty() {
            return;
        }
        let before = mean(&Vec::from_iter(paired.iter().map(|&(_, before, _)| before)));
        let after = mean(&Vec::from_iter(paired.iter().map(|&(.., after)| after)));
        self.seeds.push(SeedValues {
            seed,
            before: Some(before),
            after: Some(after),
            finished: true,
        });
        if before.is_finite() && after.is_finite() {
            let clusters = self.cluster.as_ref().and_then(|name| table.column(name).ok());
            let number = |(row, before, after)| {
                let example = self.examples.of(table.id(row));
                let cluster = clusters.map_or(example, |it| self.clusters.of(it.cell(row)));
                PairedExample { example, cluster, before, after }
            };
            self.changes.add_seed(&Vec::from_iter(paired.into_iter().map(number)));
        }
    }

    /// `None` if the sides share none of its examples. The `crashed` seeds missed, and left no table.
    pub(super) fn change(self, subject: &Subject, crashed: &[u64]) -> Option<Change> {
        let (scale, before) = (Scale::Checked(self.bounds), self.seeds.first()?.before);
        let lost = |&seed: &u64| SeedValues { seed, before, after: None, finished: false };
        let on_scale = |values: SeedValues| SeedValues {
            before: values.before.map(|value| scale.figure(value)),
            after: values.after.map(|value| scale.figure(value)),
            ..values
        };
        let seeds = self.seeds.into_iter().chain(crashed.iter().map(lost)).map(on_scale);
        let paired = |seeds: &[(f64, f64)]| self.changes.paired(seeds);
        let mut change = Change::of_values(subject.clone(), &self.column, &scale, seeds, paired)?;
        change.paired_by = PairedBy::Example;
        change.slice = Some(self.slice).filter(|slice| !slice.is_whole());
        change.examples = Some(self.examples.0.len());
        change.is_one_of_many = !self.is_named;
        Some(change)
    }
}

impl Numbering {
    fn of(&mut self, value: Cell) -> usize {
        let next = self.0.len();
        *self.0.entry(FixedState::default().hash_one(value)).or_insert(next)
    }
}
