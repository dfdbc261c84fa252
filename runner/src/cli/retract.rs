//! `retract`: withdraws a record, leaving it and a tombstone in place.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::App;
use crate::exit::Exit;
use crate::store::{Retraction, Stored};
use crate::terminal::{self, plain};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The record's file
    record: PathBuf,
    /// Why it is not to be trusted, such as a bad driver. Reports show this
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (reason, path) = (self.reason.trim(), terminal::path(&self.record));
        ensure!(
            !reason.is_empty(),
            "--reason is empty; say why the record is withdrawn"
        );
        if let Err(error) = Stored::open(&self.record) {
            // A damaged record can be set aside too, but not any file that happens to be named.
            let results = app.project()?.store.root().canonicalize();
            let in_results = self
                .record
                .canonicalize()
                .is_ok_and(|file| results.is_ok_and(|results| file.starts_with(results)));
            if !(in_results
                && self
                    .record
                    .extension()
                    .is_some_and(|extension| extension == "json"))
            {
                bail!("{error:#}");
            }
        }
        if let Some(earlier) = Retraction::of(&self.record)? {
            bail!("{path} is already retracted: {}", earlier.reason);
        }
        let Retraction {
            reason,
            retracted_at,
            ..
        } = Retraction::write(&self.record, reason.to_owned())?;
        if app.global.json {
            terminal::json(
                &json!({ "record": path, "reason": reason, "retracted_at": retracted_at }),
            )?;
        } else {
            say!("Retracted {}: {}", plain(&path), plain(&reason));
        }
        Ok(Exit::Pass)
    }
}
