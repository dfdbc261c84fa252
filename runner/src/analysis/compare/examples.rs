//! Win rates over examples. Variants meet on each example at each seed, and a column gives the
//! strata.
//!
//! An example's cluster holds it at every seed, so more seeds never pass for more examples. The
//! seeds are a second kind of cluster, since one lucky training run lifts all its examples at once.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;

use super::{Analysed, CRASHED, Cluster, Run};
use crate::analysis::stats::winrate::{Error, Options, Scores};
use crate::project::cell::Cell;
use crate::project::examples::Table;
use crate::project::name;
use crate::project::registry::{Better, Proof};
use crate::record::Record;

/// The score of a proof that neither checks a column nor has one as its primary measurement.
const USUAL_SCORE: &str = "correct";

/// The columns to compare by.
#[derive(Debug)]
pub(crate) struct ByExample {
    pub stratum: String,
    pub measurement: Option<String>,
    pub lower_is_better: bool,
}

/// What a comparison over examples rests on.
#[derive(Debug, Default, Serialize)]
pub(crate) struct OverExamples {
    pub stratum_column: String,
    /// For each proof that was compared.
    pub scores: BTreeMap<String, Score>,
    /// The most seeds that count in any one proof.
    pub counted_seeds: usize,
    /// The seeds that were left out, since all the seeds of their proof gave the same scores.
    pub repeated_seeds: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Score {
    pub column: String,
    pub better: Better,
    /// The proof's `cluster`.
    pub cluster: Option<String>,
}

/// Why a proof is left out, and perhaps the error to give if all are.
type Unfit = (&'static str, Option<String>);

impl ByExample {
    /// The column that a proof is scored by, or `None` while none of its `records` has finished.
    pub(super) fn score_of<'r>(
        &self,
        proof: &Proof,
        records: impl Iterator<Item = &'r Record>,
    ) -> Result<Option<Score>, Unfit> {
        let finished: Vec<&Record> = records.filter(|record| record.finished()).collect();
        let tables = || finished.iter().filter_map(|record| record.examples.as_ref());
        if tables().next().is_none() {
            return if finished.is_empty() { Ok(None) } else { Err(("has no examples", None)) };
        }
        let lacks = |kind, name, known: BTreeSet<&str>, cure| {
            let unknown = name::unknown(kind, name, known);
            (
                "its examples lack a column",
                Some(format!("{cure}the examples of {} have {unknown}", proof.id)),
            )
        };
        let columns: BTreeSet<&str> =
            tables().flat_map(|it| &it.columns).map(String::as_str).collect();
        if !columns.contains(&*self.stratum) {
            return Err(lacks("column", &self.stratum, columns, "--stratum: "));
        }
        let numeric: BTreeSet<&str> =
            tables().flat_map(|it| it.means.keys()).map(String::as_str).collect();
        let primary = proof.primary.iter().map(|primary| &primary.measurement);
        let mut usual = primary.chain(proof.checks.iter().map(|check| &check.measurement));
        let column = self
            .measurement
            .as_ref()
            .or_else(|| usual.find(|name| numeric.contains(name.as_str())));
        let column = column.map_or(USUAL_SCORE, String::as_str);
        if !numeric.contains(column) {
            return Err(lacks("score", column, numeric, "--measurement: "));
        }
        let primary = proof.primary.iter().filter(|primary| primary.measurement == column);
        let checks = proof.checks.iter().filter(|check| check.measurement == column);
        let mut stated = primary
            .map(|primary| primary.better)
            .chain(checks.filter_map(|check| check.bound.better()));
        Ok(Some(Score {
            column: column.into(),
            better: if self.lower_is_better {
                Better::Lower
            } else {
                stated.next().unwrap_or(Better::Higher)
            },
            cluster: proof.checks.iter().find_map(|check| check.query.cluster.clone()),
        }))
    }
}

/// One example at one seed.
#[derive(PartialEq)]
struct Example {
    id: String,
    stratum: String,
    cluster: String,
    /// Higher is better.
    score: Option<f64>,
}

/// The examples of each variant at one seed, or `None` for a variant that crashed.
type Seed<'c> = Vec<(&'c str, Option<Vec<Example>>)>;

pub(super) struct ExampleScores<'a> {
    by_example: &'a ByExample,
    cluster: Cluster,
    scores: Scores,
    /// For each item, which of its proof's seeds it is from.
    seed_of_item: Vec<u32>,
    basis: OverExamples,
}

impl<'a> ExampleScores<'a> {
    pub(super) fn new(by_example: &'a ByExample, cluster: Cluster) -> Self {
        let basis =
            OverExamples { stratum_column: by_example.stratum.clone(), ..OverExamples::default() };
        Self { by_example, cluster, scores: Scores::new(), seed_of_item: Vec::new(), basis }
    }

    /// Takes a proof's `runs`, which are in order of seed. Returns whether two variants met.
    pub(super) fn add_proof(
        &mut self,
        proof: &Proof,
        score: &Score,
        runs: &[(&Cell, Run)],
        unscored: &mut Vec<Cell>,
    ) -> Result<bool> {
        // Repeats are held back until a seed differs. If one does, they were a real result that is
        // common, and leaving them out would overweigh the rare one.
        let (mut first, mut held, mut counted) = (None::<Seed>, 0, 0);
        for runs in runs.chunk_by(|a, b| a.0.seed == b.0.seed) {
            let seed = self.seed(runs, score, unscored)?;
            if seed.len() < 2 || seed.iter().all(|(_, examples)| examples.is_none()) {
                continue;
            }
            if counted == 1 && first.as_ref() == Some(&seed) {
                held += 1;
                continue;
            }
            let repeats = first.iter().cycle().take(std::mem::take(&mut held));
            for seed in repeats.chain([&seed]) {
                counted += 1;
                self.add_seed(proof, seed, counted).map_err(|error| match error {
                    Error::SplitItem(_) => anyhow!(
                        "{}: the variants put one example into different clusters",
                        proof.id
                    ),
                    _ => anyhow!("{}: {error}", proof.id),
                })?;
            }
            first.get_or_insert(seed);
        }
        self.basis.repeated_seeds += held;
        self.basis.counted_seeds = self.basis.counted_seeds.max(counted);
        self.basis.scores.extend((counted > 0).then(|| (proof.id.to_string(), score.clone())));
        Ok(counted > 0)
    }

    fn seed<'c>(
        &self,
        runs: &[(&'c Cell, Run)],
        score: &Score,
        unscored: &mut Vec<Cell>,
    ) -> Result<Seed<'c>> {
        let mut seed = Seed::new();
        for &(cell, ref run) in runs {
            let Run::Finished(record) = run else {
                seed.push((&cell.variant, None));
                continue;
            };
            match self.examples(record, score).with_context(|| cell.to_string())? {
                None => unscored.push(cell.clone()),
                examples => seed.push((&cell.variant, examples)),
            }
        }
        Ok(seed)
    }

    /// In order of id. `None` if the record has no table with the score and the stratum.
    fn examples(&self, record: &Record, score: &Score) -> Result<Option<Vec<Example>>> {
        let Some(table): Option<Table> =
            record.examples.as_ref().map(|it| it.table()).transpose()?
        else {
            return Ok(None);
        };
        let (Ok(scores), Ok(strata)) =
            (table.scores(&score.column), table.column(&self.by_example.stratum))
        else {
            return Ok(None);
        };
        let clusters =
            score.cluster.as_ref().map(|name| table.clusters(name).and(table.column(name)));
        let clusters = clusters.transpose().map_err(anyhow::Error::msg)?;
        let sign = if score.better == Better::Higher { 1.0 } else { -1.0 };
        let example = |row| Example {
            // As JSON, so that the number 7 and the text "7" stay two examples.
            id: table.id(row).label().to_string(),
            stratum: strata.cell(row).to_string(),
            cluster: clusters.map_or(table.id(row), |column| column.cell(row)).label().to_string(),
            score: scores
                .cell(row)
                .number()
                .filter(|score| !score.is_nan())
                .map(|score| sign * score),
        };
        let mut examples: Vec<Example> = (0..table.len()).map(example).collect();
        examples.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        Ok(Some(examples))
    }

    /// Adds the proof's seed with this `number`.
    fn add_seed(&mut self, proof: &Proof, seed: &Seed, number: usize) -> Result<(), Error> {
        // A variant that crashed loses on every example that another has.
        let mut all = BTreeMap::new();
        if seed.iter().any(|(_, examples)| examples.is_none()) {
            all.extend(seed.iter().flat_map(|(_, own)| own).flatten().map(|it| (&it.id, it)));
        }
        for (variant, own) in seed {
            let scored = own.iter().flatten().map(|it| (it, it.score.unwrap_or(f64::NAN)));
            let lost = all.values().filter(|_| own.is_none()).map(|&it| (it, CRASHED));
            for (Example { id, stratum, cluster, .. }, score) in scored.chain(lost) {
                let cluster = if self.cluster == Cluster::Proof { "" } else { cluster };
                let [item, cluster] =
                    [format!("{} {number} {id}", proof.id), format!("{} {cluster}", proof.id)];
                self.scores.add(variant, &item, score, Some(&cluster), Some(stratum))?;
            }
        }
        self.seed_of_item.resize(self.scores.items(), number as u32);
        Ok(())
    }

    pub(super) fn analyse(self, options: &Options) -> (Analysed, OverExamples) {
        (self.scores.analyse_two_ways(&self.seed_of_item, options), self.basis)
    }
}
