//! `winrate`: a board from files of battles or scores. It needs no project.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::App;
use super::figure::FigureFlag;
use super::layout_flags::LayoutFlags;
use crate::analysis::results_file::{self, Analysed, Shape};
use crate::analysis::standings;
use crate::analysis::stats::winrate::{Analysis, Options, Target};
use crate::analysis::table;
use crate::present::plot::forest;
use crate::present::terminal::{self, prose};
use crate::project::exit::Exit;
use crate::project::text::count;

// An option that a hint offers may be added to a command that already has it.
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(super) struct Args {
    /// Tables in CSV, TSV, JSON Lines, JSON or Parquet, which are read as one; - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    figure: FigureFlag,
    #[command(flatten)]
    layout: LayoutFlags,
    #[command(flatten)]
    inference: InferenceFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Inference")]
pub(super) struct InferenceFlags {
    /// The mix of strata to standardise to: uniform, observed, or weights such as coding=2,math=1
    #[arg(long, value_name = "MIX", default_value = "uniform")]
    target: Target,
    /// The fewest comparisons that give a rate in a stratum; with fewer, a model is unranked
    #[arg(long, value_name = "N", default_value_t = Options::default().min_count)]
    min_count: u64,
    /// One minus the confidence level
    #[arg(long, value_name = "P", default_value_t = Options::default().alpha, value_parser = alpha)]
    alpha: f64,
}

impl InferenceFlags {
    pub(super) fn options(self) -> Options {
        let Self { target, min_count, alpha } = self;
        Options { target, min_count, alpha }
    }
}

fn alpha(text: &str) -> Result<f64, &'static str> {
    let alpha = text.parse().ok().filter(|alpha| *alpha > 0.0 && *alpha < 1.0);
    alpha.ok_or("it must lie strictly between 0 and 1, such as 0.05")
}

/// Prints a result that holds an analysis, with the warnings that the tables would have given.
pub(super) fn json(result: &impl Serialize, analysis: Option<&Analysis>) -> Result<()> {
    #[derive(Serialize)]
    struct Warned<'a, T> {
        #[serde(flatten)]
        result: &'a T,
        warnings: Vec<String>,
    }
    terminal::json(&Warned {
        result,
        warnings: analysis.map(standings::warnings).unwrap_or_default(),
    })
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let options = self.inference.options();
        let title = match &self.files[..] {
            [file] => format!("Win rates in {}", table::short_name(&table::name_of(file))),
            files => format!("Win rates in {}", count(files.len(), "file")),
        };
        let analysed = results_file::analyse(&self.files, &self.layout.layout(), &options)?;
        analysed.warnings.iter().for_each(|warning| warn!("{warning}"));
        if app.global.json {
            json(&analysed, Some(&analysed.analysis))?;
        } else {
            terminal::winrate::print(&analysed.analysis, &options, "Model");
            say!();
            prose::paragraph(&basis(&analysed));
        }
        self.figure.write(|| forest::svg(&analysed.analysis, &title))?;
        Ok(Exit::Pass)
    }
}

/// What was counted, and what was not.
fn basis(Analysed { shape, cluster_column, stratum_column, analysis, .. }: &Analysed) -> String {
    let (unit, part, skipped) = match shape {
        Shape::Battles => ("battle", "row", "no verdict, or a model against itself"),
        Shape::Scores => ("item", "row", "no score, or no other model on the item"),
        Shape::Wide => ("item", "cell", "no score, or no other model on the item"),
    };
    let clustered = match cluster_column {
        Some(column) => format!("by {column}"),
        None => format!("each {unit} is its own; use --cluster if some depend on each other"),
    };
    let strata = stratum_column
        .as_ref()
        .map(|column| format!("Strata by {column}"))
        .unwrap_or("No strata (use --stratum to standardise)".into());
    let [comparisons, clusters, rows] = [
        (analysis.comparisons, "comparison"),
        (analysis.clusters, "cluster"),
        (analysis.skipped_rows, part),
    ]
    .map(|(number, noun)| count(number as usize, noun));
    let why = if analysis.skipped_rows > 0 { format!(" ({skipped})") } else { String::new() };
    format!("{comparisons} in {clusters} ({clustered}). {strata}. {rows} skipped{why}.")
}
