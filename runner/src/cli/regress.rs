//! `regress`: whether any checked measurement has got worse since a baseline, from stored records alone.

use std::path::PathBuf;

use anyhow::Result;

use super::App;
use super::selection::{self, Selection};
use crate::analysis::regress::Regression;
use crate::analysis::scope::Scope;
use crate::execute::baseline::Baseline;
use crate::execute::load;
use crate::present::summary::Files;
use crate::project::exit::Exit;
use crate::project::plan::Plan;

#[derive(clap::Args)]
#[command(
    mut_arg("seeds", |arg| arg.help("Only these seeds, such as 1,2,10..=19 [default: all that the baseline has]")),
    mut_arg("matrix", |arg| arg.help("Only the cells of this matrix"))
)]
pub(super) struct Args {
    /// A git revision, for the records that were current there, or a folder of records
    #[arg(long, value_name = "REV|DIR")]
    baseline: PathBuf,
    /// Write the summary as Markdown, such as for a pull request
    #[arg(long, value_name = "FILE", value_parser = super::flags::local_path())]
    summary: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let files = Files { junit: None, markdown: self.summary };
        files.clear()?;
        let project = app.project()?;
        let (proofs, axes) = self.selection.resolve(&project)?;
        let plan = Plan::new(&project.registry, project.suite, &proofs, &axes)?;
        let today = load::plan_evidence(&project, &plan)?;
        let baseline = Baseline::load(&project, &today, &self.baseline)?;
        let scope = Scope { plan: &plan, every_seed: !self.selection.has_seeds() };
        let folders = selection::rerun(app).folders;
        let regression = Regression::of(&project.registry, &scope, &today, &baseline, &folders)?;
        files.present_regression(&regression, app.global.json)?;
        Ok(regression.exit())
    }
}
