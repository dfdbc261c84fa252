//! `calibrate`: what the stored seeds say of each check's bound.

use anyhow::Result;

use super::App;
use super::selection::Selection;
use crate::analysis::calibrate::Calibration;
use crate::analysis::scope::Scope;
use crate::execute::load;
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::plan::Plan;

#[derive(clap::Args)]
#[command(
    mut_arg("seeds", |arg| arg.help("Only these seeds, such as 1,2,10..=19 [default: all that have a current record]")),
    mut_arg("matrix", |arg| arg.help("Only the cells of this matrix"))
)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Every proof, which is also the default
    #[arg(long, conflicts_with_all = ["ids", "family"], help_heading = None)]
    all: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let (proofs, axes) = self.selection.resolve(&project)?;
        let plan = Plan::new(&project.registry, project.suite, &proofs, &axes)?;
        let by_proof = load::plan_evidence(&project, &plan)?;
        let scope = Scope { plan: &plan, every_seed: !self.selection.has_seeds() };
        let matrix = axes.named.then_some(&axes.matrix);
        let calibration = Calibration::of(&project.registry, &scope, &by_proof, matrix);
        if app.global.json {
            calibration.damaged.iter().for_each(|damaged| warn!("{damaged}"));
            terminal::json(&calibration)?;
        } else {
            terminal::calibration::print(&calibration);
        }
        Ok(Exit::Pass)
    }
}
