//! `diff`: what moved between two records, and why.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::App;
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::record::difference::Difference;
use crate::record::results::Stored;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The earlier record
    old: PathBuf,
    /// The later record
    new: PathBuf,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (old, new) = (Stored::open(&self.old)?.record, Stored::open(&self.new)?.record);
        ensure!(
            old.proof == new.proof,
            "these are records of different proofs, {} and {}",
            old.proof,
            new.proof
        );
        let difference = Difference::between(&old, &new);
        if app.global.json {
            terminal::json(&difference)?;
        } else {
            terminal::difference::print(&difference, ["Old", "New"]);
        }
        Ok(Exit::Pass)
    }
}
