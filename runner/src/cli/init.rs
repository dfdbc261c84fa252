//! `init`: a project with one proof that passes.

use std::path::{self, PathBuf};

use anyhow::{Result, ensure};

use super::App;
use super::new::finish;
use super::scaffold::{self, Language};
use crate::project::exit::Exit;
use crate::project::text;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of the project, made if need be [default: this one]
    #[arg(value_name = "DIR", conflicts_with = "root")]
    folder: Option<PathBuf>,
    /// The language of the first proof
    #[arg(long, value_enum, default_value = "python")]
    lang: Language,
    /// Where a Rust project gets proof-runner: a checkout, or a git URL with an optional #REVISION
    /// [default: where this binary came from]
    #[arg(long, value_name = "PATH|URL")]
    runner: Option<String>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        ensure!(
            self.runner.is_none() || self.lang == Language::Rust,
            "--runner goes with --lang rust"
        );
        let folder = self.folder.as_ref().or(app.global.root.as_ref());
        let root = folder.map_or_else(std::env::current_dir, path::absolute)?;
        ensure!(root.is_dir() || !root.exists(), "{} is not a folder", text::path(&root));
        let results = app.global.results.as_deref();
        let (id, changes) = scaffold::init(&root, results, self.lang, self.runner.as_deref())?;
        finish(app, &root, &id, self.lang, &changes)
    }
}
