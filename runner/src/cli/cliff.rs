//! `cliff`: a raw curve beside its pass flag, from a file or from a proof's records.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::export::{load, or_unreadable};
use super::figure::FigureFlag;
use super::{App, selection};
use crate::analysis::cliff::Cliff;
use crate::analysis::curve_file::{self, Reading, Restarts};
use crate::analysis::ladder::{self, Choice};
use crate::analysis::table::Source;
use crate::present::{plot, terminal};
use crate::project::device::Accelerator;
use crate::project::exit::Exit;
use crate::project::name;
use crate::project::registry::is_untrained;
use crate::record::project::Project;

// An option that a hint offers may be added to a command that already has it.
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(super) struct Args {
    /// A proof; a table, such as a training log in CSV, JSON Lines or Parquet; or a JSON object with scales,
    /// scores and threshold; - for standard input
    #[arg(value_name = "ID|FILE")]
    subject: PathBuf,
    /// A cutoff in place of the file's or the check's; may be repeated
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    threshold: Vec<f64>,
    /// The scale: a table's column [default: scale, or else step], or a parameter of a proof's variants
    /// [default: the ladder's budget]
    #[arg(long, value_name = "NAME")]
    scale: Option<String>,
    /// The score: a table's column [default: score, or else value], or a proof's measurement or column of examples [default: its primary one]
    #[arg(long, value_name = "NAME")]
    measurement: Option<String>,
    /// A score passes at or below the cutoff, as a loss does
    #[arg(long)]
    lower_is_better: bool,
    #[command(flatten)]
    figure: FigureFlag,
    #[command(flatten)]
    file: FileFlags,
    #[command(flatten)]
    records: RecordFlags,
}

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "A file")]
struct FileFlags {
    /// The column that tells replicates apart, so that several rows can share a scale
    #[arg(long, value_name = "COLUMN")]
    seed: Option<String>,
    /// Read only the rows that have this value in this column; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = filter)]
    filters: Vec<(String, String)>,
    /// Of a log whose scale starts again, read only the Nth run
    #[arg(long, value_name = "N", group = "restarts")]
    run: Option<NonZeroUsize>,
    /// Where the scale starts again, the run was resumed from a checkpoint: later rows replace earlier ones
    #[arg(long, group = "restarts")]
    resumed: bool,
    /// The rows are one curve, even though their order or their times suggest several runs
    #[arg(long, group = "restarts")]
    any_order: bool,
    /// The words and numbers that stand for no value, whose rows are skipped and counted
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    skip: Vec<String>,
    /// Read the scores as success per token, and add the rate of whole answers of N tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    length: Option<u32>,
}

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "A proof's records")]
struct RecordFlags {
    /// The variants to join [default: base, or with --scale all that set the parameter]
    #[arg(long, alias = "variant", value_name = "NAMES", value_delimiter = ',')]
    variants: Vec<String>,
    /// Whose records to read [default: the first of cpu, gpu and mps that has any]
    #[arg(long, value_name = "KIND", value_parser = super::flags::accelerator())]
    accelerator: Option<Accelerator>,
    /// Whose records to read
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
}

fn filter(text: &str) -> Result<(String, String), &'static str> {
    let (column, value) = text.split_once('=').ok_or("it takes the form COLUMN=VALUE")?;
    Ok((column.trim().into(), value.trim().into()))
}

impl FileFlags {
    fn restarts(&self) -> Restarts {
        match self.run {
            Some(number) => Restarts::KeepRun(number.get()),
            None if self.resumed => Restarts::Resume,
            None if self.any_order => Restarts::Ignore,
            None => Restarts::Refuse,
        }
    }
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (cliff, exit) = match self.proof_id() {
            Some(id) => self.of_records(app, id)?,
            None => (self.of_file()?, Exit::Pass),
        };
        if app.global.json {
            terminal::json(&cliff)?;
        } else {
            terminal::cliff::print(&cliff);
        }
        self.figure.write(|| plot::cliff::svg(&cliff, plot::cliff::WIDE))?;
        Ok(exit)
    }

    /// The subject, if it is spelled like an ID and is no file.
    fn proof_id(&self) -> Option<&str> {
        let id = self.subject.to_str().filter(|id| name::validate("ID", id).is_ok());
        id.filter(|id| !Path::new(id).is_file())
    }

    fn of_file(&self) -> Result<Cliff> {
        ensure!(
            self.records == RecordFlags::default(),
            "--variants, --accelerator and --backend go with a proof, not a file"
        );
        let reading = Reading {
            scale: &self.scale,
            measurement: &self.measurement,
            seed: &self.file.seed,
            filters: &self.file.filters,
            restarts: self.file.restarts(),
            skip: &self.file.skip,
            thresholds: &self.threshold,
            lower_is_better: self.lower_is_better,
            length: self.file.length,
        };
        curve_file::read(Source::open(&self.subject)?, &reading)
    }

    fn of_records(&self, app: &App, id: &str) -> Result<(Cliff, Exit)> {
        let neither = || format!("`{id}` is neither a file nor a proof");
        let project = app.project().with_context(neither)?;
        let proof = project.registry.proof(id).with_context(neither)?;
        ensure!(
            self.file == FileFlags::default(),
            "--seed, --where, --run, --resumed, --any-order, --skip and --length go with a file, not a proof"
        );
        ensure!(
            !self.lower_is_better || !self.threshold.is_empty(),
            "a proof's checks have their own direction, so --lower-is-better needs --threshold"
        );
        let choice = self.choice(app, &project)?;
        let (evidence, exit) = load(&project, &[proof])?;
        Ok((or_unreadable(ladder::cliff(&evidence[0], &choice, app.suite), exit)?, exit))
    }

    fn choice(&self, app: &App, project: &Project) -> Result<Choice> {
        let Self { scale, measurement, .. } = self;
        let RecordFlags { variants, accelerator, backend } = &self.records;
        let all = &project.registry.variants;
        let mut variants = all.resolve_all(variants)?;
        if let Some(scale) = scale {
            let sets_it = |variant: &String| {
                all.params(variant).is_ok_and(|it| it.get(scale).is_some_and(|it| it.is_number()))
            };
            if variants.is_empty() {
                variants = all.declared().map(|(name, _)| name.clone()).filter(sets_it).collect();
                let numeric = all
                    .declared()
                    .filter(|(_, params)| !is_untrained(params))
                    .flat_map(|(_, params)| params)
                    .filter(|(_, value)| value.is_number());
                let known: BTreeSet<&str> = numeric.map(|(name, _)| name.as_str()).collect();
                ensure!(!variants.is_empty(), name::unknown("numeric parameter", scale, known));
            }
            if let Some(variant) = variants.iter().find(|variant| !sets_it(variant)) {
                bail!(
                    "the variant {variant} gives `{scale}` no number, so it has no place on that scale"
                );
            }
        }
        Ok(Choice {
            scale: scale.clone(),
            variants,
            measurement: measurement.clone(),
            thresholds: self.threshold.clone(),
            lower_is_better: self.lower_is_better,
            accelerator: *accelerator,
            backend: backend.clone(),
            folders: selection::rerun(app).folders,
        })
    }
}
