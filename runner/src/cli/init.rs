//! `init`: a project with one proof that passes.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::App;
use super::new::finish;
use super::scaffold::workflow::{self, Ci};
use super::scaffold::{self, Changes, Language};
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::{registry, text};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of the project, made if need be [default: this one]
    #[arg(value_name = "DIR", conflicts_with = "root")]
    folder: Option<PathBuf>,
    /// The language of the first proof
    #[arg(long, value_enum, default_value = "python")]
    lang: Language,
    /// Also write a workflow with shards and a gate. In a project that exists, write only that
    #[arg(long, value_enum, value_name = "SERVICE")]
    ci: Option<Ci>,
    /// Where a Rust project or a workflow gets proof-runner: a git URL with an optional #REVISION,
    /// a checkout (Rust only) or a wheel (workflow only) [default: where this binary came from]
    #[arg(long, value_name = "PATH|URL")]
    runner: Option<String>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        ensure!(
            self.runner.is_none() || self.lang.is_compiled() || self.ci.is_some(),
            "--runner goes with --lang rust, --lang burn or --ci"
        );
        let folder = self.folder.as_ref().or(app.global.root.as_ref());
        let root = folder.map_or_else(std::env::current_dir, path::absolute)?;
        ensure!(root.is_dir() || !root.exists(), "{} is not a folder", text::path(&root));
        let (results, runner) = (app.global.results.as_deref(), self.runner.as_deref());
        if self.ci.is_some() && root.join(registry::FILE_NAME).exists() {
            return only_workflow(app, &root, runner);
        }
        let (id, mut changes) = scaffold::init(&root, results, self.lang, runner)?;
        if self.ci.is_some() {
            workflow::add(&mut changes, &root, runner)?;
        }
        finish(app, &root, &id, self.lang, &changes)
    }
}

fn only_workflow(app: &App, root: &Path, runner: Option<&str>) -> Result<Exit> {
    let mut changes = Changes::default();
    workflow::add(&mut changes, root, runner)?;
    changes.apply()?;
    if app.global.json {
        terminal::json(
            &json!({"id": null, "created": changes.created(), "edited": [], "run": null}),
        )?;
    } else {
        changes.created().iter().for_each(|path| say!("Created {}", text::plain(path)));
    }
    Ok(Exit::Pass)
}
