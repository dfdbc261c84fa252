//! `compare`: a board of variants, from stored records alone.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::export::{load, or_unreadable};
use super::figure::FigureFlag;
use super::winrate::{self, InferenceFlags};
use super::{App, flags, selection};
use crate::analysis::compare::{self, ByExample, Cluster, Comparison, OverExamples, Request};
use crate::analysis::stats::winrate::{Analysis, Options};
use crate::present::plot::forest;
use crate::present::terminal::{self, prose};
use crate::project::device::Accelerator;
use crate::project::exit::Exit;
use crate::project::registry::{Better, Matrix, Seeds};
use crate::project::seeds;
use crate::project::text::{count, plain};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    proofs: flags::ProofFlags,
    /// The variants to rank [default: the matrix's, or else all that have a current record]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    variants: Vec<String>,
    /// Take the seeds of this matrix [default: all that any of the variants has run]
    #[arg(long, value_name = "NAME")]
    matrix: Option<String>,
    /// Take these seeds, such as 1,2,10..=19
    #[arg(long, value_name = "LIST", conflicts_with = "matrix", value_parser = seeds::parse)]
    seeds: Option<Seeds>,
    /// Whose records to read [default: the matrix's, or else cpu]
    #[arg(long, value_name = "KIND", value_parser = flags::accelerator())]
    accelerator: Option<Accelerator>,
    /// Whose records to read [default: the matrix's, or else the accelerator's default]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// What the intervals treat as drawn afresh
    #[arg(long, value_enum, default_value_t)]
    cluster: Cluster,
    #[command(flatten)]
    figure: FigureFlag,
    #[command(flatten)]
    examples: ExampleFlags,
    #[command(flatten)]
    inference: InferenceFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Over examples")]
struct ExampleFlags {
    /// Compare the variants example by example, and standardise over the values of this column
    #[arg(long, value_name = "COLUMN")]
    stratum: Option<String>,
    /// The column of the score [default: the primary one, or else the first that is checked, or else `correct`]
    #[arg(long, value_name = "COLUMN", requires = "stratum")]
    measurement: Option<String>,
    /// The lower score wins [default: as the registry's `better` or a check on the column says]
    #[arg(long, requires = "stratum")]
    lower_is_better: bool,
}

impl ValueEnum for Cluster {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Item, Self::Proof]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Item => PossibleValue::new("item")
                .help("One proof at one seed: would these proofs say the same with new seeds?"),
            Self::Proof => PossibleValue::new("proof")
                .help("A proof with all its seeds: would new proofs like these say the same?"),
        })
    }
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = self.proofs.select(&project)?;
        let ExampleFlags { stratum, measurement, lower_is_better } = self.examples;
        let mut request = Request {
            variants: project.registry.variants.resolve_all(&self.variants)?,
            seeds: self.seeds,
            folders: selection::rerun(app).folders,
            accelerator: self.accelerator,
            backend: self.backend,
            cluster: self.cluster,
            by_example: stratum.map(|stratum| ByExample { stratum, measurement, lower_is_better }),
            options: self.inference.options(),
        };
        if let Some(name) = &self.matrix {
            fill_in(&mut request, project.registry.matrix(name)?)?;
        }
        let (evidence, exit) = load(&project, &proofs)?;
        let comparison = or_unreadable(compare::compare(&project, &evidence, &request), exit)?;
        if app.global.json {
            winrate::json(&comparison, comparison.analysis.as_ref())?;
        } else {
            print(&comparison, &request.options);
        }
        if let Some(analysis) = &comparison.analysis {
            self.figure.write(|| forest::svg(analysis, &comparison.title()))?;
        }
        let complete = comparison.analysis.is_some() && comparison.missing.is_empty();
        Ok(if complete { exit } else { Exit::Incomplete })
    }
}

/// Takes from a matrix whatever the flags leave open.
fn fill_in(request: &mut Request, matrix: &Matrix) -> Result<()> {
    let is_open = |flag: bool, listed: usize| !flag && listed > 1;
    ensure!(
        !is_open(request.accelerator.is_some(), matrix.accelerators.len())
            && !is_open(request.backend.is_some(), matrix.backends.len()),
        "the matrix has several devices, whose records are never pooled; choose one with --accelerator and --backend"
    );
    request.seeds = Some(matrix.seeds.clone());
    request.accelerator = request.accelerator.or(matrix.accelerators.first().copied());
    request.backend = request.backend.take().or(matrix.backends.first().cloned());
    if request.variants.is_empty() {
        request.variants.clone_from(&matrix.variants);
    }
    Ok(())
}

fn print(comparison: &Comparison, options: &Options) {
    match &comparison.analysis {
        None => prose::paragraph(
            "There is nothing to compare: no two variants have a score on the same proof and seed.",
        ),
        Some(analysis) => {
            terminal::winrate::print(analysis, options, "Variant");
            say!();
            prose::paragraph(&match &comparison.over_examples {
                Some(over) => basis_in_examples(comparison, analysis, over),
                None => basis_in_proofs(comparison, analysis),
            });
        }
    }
    terminal::effects::print(comparison);
    comparison.notes().iter().for_each(|note| prose::paragraph(note));
    if !comparison.missing.is_empty() {
        say!("To run what is missing:");
        comparison.sweep_commands.iter().for_each(|command| say!("  {}", plain(command)));
    }
}

fn basis_in_proofs(comparison: &Comparison, analysis: &Analysis) -> String {
    let (cluster, question) = match comparison.cluster {
        Cluster::Item => ("one proof at one seed", "these proofs with new seeds"),
        Cluster::Proof => ("one proof", "new proofs like these"),
    };
    format!(
        "{} on {}, with their families as strata. A cluster is {cluster}, so the intervals speak of {question}.",
        count(analysis.comparisons as usize, "comparison"),
        count(comparison.proofs.len(), "proof"),
    )
}

fn basis_in_examples(comparison: &Comparison, analysis: &Analysis, over: &OverExamples) -> String {
    let scores = over.scores.values().map(|score| {
        let better = if score.better == Better::Higher { "higher" } else { "lower" };
        format!("the {better} {}", score.column)
    });
    let columns: BTreeSet<_> =
        over.scores.values().filter_map(|score| score.cluster.clone()).collect();
    let cluster = match comparison.cluster {
        Cluster::Proof => "one proof".into(),
        Cluster::Item if columns.is_empty() => "one example".into(),
        Cluster::Item => format!("the examples of one {}", Vec::from_iter(columns).join(" or ")),
    };
    let mut sentences = vec![
        format!(
            "{} on the examples of {}, with strata by {}; {} wins.",
            count(analysis.comparisons as usize, "comparison"),
            count(comparison.proofs.len(), "proof"),
            over.stratum_column,
            Vec::from_iter(BTreeSet::from_iter(scores)).join(" or "),
        ),
        format!(
            "There are {}, each of which is {cluster}.",
            count(analysis.clusters as usize, "cluster")
        ),
        match over.counted_seeds {
            ..2 => "The intervals speak of new examples, and not of new training runs.".into(),
            seeds => format!("The intervals also allow for the spread over {seeds} seeds."),
        },
    ];
    if over.repeated_seeds > 0 {
        let repeated = count(over.repeated_seeds, "seed");
        sentences.push(format!(
            "The board leaves out {repeated} that only repeated the scores of another."
        ));
    }
    if analysis.skipped_rows > 0 {
        let skipped = count(analysis.skipped_rows as usize, "score");
        sentences.push(format!("{skipped} skipped (null, or no other variant has the example)."));
    }
    sentences.join(" ")
}
