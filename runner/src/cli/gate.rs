//! `gate`: the verdict on a plan, from stored records alone.

use anyhow::{Result, ensure};

use super::App;
use super::flags::ReportFlags;
use super::selection::{self, Selection};
use super::store_flags::{self, StoreFlags};
use crate::evidence::{Attempts, Gate};
use crate::execute::load;
use crate::present::summary::Rerun;
use crate::project::exit::{Exit, Fault};
use crate::project::plan::Plan;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Also fail for a miss or an error outside the selected cells, if it decides a proof's standing
    #[arg(long)]
    standing: bool,
    /// Exit 3 if an input is unchecked: its root is not on this machine, or its run was not watched
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    store: StoreFlags,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let files = self.reports.files();
        files.clear()?;
        let project = app.project()?;
        let (proofs, axes) = self.selection.resolve(&project)?;
        let plan = Plan::new(&project.registry, project.suite, &proofs, &axes)?;
        if let Some(store) = self.store.open(&project)? {
            // A misspelt folder of a bucket looks empty, and would hide every miss in the right one.
            let cure = "check its address, or push to it first";
            let is_empty = store_flags::pull(&store)?.records_in_store() == 0;
            ensure!(
                !is_empty,
                Fault(format!("the store {} holds no records; {cure}", store.address))
            );
        }
        let (by_proof, attempts) = (load::plan_evidence(&project, &plan)?, Attempts::new());
        let mut gate = Gate::of(&plan, &by_proof, &attempts);
        if self.standing {
            gate.answer_for_standings();
        }
        if self.strict {
            gate.refuse_unchecked();
        }
        let rerun = Rerun { workers: self.store.words(), ..selection::rerun(app) };
        files.present(&gate, &rerun, app.global.json)?;
        Ok(gate.exit())
    }
}
