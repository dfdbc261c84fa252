//! `gate`: the verdict on a plan, from stored records alone.

use anyhow::Result;

use super::App;
use super::selection::{self, Selection};
use crate::exit::Exit;
use crate::sweep::output::Files;
use crate::sweep::plan::Plan;
use crate::sweep::schedule::Attempts;
use crate::sweep::summary::Summary;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    files: Files,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        self.files.clear()?;
        let project = app.project()?;
        let (proofs, axes) = self.selection.resolve(&project)?;
        let plan = Plan::new(&project, &proofs, &axes)?;
        let (library, attempts) = (plan.evidence(&project)?, Attempts::new());
        let summary = Summary::new(&plan, &library, &attempts);
        self.files.present(&summary, &selection::rerun(app), app.global.json)?;
        Ok(summary.exit())
    }
}
