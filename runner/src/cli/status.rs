//! `status`: each proof's standing under today's code and checks.

use anyhow::Result;

use super::App;
use super::flags::{DeviceFlags, ProofFlags};
use crate::evidence::ProofStatus;
use crate::execute::load;
use crate::present::status::{self, Row};
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::registry::Proof;
use crate::record::project::Project;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    proofs: ProofFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proofs = self.proofs.select(&project)?;
        project.outdated().inspect(|outdated| warn!("{outdated}"));
        let (mut rows, mut exit) = (Vec::new(), Exit::Pass);
        for proof in proofs {
            match self.row(&project, proof) {
                Ok(row) => rows.push(row),
                Err(error) => {
                    terminal::error(&format!("{error:#}"));
                    exit = Exit::Usage;
                }
            }
        }
        rows.iter().flat_map(|row| &row.damaged).for_each(|damaged| warn!("{damaged}"));
        if app.global.json {
            terminal::json(&rows)?;
        } else {
            status::print(&rows);
        }
        Ok(exit)
    }

    fn row(&self, project: &Project, proof: &Proof) -> Result<Row> {
        let target = self.device.target(project, proof)?;
        let evidence = load::evidence_if_any(project, proof)?;
        let standing = ProofStatus::of(&evidence, &target);
        Ok(Row::of(&standing, load::primitive_outcome(project, proof, &target)))
    }
}
