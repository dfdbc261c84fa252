//! Writes the manual's page of commands and flags from their definitions, and holds the page to it.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const PAGE: &str = "../docs/reference/commands.md";
const UPDATE: &str = "UPDATE_REFERENCE=1 cargo test -p proof-runner --lib reference";

fn page() -> String {
    let mut cli = Cli::command().disable_help_subcommand(true);
    // Until then, an argument does not know how many values it takes.
    cli.build();
    let commands = Vec::from_iter(cli.get_subcommands().filter(|it| !it.is_hide_set()));
    let mut page = format!(
        "<!-- Generated. To change it, edit runner/src/cli and run: {UPDATE} -->\n\n\
         # Commands and flags\n\n\
         `proof-runner` and every suite's own binary take the same commands. Progress and warnings go to\n\
         standard error, and `NO_COLOR` turns colour off. [JSON output](json.md) has the keys of `--json`.\n\n\
         | Command | Does |\n|---|---|\n"
    );
    for command in &commands {
        let _ = writeln!(page, "| [`{0}`](#{0}) | {1} |", command.get_name(), about(command));
    }
    page += "\nEvery command takes these flags.\n";
    page += &flags(&cli, true);
    let _ = writeln!(page, "\n```text\n{}\n```", super::EXIT_CODES);
    for command in commands {
        let _ = write!(
            page,
            "\n## `{}`\n\n{}\n{}",
            command.get_name(),
            about(command),
            flags(command, false)
        );
    }
    page
}

fn about(command: &Command) -> String {
    let text = escaped(&command.get_about().unwrap_or_default().to_string());
    if text.ends_with('?') { text } else { text + "." }
}

fn flags(command: &Command, are_global: bool) -> String {
    let is_shown =
        |it: &&Arg| !it.is_hide_set() && it.is_global_set() == are_global && it.get_id() != "help";
    let shown = command.get_arguments().filter(is_shown);
    let rows =
        String::from_iter(shown.map(|it| format!("| `{}` | {} |\n", spelling(it), meaning(it))));
    format!("\n| Argument | Meaning |\n|---|---|\n{rows}")
}

fn spelling(argument: &Arg) -> String {
    let short = argument.get_short().map(|letter| format!("-{letter}, "));
    short.unwrap_or_default() + &argument.to_string().replace('|', "\\|")
}

fn meaning(argument: &Arg) -> String {
    let mut text = argument.get_help().unwrap_or_default().to_string();
    if argument.get_action().takes_values() {
        let described =
            argument.get_possible_values().into_iter().map(|choice| match choice.get_help() {
                Some(help) => format!("`{}` ({help})", choice.get_name()),
                None => format!("`{}`", choice.get_name()),
            });
        let choices = Vec::from_iter(described);
        text.extend((!choices.is_empty()).then(|| format!(" [one of: {}]", choices.join(", "))));
        let default = argument.get_default_values().first();
        text.extend(default.map(|value| format!(" [default: {}]", value.to_string_lossy())));
    }
    escaped(&text)
}

fn escaped(text: &str) -> String {
    text.replace('|', "\\|").replace('<', "&lt;")
}

#[test]
fn the_reference_is_current() {
    let (path, page) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(PAGE), page());
    if env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "{PAGE} is out of date; run `{UPDATE}`");
}
