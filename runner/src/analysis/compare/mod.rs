//! Win rates of variants. One proof at one seed is an item, and the proof's family is its stratum.
//! With [`ByExample`], the items and strata come from the proofs' tables of examples.

mod examples;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use self::examples::ExampleScores;
pub(crate) use self::examples::{ByExample, OverExamples};
use super::change::{Change, Pair, Scale};
use super::remedy::Sweep;
use super::scope::Subject;
use super::stats::winrate::{Analysis, Error, Options, Scores};
use crate::evidence::{DIVERGED_LOSS, Evidence, State};
use crate::project::cell::{Budget, Cell, Target};
use crate::project::device::Accelerator;
use crate::project::registry::{BASE_VARIANT, Better, Primary, Proof, Seeds};
use crate::project::text::{count, some_of};
use crate::record::project::Project;
use crate::record::{Outcome, Record};

const NO_FAMILY: &str = "(no family)";
/// Below every finished cell's score.
const CRASHED: f64 = f64::NEG_INFINITY;

/// The statistics' own result, in which having nothing to compare is an error.
type Analysed = Result<Analysis, Error>;

enum Run<'e> {
    Finished(&'e Record),
    /// It crashed, or its loss diverged.
    Crashed,
}

/// What to compare. The default is whatever has been run on the CPU.
#[derive(Debug, Default)]
pub(crate) struct Request {
    /// Empty for every variant that has a current record.
    pub variants: Vec<String>,
    /// `None` for each proof's seeds at which any of the variants has a current record.
    pub seeds: Option<Seeds>,
    pub accelerator: Option<Accelerator>,
    pub backend: Option<String>,
    /// `--root` and `--results` as given, for the commands that are suggested.
    pub folders: Vec<String>,
    pub cluster: Cluster,
    pub by_example: Option<ByExample>,
    pub options: Options,
}

/// What the intervals treat as drawn afresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cluster {
    /// One proof at one seed: would these proofs say the same with new seeds?
    #[default]
    Item,
    /// A proof with all its seeds: would new proofs like these say the same?
    Proof,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Comparison {
    pub variants: Vec<String>,
    /// Those on which some two variants met.
    pub proofs: Vec<String>,
    pub cluster: Cluster,
    #[serde(flatten)]
    pub over_examples: Option<OverExamples>,
    /// `None` until two variants have a record of one proof and seed.
    #[serde(flatten)]
    pub analysis: Option<Analysis>,
    /// The variant that effects are measured from: the base, or else the first that was named.
    pub reference: String,
    /// What each other variant does to each proof's primary measurement.
    pub effects: Vec<Change>,
    /// The proofs that cannot be compared, each with the reason.
    pub left_out: BTreeMap<String, &'static str>,
    /// Cells that crashed or diverged, and so lose to every finished one.
    pub crashed: Vec<Cell>,
    /// Cells that finished without a number for the primary measurement. They are skipped.
    pub unscored: Vec<Cell>,
    /// Cells whose records disagree. The miss speaks for them.
    pub unstable: Vec<Cell>,
    /// Cells with no current record.
    pub missing: Vec<Cell>,
    /// The proofs with a record that cannot be read, and might change their scores.
    pub damaged: Vec<String>,
    /// The commands that run the missing cells.
    pub sweep_commands: Vec<String>,
}

/// Compares variants on the proofs whose `evidence` is given.
pub(crate) fn compare<'a>(
    project: &Project,
    evidence: impl IntoIterator<Item = &'a Evidence<'a>>,
    request: &Request,
) -> Result<Comparison> {
    let mut comparison = Comparison { cluster: request.cluster, ..Comparison::default() };
    let accelerator = request.accelerator.unwrap_or(Accelerator::Cpu);
    let mut usable = Vec::new();
    for evidence in evidence {
        let proof = evidence.proof;
        if proof.limitation {
            comparison.left_out.insert(proof.id.to_string(), "documents a limitation");
        } else if proof.primary.is_none() && request.by_example.is_none() {
            comparison.left_out.insert(proof.id.to_string(), "has no primary measurement");
        } else {
            usable
                .push((evidence, project.target(proof, accelerator, request.backend.as_deref())?));
        }
    }
    ensure!(
        !usable.is_empty(),
        "no proof can be compared: each documents a limitation or has no `primary` in the registry; to compare their examples, name a column with --stratum"
    );

    let mut variants: BTreeSet<&String> = match request.variants[..] {
        [] => usable
            .iter()
            .flat_map(|(evidence, target)| current(evidence, target))
            .map(|cell| &cell.variant)
            .collect(),
        _ => request.variants.iter().collect(),
    };
    // Every variant beats an untrained model, which would only flatter their win rates.
    if request.variants.is_empty() && variants.len() > 2 {
        variants.retain(|variant| !project.registry.variants.is_untrained(variant));
    }
    ensure!(
        variants.len() > 1,
        "a comparison needs two variants; name them with --variants, as in --variants base,narrow"
    );
    comparison.variants = variants.into_iter().cloned().collect();
    let base = comparison.variants.iter().find(|variant| *variant == BASE_VARIANT);
    comparison.reference =
        base.or(request.variants.first()).unwrap_or(&comparison.variants[0]).clone();

    let mut proofs = Vec::new();
    for (evidence, target) in &usable {
        let damaged = (!evidence.damaged.is_empty()).then(|| evidence.proof.id.to_string());
        comparison.damaged.extend(damaged);
        proofs.push((
            *evidence,
            cells(evidence, target, &comparison.variants, request.seeds.as_ref()),
        ));
    }
    let analysis = match &request.by_example {
        None => comparison.of_primaries(&proofs, request)?,
        Some(by_example) => comparison.of_examples(&proofs, by_example, request)?,
    };
    comparison.analysis = match analysis {
        Err(Error::NoComparisons) => None,
        analysis => Some(analysis?),
    };
    comparison.sweep_commands = sweeps(&comparison.missing, request);
    Ok(comparison)
}

/// The full runs on `target` that have a current record.
fn current<'a>(evidence: &'a Evidence, target: &Target) -> impl Iterator<Item = &'a Cell> {
    let full =
        evidence.cells().filter(move |cell| cell.budget == Budget::Full && cell.target == *target);
    full.filter(|cell| evidence.status(cell).state == State::Current)
}

/// Every variant at every seed of one proof, whether it has been run or not.
fn cells(
    evidence: &Evidence,
    target: &Target,
    variants: &[String],
    seeds: Option<&Seeds>,
) -> Vec<Cell> {
    let proof = evidence.proof;
    let mut seeds: BTreeSet<u64> = match seeds {
        Some(seeds) => seeds.of(proof).into_iter().collect(),
        None => current(evidence, target)
            .filter(|cell| variants.contains(&cell.variant))
            .map(|cell| cell.seed)
            .collect(),
    };
    if seeds.is_empty() {
        seeds.insert(proof.seed);
    }
    let cell = |seed, variant: &String| Cell {
        proof: proof.id.clone(),
        variant: variant.clone(),
        target: target.clone(),
        budget: Budget::Full,
        seed,
    };
    seeds
        .into_iter()
        .flat_map(|seed| variants.iter().map(move |variant| cell(seed, variant)))
        .collect()
}

/// Each variant beside the reference, on the seeds where both came to a result.
fn effects(evidence: &Evidence, primary: &Primary, cells: &[Cell], reference: &str) -> Vec<Change> {
    let mut pairs: BTreeMap<Subject, Vec<Pair>> = BTreeMap::new();
    for cell in cells.iter().filter(|cell| cell.variant != reference) {
        let partner = Cell { variant: reference.to_owned(), ..cell.clone() };
        let (before, after) = (evidence.results(&partner), evidence.results(cell));
        if !before.is_empty() && !after.is_empty() {
            pairs.entry(Subject::of(cell)).or_default().push(Pair {
                seed: cell.seed,
                before,
                after,
            });
        }
    }
    let scale = Scale::Value(primary.better);
    let effect =
        |(subject, pairs): (_, Vec<_>)| Change::of(subject, &primary.measurement, &scale, &pairs);
    pairs.into_iter().filter_map(effect).collect()
}

/// One command for each set of proofs that lack the same variants and seeds.
fn sweeps(missing: &[Cell], request: &Request) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for cells in missing.chunk_by(|a, b| a.proof == b.proof) {
        let lacks: (BTreeSet<_>, BTreeSet<_>) =
            cells.iter().map(|cell| (cell.variant.as_str(), cell.seed)).unzip();
        // A command proof takes no `--backend`.
        let Target { accelerator, backend } = &cells[0].target;
        let backend = request.backend.as_ref().map(|_| backend.as_str());
        groups.entry((lacks, *accelerator, backend)).or_default().push(&cells[0].proof);
    }
    let sweep = |(((variants, seeds), accelerator, backend), proofs)| Sweep {
        proofs,
        variants,
        seeds,
        budgets: BTreeSet::new(),
        accelerator,
        backend,
        folders: &request.folders,
    };
    groups.into_iter().map(|group| sweep(group).to_string()).collect()
}

impl Comparison {
    fn of_primaries(
        &mut self,
        proofs: &[(&Evidence, Vec<Cell>)],
        request: &Request,
    ) -> Result<Analysed> {
        let mut scores = Scores::new();
        for (evidence, cells) in proofs {
            let Proof { id, family, primary: Some(primary), .. } = evidence.proof else { continue };
            let mut scored = Vec::new();
            let cluster = (request.cluster == Cluster::Proof).then_some(&**id);
            let stratum = Some(family.as_deref().unwrap_or(NO_FAMILY));
            self.effects.extend(effects(evidence, primary, cells, &self.reference));
            for cell in cells {
                let score = match self.run(evidence, cell) {
                    Some(Run::Finished(record)) => self.score(cell, record, primary),
                    Some(Run::Crashed) => CRASHED,
                    None => continue,
                };
                scored.extend((!score.is_nan()).then_some(cell.seed));
                scores.add(
                    &cell.variant,
                    &format!("{id} {}", cell.seed),
                    score,
                    cluster,
                    stratum,
                )?;
            }
            if scored.windows(2).any(|pair| pair[0] == pair[1]) {
                self.proofs.push(id.to_string());
            }
        }
        Change::judge(&mut self.effects);
        Ok(scores.analyse(&request.options))
    }

    fn of_examples(
        &mut self,
        proofs: &[(&Evidence, Vec<Cell>)],
        by_example: &ByExample,
        request: &Request,
    ) -> Result<Analysed> {
        let mut scores = ExampleScores::new(by_example, request.cluster);
        let mut unfit = None;
        for (evidence, cells) in proofs {
            let (proof, id) = (evidence.proof, evidence.proof.id.to_string());
            let counted = |cell| {
                let status = evidence.status(cell);
                status.outcome.and(status.judged).map(|judged| &judged.stored.record)
            };
            let score = match by_example.score_of(proof, cells.iter().filter_map(counted)) {
                Ok(score) => score,
                Err((reason, detail)) => {
                    self.left_out.insert(id, reason);
                    unfit = detail.or(unfit);
                    continue;
                }
            };
            let runs: Vec<_> =
                cells.iter().filter_map(|cell| Some((cell, self.run(evidence, cell)?))).collect();
            if let Some(score) = score
                && scores.add_proof(proof, &score, &runs, &mut self.unscored)?
            {
                self.proofs.push(id);
            }
        }
        if proofs.iter().all(|(evidence, _)| self.left_out.contains_key(&*evidence.proof.id)) {
            bail!(
                unfit.unwrap_or(
                    "--stratum needs a table of examples, and no proof reports one".into()
                )
            );
        }
        let (analysis, over_examples) = scores.analyse(&request.options);
        self.over_examples = Some(over_examples);
        Ok(analysis)
    }

    /// How a cell's run ended, or `None` if it is missing. Lists any unusual cell.
    fn run<'e>(&mut self, evidence: &'e Evidence, cell: &Cell) -> Option<Run<'e>> {
        let status = evidence.status(cell);
        let Some((outcome, judged)) = status.outcome.zip(status.judged.as_ref()) else {
            self.missing.push(cell.clone());
            return None;
        };
        let record = &judged.stored.record;
        self.unstable.extend(status.unstable.then(|| cell.clone()));
        if outcome == Outcome::Error
            || judged.is_partial()
            || record.value(DIVERGED_LOSS).is_some_and(|loss| !loss.is_finite())
        {
            self.crashed.push(cell.clone());
            return Some(Run::Crashed);
        }
        Some(Run::Finished(record))
    }

    /// A finished cell's score, higher being better, or NaN.
    fn score(&mut self, cell: &Cell, record: &Record, primary: &Primary) -> f64 {
        let value = record.value(&primary.measurement).unwrap_or(f64::NAN);
        let score = if primary.better == Better::Higher { value } else { -value };
        // An infinity misses the runner's own check, so it must not win as the best of scores.
        if score.is_nan() || score == f64::INFINITY {
            self.unscored.push(cell.clone());
            return f64::NAN;
        }
        score.max(f64::MIN)
    }

    /// What was left out or counted in a special way, in sentences.
    pub(crate) fn notes(&self) -> Vec<String> {
        let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        self.left_out
            .iter()
            .for_each(|(proof, reason)| by_reason.entry(reason).or_default().push(proof));
        let left_out = by_reason
            .iter()
            .map(|(reason, proofs)| format!("Left out ({reason}): {}.", proofs.join(", ")));
        let unscored = match self.over_examples {
            Some(_) => "Skipped, because the examples lack a column",
            None => "Skipped, because the primary measurement is absent or not finite",
        };
        let kinds = [
            (&self.crashed, "Crashed or diverged, so losing to any finished cell"),
            (&self.unscored, unscored),
            (&self.unstable, "Unstable, so counted by the miss"),
            (&self.missing, "Missing or stale, so not counted"),
        ];
        let cells =
            kinds.into_iter().filter(|(cells, _)| !cells.is_empty()).map(|(cells, kind)| {
                let names: Vec<String> = cells.iter().map(ToString::to_string).collect();
                format!("{kind} ({}): {}.", count(cells.len(), "cell"), some_of(&names))
            });
        let damaged = (!self.damaged.is_empty()).then(|| {
            format!(
                "Some records of {} cannot be read, and might change these results.",
                some_of(&self.damaged)
            )
        });
        damaged.into_iter().chain(left_out).chain(cells).collect()
    }

    pub(crate) fn title(&self) -> String {
        let examples = if self.over_examples.is_some() { "the examples of " } else { "" };
        format!("Win rates of variants over {examples}{}", count(self.proofs.len(), "proof"))
    }
}
