//! What `doctor` finds out about the programs that a project's commands start.

use std::path::PathBuf;

use serde::Serialize;

use super::interpreter::{self, Python};
use crate::project::registry::Kind;
use crate::project::text;
use crate::record::project::Project;

/// A program, and everything in the registry that starts it.
#[derive(Serialize)]
pub(crate) struct Program {
    /// The command's first word, or all its words up to the interpreter.
    pub command: Vec<String>,
    pub path: Option<PathBuf>,
    pub python: Option<Python>,
    pub used_by: Vec<String>,
    #[serde(skip)]
    failure: Option<String>,
    #[serde(skip)]
    needs_package: Vec<String>,
}

pub(crate) fn examine(project: &Project) -> Vec<Program> {
    let entries = project.registry.fixtures.iter().chain(&project.registry.proofs);
    let commands = entries.filter_map(|proof| match &proof.kind {
        Kind::Command { command, .. } => Some((proof.id.to_string(), command)),
        Kind::Compiled { .. } => None,
    });
    let root = &project.root;
    let mut programs: Vec<Program> = Vec::new();
    for (user, words) in commands {
        let launcher = interpreter::launcher(words, root);
        let command = launcher.as_ref().filter(|launcher| words[0] == launcher[0]);
        let command = command.map_or(&words[..1], Vec::as_slice).to_vec();
        let known = programs.iter().position(|program| program.command == command);
        let index = known.unwrap_or_else(|| {
            let path = interpreter::locate(&words[0], root);
            let answer = path.as_ref().and(launcher).map(|words| interpreter::ask(&words, root));
            programs.push(Program {
                command,
                path,
                failure: answer
                    .as_ref()
                    .and_then(|answer| Some(answer.as_ref().err()?.to_string())),
                python: answer.and_then(Result::ok),
                used_by: Vec::new(),
                needs_package: Vec::new(),
            });
            programs.len() - 1
        });
        if interpreter::imports_package(words, root) {
            programs[index].needs_package.push(user.clone());
        }
        programs[index].used_by.push(user);
    }
    programs
}

impl Program {
    pub(crate) fn problem(&self) -> Option<String> {
        let (command, users) = (self.command.join(" "), text::some_of(&self.used_by));
        match (&self.path, &self.failure, &self.python) {
            (None, ..) => Some(format!(
                "{users}: `{command}` is not found; activate its environment, or give its path in `command`"
            )),
            (_, Some(failure), _) => {
                Some(format!("{users}: `{command}` does not start: {failure}"))
            }
            (.., Some(python)) if !python.package && !self.needs_package.is_empty() => {
                Some(format!(
                    "{}: the script imports proof_runner, which {} lacks; activate the environment that has the wheel, or install it in this one",
                    text::some_of(&self.needs_package),
                    python.executable
                ))
            }
            _ => None,
        }
    }
}
