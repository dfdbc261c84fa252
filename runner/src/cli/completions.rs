//! `completions`: a script that teaches a shell this command line.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{App, Cli};
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::text;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to write the script for
    shell: Shell,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (program, mut script) = (text::program(), Vec::new());
        clap_complete::generate(self.shell, &mut visible_commands(), &program, &mut script);
        let mut script = String::from_utf8(script)?;
        if self.shell == Shell::Bash {
            // clap_complete 4.6 spells a hyphen in the program's name in two ways, which never match.
            script =
                script.replace(&program.replace('-', "__subcmd__"), &program.replace('-', "__"));
        }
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

fn visible_commands() -> clap::Command {
    let all = Cli::command();
    clap::Command::new(env!("CARGO_PKG_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
}
