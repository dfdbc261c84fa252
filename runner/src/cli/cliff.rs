//! `cliff`: a raw curve beside its pass flag, from a file or from a proof's records.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::export::{load, or_unreadable};
use super::figure::FigureFlag;
use super::{App, selection};
use crate::analysis::cliff::Cliff;
use crate::analysis::curve_file;
use crate::analysis::ladder::{self, Choice};
use crate::analysis::table::Source;
use crate::present::{plot, terminal};
use crate::project::device::Accelerator;
use crate::project::exit::Exit;
use crate::project::name;
use crate::record::project::Project;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A proof; or a file of JSON with scales, scores and threshold, or of CSV with scale and
    /// score; - for standard input
    #[arg(value_name = "ID|FILE")]
    subject: PathBuf,
    /// A cutoff in place of the file's or the check's; may be repeated
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    threshold: Vec<f64>,
    /// Read a file's scores as success per token, and add the rate of whole answers of N tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    length: Option<u32>,
    #[command(flatten)]
    figure: FigureFlag,
    #[command(flatten)]
    records: RecordFlags,
}

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "A proof's records")]
struct RecordFlags {
    /// The parameter of variants that is the scale [default: the ladder's budget]
    #[arg(long, value_name = "NAME")]
    scale: Option<String>,
    /// The variants to join [default: base, or with --scale all that set the parameter]
    #[arg(long, alias = "variant", value_name = "NAMES", value_delimiter = ',')]
    variants: Vec<String>,
    /// The score [default: the proof's primary measurement]
    #[arg(long, value_name = "NAME")]
    measurement: Option<String>,
    /// Whose records to read [default: the first of cpu, gpu and mps that has any]
    #[arg(long, value_name = "KIND", value_parser = super::flags::accelerator())]
    accelerator: Option<Accelerator>,
    /// Whose records to read
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (cliff, exit) = match self.proof_id() {
            Some(id) => self.of_records(app, id)?,
            None => {
                let only_records = "--scale, --variants, --measurement, --accelerator and --backend go with a proof, not a file";
                ensure!(self.records == RecordFlags::default(), only_records);
                (
                    curve_file::read(Source::open(&self.subject)?, &self.threshold, self.length)?,
                    Exit::Pass,
                )
            }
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

    fn of_records(&self, app: &App, id: &str) -> Result<(Cliff, Exit)> {
        let neither = || format!("`{id}` is neither a file nor a proof");
        let project = app.project().with_context(neither)?;
        let proof = project.registry.proof(id).with_context(neither)?;
        ensure!(
            self.length.is_none(),
            "--length goes with a file of per-token scores, not a proof"
        );
        let choice = self.choice(app, &project)?;
        let (evidence, exit) = load(&project, &[proof])?;
        Ok((or_unreadable(ladder::cliff(&evidence[0], &choice), exit)?, exit))
    }

    fn choice(&self, app: &App, project: &Project) -> Result<Choice> {
        let RecordFlags { scale, variants, measurement, accelerator, backend } = &self.records;
        let all = &project.registry.variants;
        let mut variants = variants.clone();
        variants.iter().try_for_each(|variant| project.registry.variant(variant).map(drop))?;
        if let Some(scale) = scale {
            let sets_it =
                |variant: &String| all[variant].get(scale).is_some_and(|value| value.is_number());
            if variants.is_empty() {
                variants = all.keys().filter(|variant| sets_it(variant)).cloned().collect();
                let numeric = all.values().flatten().filter(|(_, value)| value.is_number());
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
            accelerator: *accelerator,
            backend: backend.clone(),
            folders: selection::rerun(app).folders,
        })
    }
}
