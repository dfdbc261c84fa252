//! The command line. Each command is a module with its `Args` and their `run`.

mod calibrate;
mod cliff;
mod compare;
mod completions;
mod diff;
mod doctor;
mod draft;
mod examples;
mod export;
mod figure;
mod flags;
mod gate;
mod init;
mod layout_flags;
mod list;
mod new;
mod prune;
#[cfg(test)]
mod reference;
mod regress;
mod replay;
mod report;
mod retract;
mod run;
mod scaffold;
mod selection;
mod show;
mod slurm_flags;
mod slurm_task;
mod status;
mod store_flags;
mod sweep;
mod sync;
mod winrate;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::execute::worker;
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::suite::Suite;
use crate::record::project::Project;

const EXIT_CODES: &str = "\
Exit codes:
  0    the verdict is a pass
  1    the verdict is a miss, or a replay differed
  2    bad usage, registry or input; nothing ran
  3    a crash, timeout, failed write, unreadable record, missing cell or unreachable store
  130  interrupted";

/// cargo test for learned behaviour: seeded proofs, checked thresholds and evidence records
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The project's folder [default: the nearest with a registry.toml]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The evidence folder [default: results, beside the registry]
    #[arg(long, global = true, value_name = "DIR", value_parser = flags::local_path())]
    pub results: Option<PathBuf>,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the proofs
    List(list::Args),
    /// Show a proof's claim, checks and latest evidence
    Show(show::Args),
    /// Run proofs, check their measurements and record the evidence
    Run(run::Args),
    /// Run proofs over many seeds, skipping cells that have current evidence
    Sweep(Box<sweep::Args>),
    /// Give the verdict on a sweep from stored records alone
    Gate(gate::Args),
    /// Copy to a store the records that it lacks, with their retractions and files
    Push(sync::Args),
    /// Copy from a store the records that are lacking here, with their retractions and files
    Pull(sync::Args),
    #[command(name = crate::execute::slurm::TASK_COMMAND, hide = true)]
    SlurmTask(slurm_task::Args),
    /// Say whether each proof's evidence is current, and what it comes to under today's checks
    Status(status::Args),
    /// List a run's examples: those that fail, or those that broke since a baseline
    Examples(examples::Args),
    /// Say from the stored seeds how likely each check is to be met again, and what bound would be
    Calibrate(calibrate::Args),
    /// Say whether any checked measurement has got worse since a baseline, seed by seed
    Regress(regress::Args),
    /// Run recorded cells again and compare their measurements and traces bit for bit
    Replay(replay::Args),
    /// Show what moved between two records, and why
    Diff(diff::Args),
    /// Withdraw a record that is not to be trusted
    Retract(retract::Args),
    /// Remove stale and smoke records
    Prune(prune::Args),
    /// Check the project, and compare each device with the CPU
    Doctor(doctor::Args),
    /// Show a raw score curve beside its pass flag: did the ability jump, or only the flag?
    Cliff(cliff::Args),
    /// Rank the models in a file of battles or scores, with intervals and rank sets
    Winrate(Box<winrate::Args>),
    /// Rank variants by their win rates over proofs and seeds
    Compare(compare::Args),
    /// Write the evidence as a static site
    Report(report::Args),
    /// Print the records as tidy CSV, one row for each measurement
    Export(export::Args),
    /// Start a project, with one proof that passes
    Init(init::Args),
    /// Add a proof to the project, with the next free ID
    New(new::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// What every command is given.
pub(crate) struct App<'a> {
    pub suite: &'a Suite,
    pub global: Global,
}

impl<'a> App<'a> {
    pub(crate) fn project(&self) -> Result<Project<'a>> {
        Project::open(self.suite, self.global.root.as_deref(), self.global.results.as_deref())
    }
}

impl Command {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::List(args) => args.run(app),
            Self::Show(args) => args.run(app),
            Self::Run(args) => args.run(app),
            Self::Sweep(args) => args.run(app),
            Self::Gate(args) => args.run(app),
            Self::Push(args) => args.push(app),
            Self::Pull(args) => args.pull(app),
            Self::SlurmTask(args) => args.run(app),
            Self::Cliff(args) => args.run(app),
            Self::Winrate(args) => args.run(app),
            Self::Compare(args) => args.run(app),
            Self::Status(args) => args.run(app),
            Self::Examples(args) => args.run(app),
            Self::Calibrate(args) => args.run(app),
            Self::Regress(args) => args.run(app),
            Self::Replay(args) => args.run(app),
            Self::Diff(args) => args.run(app),
            Self::Retract(args) => args.run(app),
            Self::Prune(args) => args.run(app),
            Self::Doctor(args) => args.run(app),
            Self::Report(args) => args.run(app),
            Self::Export(args) => args.run(app),
            Self::Init(args) => args.run(app),
            Self::New(args) => args.run(app),
            Self::Completions(args) => args.run(app),
        }
    }
}

impl Suite {
    /// Runs the command line. Call it first thing in `main`, which is also how workers start.
    pub fn main(self) -> ExitCode {
        main(&self).into()
    }
}

fn main(suite: &Suite) -> Exit {
    let result = if std::env::args_os().nth(1).is_some_and(|first| first == worker::ARGUMENT) {
        worker::serve(suite).map(|()| Exit::Pass)
    } else {
        let Cli { command, global } = Cli::parse();
        command.run(&App { suite, global })
    };
    let exit = result.unwrap_or_else(|error| {
        terminal::failure(&error);
        Exit::of(&error)
    });
    terminal::lost_output().map_or(exit, |error| {
        terminal::error(&format!("cannot write to standard output: {error}"));
        exit.max(Exit::Incomplete)
    })
}
