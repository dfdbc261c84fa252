//! `completions`: a script that teaches a shell this command line.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{App, Cli};
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to write the script for
    shell: Shell,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), terminal::program(), &mut script);
        let script = String::from_utf8(script)?;
        if app.global.json {
            terminal::json(
                &serde_json::json!({"shell": self.shell.to_string(), "script": script}),
            )?;
        } else {
            terminal::write_out(&script);
        }
        Ok(Exit::Pass)
    }
}
