//! `new`: one more proof, which passes as it is.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::App;
use super::scaffold::{self, Changes, Language, Request};
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::name::ProofId;
use crate::project::shell;
use crate::project::text::{self, plain};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The name of its file, such as order_is_ignored
    name: String,
    /// Its title [default: the name, in words]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Its family, which for a Rust proof is also its folder
    #[arg(long, value_name = "NAME")]
    family: Option<String>,
    /// Its ID [default: the next that neither the registry nor the records have used]
    #[arg(long, value_parser = |id: &str| ProofId::try_from(id.to_owned()))]
    id: Option<ProofId>,
    /// Its language [default: burn or rust if the project has compiled proofs, or else python]
    #[arg(long, value_enum)]
    lang: Option<Language>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let language = self.lang.unwrap_or_else(|| Language::of(&project));
        let request = Request {
            name: self.name,
            title: self.title,
            family: self.family,
            id: self.id,
            language,
        };
        let (id, changes) = scaffold::new(&project, request)?;
        finish(app, &project.root, &id, language, &changes)
    }
}

/// Writes the files, lists them, and gives the command that runs the new proof.
pub(super) fn finish(
    app: &App,
    root: &Path,
    id: &ProofId,
    language: Language,
    changes: &Changes,
) -> Result<Exit> {
    changes.apply()?;
    let mut command = match language {
        Language::Python => format!("{} run {id}", text::program()),
        Language::Rust | Language::Burn => format!("cargo run --release -- run {id}"),
    };
    let (here, root) = (std::env::current_dir()?, root.canonicalize()?);
    // Inside another project, or none, the command would not find this one.
    if !here.starts_with(&root) {
        command = format!("cd {} && {command}", shell::word(&text::path(&root)));
    }
    let (created, edited) = (changes.created(), changes.edited());
    if app.global.json {
        terminal::json(&json!({"id": id, "created": created, "edited": edited, "run": command}))?;
    } else {
        created.iter().for_each(|path| say!("Created {}", plain(path)));
        edited.iter().for_each(|path| say!("Edited  {}", plain(path)));
        say!("\nRun {id} with:");
        say!("  {}", plain(&command));
    }
    Ok(Exit::Pass)
}
